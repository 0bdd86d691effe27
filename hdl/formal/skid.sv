// hwtrace_skid, which drives an `axis` link of 8 or 32 bits: each beat comes out once and in
// order, and the handshake is kept whatever the input does.

module skid_proof (
    input wire       clk, rst, in_valid, in_last, out_ready,
    input wire [7:0] in_data
);
    wire       in_ready, out_valid, out_last;
    wire [7:0] out_data;

    hwtrace_skid #(.WIDTH(8)) dut (.*);

    wire       in_order, steady, present;
    wire [1:0] entered, left, held, number, ahead;
    wire [8:0] data;

    order #(.WIDTH(9), .BITS(2)) order (
        .in_clk(clk), .in_rst(rst), .enters(in_valid && in_ready), .in_data({in_last, in_data}),
        .out_clk(clk), .out_rst(rst), .leaving({1'b0, out_valid && out_ready}),
        .out_data({out_last, out_data}), .obeyed(in_order), .*
    );
    waiting #(.WIDTH(9)) out (clk, rst, out_valid, out_ready, {out_last, out_data}, steady);

    reg was_reset = 1'b0;
    always @(posedge clk) was_reset <= was_reset || rst;
    always @* assume(was_reset || rst);

    (* hierconn *) wire [8:0] \dut.spare ;

    always @* if (was_reset) begin
        assert(in_order && steady);
        assert(out_valid == (held != 0) && in_ready == (held < 2) && held <= 2);
        if (present && ahead == 1) assert(dut.spare == data);

        cover(present && ahead == 1 && out_ready);
        cover(in_valid && in_ready && out_valid && out_ready);
    end
endmodule
