// hwtrace_timebase, with the proof of its rhythm, which those of a stream need.

module rhythm (
    input  wire        clk, rst,
    output reg         was_reset = 1'b0,
    output wire [26:0] stamp,
    output wire [3:0]  step,
    output wire [15:0] time_slice,
    output wire        window_end, settle, started
);
    hwtrace_timebase dut (.flush_tick(), .idle_tick(), .near_tick(), .age_tick(), .*);

    (* hierconn *) wire [3:0] \dut.phase ;

    always @(posedge clk) was_reset <= was_reset || rst;
    always @* assume(was_reset || rst);

    always @* if (was_reset) begin
        assert(window_end == (dut.phase == 0) && settle == (dut.phase == 1));
        assert(started || window_end || settle);
        if (started || settle) assert(stamp[3:0] == dut.phase - 4'd1);
        if (started) assert(step == dut.phase - 4'd2);
    end
endmodule
