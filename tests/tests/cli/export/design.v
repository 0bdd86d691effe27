// Drives the emitter of `design.toml`: reads that overlap, and in the middle a burst that overflows
// their stream's buffer.
module bench;
    reg clk = 0, rst = 1;
    integer c = 0;
    always #1 clk = !clk;
    initial #6 rst = 0;
    always @(posedge clk) if (!rst) begin
        c <= c + 1;
        if (c == 24000) $finish;
    end

    // Read n begins in cycle 100 n + 10, and takes 130 + 7 (n mod 5) cycles.
    wire [31:0] begun = c / 100;
    wire [31:0] ended = begun - 1;
    wire is_running = c < 12000;

    wire [31:0] word;
    wire valid;

    recorder recorder (clk, rst, word, valid);

    probe probe (
        .clk(clk),
        .rst(rst),
        .rd_begin(is_running && c % 100 == 10),
        .rd_begin_tag(begun[2:1]),
        .rd_begin_address(begun[15:0]),
        .rd_end(is_running && begun > 0 && c % 100 == 40 + 7 * (ended % 5)),
        .rd_end_tag(ended[2:1]),
        .rd_end_status(ended % 7 == 0),
        .phase(!is_running || c % 900 < 450 ? 2'd0 : c % 900 < 800 ? 2'd1 : 2'd2),
        .beat_valid(c == 5 || c >= 6000 && c < 6500),
        .beat_data({8'h80, 32'd0, c}),
        .bytes_add(c < 9000 ? 4'd3 : 4'd1),
        .fifo_valid(c % 4 != 0),
        .fifo_ready(c % 4 == 1),
        .m_axis_tdata(word),
        .m_axis_tvalid(valid),
        .m_axis_tready(1'b1)
    );
endmodule
