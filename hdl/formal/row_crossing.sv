// hwtrace_row_crossing, the queue from a stream's own clock. With any two clocks, each event either
// enters the queue or is counted in the next row that does, and each row comes out once and in order.
// If `clk` ticks between any two far cycles, none is lost.

module row_crossing_proof (
    input wire clk, rst, far_clk, far_fired, far_payloads
);
    wire       fired, payloads;
    wire [1:0] lost;

    hwtrace_row_crossing #(.SOURCES(1), .PAYLOADS_WIDTH(1), .LANES(1), .LOST_BITS(2)) dut (.far_dropped(2'd0), .*);

    (* hierconn *) wire [3:0] \dut.beats [0:15];
    (* hierconn *) wire [3:0] \dut.written_gray , \dut.there.unsettled , \dut.there.settled ;
    (* hierconn *) wire [3:0] \dut.read_gray , \dut.back.unsettled , \dut.back.settled ;
    (* hierconn *) wire [1:0] \dut.far_lost ;
    (* hierconn *) wire       \dut.clocked , \dut.valid , \dut.has_lost ;

    function [3:0] binary(input [3:0] gray);
        binary = gray ^ (gray >> 1) ^ (gray >> 2) ^ (gray >> 3);
    endfunction

    wire       in_order, present;
    wire [3:0] data;
    wire [4:0] entered, left, held, number, ahead;
    wire [3:0] written = dut.clocked ? entered[3:0] : 0;
    wire       is_full = 4'(written + 4'd1) == binary(dut.back.settled);

    reg       was_reset = 1'b0, is_owing = 1'b0;
    reg [1:0] owed = 0;  // the events that have been refused since the last row entered

    always @(posedge far_clk)
        if (!is_full) {is_owing, owed} <= 0;
        else if (far_fired) {is_owing, owed} <= {1'b1, owed + 2'd1};

    order #(.WIDTH(4), .BITS(5)) order (
        .in_clk(far_clk), .in_rst(!dut.clocked), .enters((far_fired || is_owing) && !is_full),
        .in_data({owed, far_fired, far_payloads}),
        .out_clk(clk), .out_rst(rst), .leaving({4'd0, dut.valid}), .out_valid(dut.valid),
        .out_data({lost, fired, payloads}), .obeyed(in_order), .*
    );

    // Here a clock is high in the steps in which it ticks, and these registers tick in every step.
    reg unseen = 1'b0;  // `clk` has not ticked since `far_clk` last did
    reg raced  = 1'b0;  // `far_clk` has ever ticked again meanwhile

    always @($global_clock) begin
        unseen    <= far_clk || (unseen && !clk);
        raced     <= raced || (far_clk && unseen && !clk);
        was_reset <= was_reset || clk;
    end

    always @* assume(rst == !was_reset && (was_reset || !far_clk));

    always @* if (dut.clocked) begin
        assert(in_order && (dut.valid || {lost, fired} == 0));
        assert(raced || (held <= 4 && !is_owing));

        cover(!raced && held == 4 && present && ahead == 3);
        cover(ahead == 0 && lost == 2 && !fired);
    end

    // What induction needs to know. A lag is how far a pointer in Gray code is behind the newest.
    function [3:0] lag(input [3:0] gray);
        lag = written - binary(gray);
    endfunction

    always @* begin
        assert(lag(dut.written_gray) == 0 && {dut.has_lost, dut.far_lost} == {is_owing, owed});
        assert(lag(dut.there.unsettled) <= lag(dut.there.settled) && lag(dut.there.settled) <= lag(dut.read_gray));
        assert(lag(dut.read_gray) <= lag(dut.back.unsettled) && lag(dut.back.unsettled) <= lag(dut.back.settled));
        assert(is_owing || owed == 0);
        if (!dut.clocked) assert({dut.back.settled, unseen, raced, is_owing} == 0);
        if (!dut.clocked && was_reset) assert({left, dut.valid} == 0);
        if (dut.clocked) assert(was_reset && held == lag(dut.read_gray) + 5'(dut.valid));
        if (dut.clocked && present && ahead >= dut.valid)
            assert(\dut.beats [number[3:0] ^ (number[3:0] >> 1)] == data);
        if (!raced) begin
            assert(lag(dut.there.unsettled) <= unseen && lag(dut.there.settled) <= lag(dut.there.unsettled) + 5'd1);
            assert(lag(dut.read_gray) <= lag(dut.there.settled) + 5'd1);
            assert(lag(dut.back.unsettled) <= 4 && lag(dut.back.settled) <= 5);
        end
    end
endmodule
