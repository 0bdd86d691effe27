// Drives system.toml's emitter at random, and writes its link to link.bin.
module bench;
    reg        clk = 0, rst = 1;
    reg [31:0] dice = 0, more = 0;
    reg [1:0]  phase = 0;
    reg [3:0]  next_begin = 0, next_end = 0;
    integer    seed = 1, cycle = 0;

    wire begins = dice[3:0] == 0 && next_begin + 4'd1 != next_end;
    wire ends   = dice[7:4] < 2 && next_end != next_begin;

    wire [31:0] word;
    wire        valid;

    system emitter (
        .clk(clk), .rst(rst),
        .rd_begin(begins), .rd_begin_tag(next_begin), .rd_begin_addr(more[19:0]),
        .rd_end(ends), .rd_end_tag(next_end), .rd_end_target(more[21:20]),
        .frame_valid(dice[11:8] == 0), .frame_port(more[3:0]), .frame_length(more[31:21]),
        .phase(phase), .bytes_add(more[2:0]), .depth(more[15:8]),
        .link_valid(dice[20]), .link_ready(dice[21]),
        .m_axis_tdata(word), .m_axis_tvalid(valid), .m_axis_tready(1'b1), .m_axis_tlast()
    );

    recorder recorder (clk, rst, word, valid);

    always #1 clk = !clk;

    always @(posedge clk) begin
        {rst, cycle, dice, more} <= {1'b0, cycle + 32'd1, $random(seed), $random(seed)};
        if (!rst && begins) next_begin <= next_begin + 4'd1;
        if (!rst && ends) next_end <= next_end + 4'd1;
        if (dice[16:12] == 0) phase <= more[1:0];
        if (cycle == 100000) $finish;
    end
endmodule
