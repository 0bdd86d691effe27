// The `state` source: a value, in each cycle in which it differs from the cycle
// before. For a reader that missed a change, it is also stated in cycles 0, PERIOD,
// 2 * PERIOD and so on, and in the first cycle after a gap.
//
// Like every source, it shows what happened in one cycle during the next.

`default_nettype none

module hwtrace_state #(
    // The value's width; at least 1.
    parameter BITS = 2,
    // Cycles from one repeat to the next; at least 1.
    parameter [63:0] PERIOD = 1000
) (
    input  wire            clk,
    input  wire            rst,
    input  wire [BITS-1:0] value,
    input  wire            resumed,  // the stream's gap has just ended
    output wire            fired,
    output reg  [BITS-1:0] payload
);
    wire again;
    reg  due;

    hwtrace_timer #(.PERIOD(PERIOD), .FIRST(0)) repeater (.clk(clk), .rst(rst), .tick(again));

    assign fired = due || resumed;

    always @(posedge clk) begin
        due     <= !rst && (again || value != payload);
        payload <= value;
    end
endmodule

`default_nettype wire
