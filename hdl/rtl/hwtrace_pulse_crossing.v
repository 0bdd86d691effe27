// Carries a pulse to another clock, which may be slow, or absent for any length of time.
// Pulses may merge, but one always comes out after the end of the last that went in.
//
// No reset can reach both sides at once, so they begin from power-up values.

`default_nettype none

module hwtrace_pulse_crossing (
    input  wire clk,
    input  wire pulse,
    input  wire far_clk,
    output reg  far_pulse
);
    reg  wanted = 1'b0, request = 1'b0, answer = 1'b0;  // the last two toggle
    wire far_request, seen_answer;

    initial far_pulse = 1'b0;

    hwtrace_synchronizer there (.clk(far_clk), .in(request), .out(far_request));
    hwtrace_synchronizer back (.clk(clk), .in(answer), .out(seen_answer));

    wire free = request == seen_answer;

    always @(posedge clk) begin
        wanted <= pulse || (wanted && !free);
        if (wanted && free && !pulse) request <= !request;
    end

    always @(posedge far_clk) begin
        answer    <= far_request;
        far_pulse <= answer != far_request;
    end
endmodule

`default_nettype wire
