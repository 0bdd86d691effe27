// hwtrace_row_crossing, the queue from a stream's own clock: if `clk` ticks between any two of
// its rows, each comes out once and in order. It has no way to refuse one.

module row_crossing_proof (
    input wire clk, rst, far_clk, far_fired, far_payloads
);
    wire fired, payloads;

    hwtrace_row_crossing #(.SOURCES(1), .PAYLOADS_WIDTH(1), .LANES(1)) dut (.*);

    (* hierconn *) wire [1:0] \dut.beats [0:15];
    (* hierconn *) wire [3:0] \dut.written_gray , \dut.there.unsettled , \dut.there.settled , \dut.read_gray ;
    (* hierconn *) wire       \dut.clocked , \dut.valid ;

    wire       in_order, present, data;
    wire [3:0] entered, left, held, number, ahead;
    reg        was_reset = 1'b0;

    order #(.WIDTH(1), .BITS(4)) order (
        .in_clk(far_clk), .in_rst(!dut.clocked), .enters(far_fired), .in_data(far_payloads),
        .out_clk(clk), .out_rst(rst), .leaving({3'd0, fired}), .out_valid(fired),
        .out_data(payloads), .obeyed(in_order), .*
    );

    // Here a clock is high in the steps in which it ticks, and these registers tick in every step.
    reg unseen = 1'b0;  // `clk` has not ticked since `far_clk` last did

    always @($global_clock) begin
        unseen    <= far_clk || (unseen && !clk);
        was_reset <= was_reset || clk;
    end

    always @* begin
        assume(rst == !was_reset);
        assume(!far_clk || !unseen || clk);
    end

    function [3:0] binary(input [3:0] gray);
        binary = gray ^ (gray >> 1) ^ (gray >> 2) ^ (gray >> 3);
    endfunction

    wire [3:0] written = dut.clocked ? entered : 0;
    wire [3:0] next    = left + fired;

    always @* if (was_reset && dut.clocked) begin
        assert(in_order && held <= 4);

        cover(held == 4 && present && ahead == 3);
        cover(fired && ahead == 0 && number == 5);
    end

    // What induction needs to know.
    integer i;
    always @* begin
        assert(binary(dut.written_gray) == written && dut.clocked >= unseen);
        assert(4'(written - binary(dut.there.unsettled)) <= unseen);
        assert(4'(binary(dut.there.unsettled) - binary(dut.there.settled)) <= 1);
        if (was_reset) begin
            assert(fired == dut.valid && binary(dut.read_gray) == next);
            assert(4'(binary(dut.there.settled) - next) <= 1);
            for (i = 0; i < 16; i = i + 1)
                if (4'(i - next) < 4'(written - next))
                    assert(\dut.beats [i ^ (i >> 1)][1] && (i != number || \dut.beats [i ^ (i >> 1)][0] == data));
        end
        if (!was_reset) assert({written, dut.there.unsettled, dut.there.settled} == 0 && unseen == dut.clocked);
        if (!dut.clocked) assert({dut.there.unsettled, dut.there.settled} == 0 && (!was_reset || {left, fired} == 0));
    end
endmodule
