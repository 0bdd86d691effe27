// hwtrace_arbiter: no packet is cut by another, a beat that is taken from an input is the one
// that enters the output's hwtrace_skid, and the handshake is kept.

module arbiter_proof (
    input wire       clk, rst, out_ready,
    input wire [2:0] in_valid, in_last,
    input wire [5:0] in_data
);
    wire [2:0] in_ready;
    wire       out_valid, out_last, steady;
    wire [1:0] out_data;

    hwtrace_arbiter #(.INPUTS(3), .WIDTH(2)) dut (.*);
    waiting #(.WIDTH(3)) out (clk, rst, out_valid, out_ready, {out_last, out_data}, steady);

    wire [2:0] taken = in_valid & in_ready;
    reg  [2:0] open;  // the input that is in mid-packet
    reg        was_reset = 1'b0;

    always @(posedge clk) begin
        was_reset <= was_reset || rst;
        if (rst || taken) open <= rst ? 0 : taken & ~in_last;
    end
    always @* assume(was_reset || rst);

    (* hierconn *) wire [2:0] \dut.turn ;
    (* hierconn *) wire [1:0] \dut.data ;
    (* hierconn *) wire       \dut.in_packet , \dut.valid , \dut.ready , \dut.last ;

    integer i;
    always @* if (was_reset) begin
        assert(steady);
        assert(!open || !taken || taken == open);
        assert(|taken == (dut.valid && dut.ready));
        for (i = 0; i < 3; i = i + 1)
            if (taken[i]) assert(taken == 1 << i && {dut.last, dut.data} == {in_last[i], in_data[2*i +: 2]});
        assert($onehot(dut.turn) && open == (dut.in_packet ? dut.turn : 0));

        cover(open == 4 && in_valid == 3);
        cover(out_valid && !out_ready && !dut.ready);
    end
endmodule
