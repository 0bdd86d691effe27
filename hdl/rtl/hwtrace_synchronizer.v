// Brings levels from another clock, or from a pin, into `clk`, two cycles late.
// Each bit crosses on its own, so at most one may change at a time.

`default_nettype none

module hwtrace_synchronizer #(
    // How many bits cross.
    parameter WIDTH = 1,
    // What `out` shows until `clk` has run.
    parameter [WIDTH-1:0] AT_POWER_UP = 0
) (
    input  wire             clk,
    input  wire [WIDTH-1:0] in,
    output wire [WIDTH-1:0] out
);
    (* ASYNC_REG = "TRUE" *) reg [WIDTH-1:0] unsettled = AT_POWER_UP;
    (* ASYNC_REG = "TRUE" *) reg [WIDTH-1:0] settled   = AT_POWER_UP;

    assign out = settled;

    always @(posedge clk) {settled, unsettled} <= {unsettled, in};
endmodule

`default_nettype wire
