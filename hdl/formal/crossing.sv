// hwtrace_crossing, the queue to an FTDI chip's clock: with any two clocks, and a reset at any
// moment, each beat comes out once and in order, and the handshake is kept.

module crossing_proof (
    input wire       clk, rst, in_valid, out_clk, out_ready,
    input wire [0:0] in_data
);
    wire       in_ready, out_rst, out_valid;
    wire [0:0] out_data, data;

    hwtrace_crossing #(.WIDTH(1)) dut (.*);

    (* hierconn *) wire \dut.cleared ;

    wire       in_order, steady, present;
    wire [4:0] entered, left, held, number, ahead;

    order #(.WIDTH(1), .BITS(5)) order (
        .in_clk(clk), .in_rst(dut.cleared), .enters(in_valid && in_ready),
        .leaving({4'd0, out_valid && out_ready}), .obeyed(in_order), .*
    );
    waiting #(.WIDTH(1)) out (out_clk, out_rst, out_valid, out_ready, out_data, steady);

    // A reset forgets beats, so it must take none meanwhile.
    always @* assert(!in_ready || !(out_rst || dut.cleared));

    always @* if (!out_rst) begin
        assert(in_order && steady);

        cover(held == 17 && !in_ready);
        cover(out_valid && !dut.cleared && dut.pending);
    end

    // What induction needs to know.
    (* hierconn *) wire [0:0] \dut.beats [0:15];
    (* hierconn *) wire [4:0] \dut.written , \dut.written_gray , \dut.there.unsettled , \dut.there.settled ;
    (* hierconn *) wire [4:0] \dut.read , \dut.read_gray , \dut.back.unsettled , \dut.back.settled ;
    (* hierconn *) wire       \dut.reset.request , \dut.reset.there.unsettled , \dut.reset.there.settled ;
    (* hierconn *) wire       \dut.reset.back.unsettled , \dut.pending ;

    // How far a pointer in Gray code is past the oldest of them all.
    function [4:0] lead(input [4:0] gray);
        lead = binary(gray) - binary(dut.back.settled);
    endfunction

    function [4:0] binary(input [4:0] gray);
        binary = gray ^ (gray >> 1) ^ (gray >> 2) ^ (gray >> 3) ^ (gray >> 4);
    endfunction

    // The reset's request and its answer travel along these, one edge at a time.
    wire [5:0] loop = {
        dut.reset.request, dut.reset.there.unsettled, dut.reset.there.settled,
        out_rst, dut.reset.back.unsettled, dut.cleared
    };
    wire [4:0] edges = loop[5:1] ^ loop[4:0];

    always @* begin
        assert((edges & (edges - 5'd1)) == 0);
        assert(dut.pending || loop == 0);
        if (dut.cleared && !loop[5]) begin
            assert({dut.written, dut.written_gray, entered} == 0);
            if (!loop[4]) assert({dut.read, dut.read_gray, left, out_valid, dut.there.unsettled} == 0 && steady);
            if (!loop[3]) assert(dut.there.settled == 0);
            if (!loop[1]) assert(dut.back.unsettled == 0);
        end
        if (!dut.cleared && !out_rst) begin
            assert(dut.written == entered && binary(dut.written_gray) == dut.written);
            assert(dut.read == 5'(left + out_valid) && binary(dut.read_gray) == dut.read);
            assert(lead(dut.back.unsettled) <= lead(dut.read_gray));
            assert(lead(dut.read_gray) <= lead(dut.there.settled));
            assert(lead(dut.there.settled) <= lead(dut.there.unsettled));
            assert(lead(dut.there.unsettled) <= lead(dut.written_gray) && lead(dut.written_gray) <= 16);
            if (present && ahead >= out_valid) assert(\dut.beats [number[3:0]] == data);
        end
    end
endmodule
