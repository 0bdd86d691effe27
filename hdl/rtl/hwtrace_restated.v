// An event that comes again at each `tick`, and whenever `restate` asks, for a reader that missed it.
// It outlives the emitter's reset.
//
// Like every source, it shows what happened in one cycle during the next.

`default_nettype none

module hwtrace_restated #(
    parameter BITS = 32
) (
    input  wire            clk,
    input  wire            rst,
    input  wire            tick,
    input  wire            restate,
    input  wire            forget,
    input  wire            valid,
    input  wire [BITS-1:0] fields,
    output reg             fired,
    output reg  [BITS-1:0] payload
);
    reg is_known = 1'b0;

    always @(posedge clk) begin
        is_known <= valid || (is_known && !forget);
        fired    <= !rst && (valid || (is_known && (tick || restate)));
        if (valid) payload <= fields;
    end
endmodule

`default_nettype wire
