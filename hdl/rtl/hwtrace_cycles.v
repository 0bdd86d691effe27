// Counts cycles from power-up, for stopwatches to share. No reset stops it, since a span may outlast one.

`default_nettype none

module hwtrace_cycles #(
    parameter BITS = 24
) (
    input  wire            clk,
    output reg  [BITS-1:0] now = 0
);
    always @(posedge clk) now <= now + 1'b1;
endmodule

`default_nettype wire
