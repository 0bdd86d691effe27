// hwtrace_widen, which drives an `axis` link of 64 bits: each word comes out once, in order and
// with its `last`, and the handshake is kept whatever the input does.

module widen_proof (
    input wire        clk, rst, in_valid, in_last, out_ready,
    input wire [31:0] in_data
);
    wire        in_ready, out_valid, out_last;
    wire [63:0] out_data;
    wire [7:0]  out_keep;

    hwtrace_widen dut (.*);

    wire        in_order, steady, present;
    wire [1:0]  entered, left, held, number, ahead;
    wire [32:0] data;
    wire [1:0]  words = out_keep == 8'hFF ? 2 : 1;

    order #(.WIDTH(33), .BITS(2)) order (
        .in_clk(clk), .in_rst(rst), .enters(in_valid && in_ready), .in_data({in_last, in_data}),
        .out_clk(clk), .out_rst(rst), .leaving(out_valid && out_ready ? words : 2'd0),
        .out_data({out_last && words == 1, out_data[31:0]}), .obeyed(in_order), .*
    );
    waiting #(.WIDTH(73)) out (clk, rst, out_valid, out_ready, {out_last, out_keep, out_data}, steady);

    reg was_reset = 1'b0;
    always @(posedge clk) was_reset <= was_reset || rst;
    always @* assume(was_reset || rst);

    (* hierconn *) wire \dut.has_low ;

    always @* if (was_reset) begin
        assert(in_order && steady);
        assert(held == (out_valid ? words : dut.has_low) && !(out_valid && dut.has_low));
        if (present && ahead == 1) assert({out_last, out_data[63:32]} == data);
        if (present && dut.has_low) assert({1'b0, out_data[31:0]} == data);
        if (out_valid && words == 1) assert(out_last && out_keep == 8'h0F && out_data[63:32] == 0);

        cover(out_valid && words == 1);
        cover(out_valid && !out_ready && present && ahead == 1);
    end
endmodule
