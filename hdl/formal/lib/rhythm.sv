// hwtrace_timebase, with the proof of its rhythm, which those of a stream need.

module rhythm (
    input  wire        clk, rst,
    output reg         was_reset = 1'b0,
    output wire [26:0] stamp,
    output wire [3:0]  step,
    output wire [15:0] time_slice,
    output wire        window_end, settle, started,
    // The cycles since the last window settled, or since the reset.
    output wire [4:0]  elapsed
);
    hwtrace_timebase dut (.flush_tick(), .idle_tick(), .age_tick(), .*);

    (* hierconn *) wire [3:0] \dut.phase ;

    wire [4:0] since_reset = {window_end || settle, dut.phase};

    assign elapsed = started ? step : since_reset;

    always @(posedge clk) was_reset <= was_reset || rst;
    always @* assume(was_reset || rst);

    always @* if (was_reset) begin
        assert(!window_end || dut.phase == 0);
        assert(!settle || dut.phase == 1);
        if (started) assert(window_end == (dut.phase == 0) && settle == (dut.phase == 1));
        if (started || since_reset >= 1) assert(stamp[3:0] == dut.phase - 4'd1);
        if (started || since_reset >= 2) assert(step == dut.phase - 4'd2);
    end
endmodule
