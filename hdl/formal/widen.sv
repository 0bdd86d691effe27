// hwtrace_widen, which brings the metadata's words to a wide link: each comes out once, in order,
// and the handshake is kept whatever the input does.

module widen_proof (
    input wire        clk, rst, in_valid, in_last, out_ready,
    input wire [31:0] in_data
);
    wire        in_ready, out_valid, out_last;
    wire [63:0] out_data;

    hwtrace_widen dut (.*);

    wire        in_order, steady, present;
    wire [1:0]  entered, left, held, number, ahead;
    wire [31:0] data;

    order #(.WIDTH(32), .BITS(2)) order (
        .in_clk(clk), .in_rst(rst), .enters(in_valid && in_ready),
        .out_clk(clk), .out_rst(rst), .leaving({out_valid && out_ready, 1'b0}),
        .out_data(out_data[31:0]), .obeyed(in_order), .*
    );
    waiting #(.WIDTH(65)) out (clk, rst, out_valid, out_ready, {out_last, out_data}, steady);

    reg was_reset = 1'b0, was_last;

    always @(posedge clk) begin
        was_reset <= was_reset || rst;
        if (in_valid && in_ready) was_last <= in_last;
    end

    always @* assume(was_reset || rst);

    (* hierconn *) wire \dut.words ;

    always @* if (was_reset) begin
        assert(in_order && steady);
        assert(held == {out_valid, dut.words} && held != 3);
        if (present && ahead == held - 1) assert(out_data[63:32] == data);
        if (out_valid) assert(out_last == was_last);

        cover(out_valid && !out_ready && present && ahead == 1);
    end
endmodule
