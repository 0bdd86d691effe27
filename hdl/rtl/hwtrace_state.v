// The `state` source: a value, in each cycle in which it differs from the cycle
// before. For a reader that missed a change, it is also stated in each cycle of
// `tick`, and whenever `restate` asks.
//
// Like every source, it shows what happened in one cycle during the next.

`default_nettype none

module hwtrace_state #(
    // The value's width; at least 1.
    parameter BITS = 2
) (
    input  wire            clk,
    input  wire            rst,
    input  wire            tick,
    input  wire [BITS-1:0] value,
    input  wire            restate,  // fire now
    output wire            fired,
    output reg  [BITS-1:0] payload
);
    reg due;

    assign fired = due || restate;

    always @(posedge clk) begin
        due     <= !rst && (tick || value != payload);
        payload <= value;
    end
endmodule

`default_nettype wire
