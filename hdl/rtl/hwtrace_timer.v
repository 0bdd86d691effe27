// Raises `tick` in cycle FIRST after reset, and every PERIOD cycles from then on.

`default_nettype none

module hwtrace_timer #(
    // Cycles from one tick to the next; at least 1.
    parameter [63:0] PERIOD = 1000,
    // The cycle of the first tick; at most PERIOD + 1.
    parameter [63:0] FIRST = PERIOD
) (
    input  wire clk,
    input  wire rst,
    output wire tick
);
    localparam        BITS   = $clog2(PERIOD + 64'd1);
    localparam [63:0] START  = FIRST - 64'd1;
    localparam [63:0] RELOAD = PERIOD - 64'd2;

    // Counts down to -1, so that the sign is the tick and nothing is compared.
    reg [BITS:0] left;

    assign tick = left[BITS];

    // Gates, not a choice: synthesis would make `tick` a reset of only some of these bits, and
    // on an iCE40 the carry chain breaks wherever two neighbours differ in their reset.
    wire [BITS:0] ticks = {BITS+1{tick}};

    always @(posedge clk)
        if (rst) left <= START[BITS:0];
        else left <= ticks & RELOAD[BITS:0] | ~ticks & left - 1'b1;
endmodule

`default_nettype wire
