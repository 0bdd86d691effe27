// Passes a value on, so many cycles later.

`default_nettype none

module hwtrace_delay #(
    parameter BITS = 8,
    // At least 1.
    parameter CYCLES = 2
) (
    input  wire            clk,
    input  wire [BITS-1:0] in,
    output wire [BITS-1:0] out
);
    reg  [CYCLES*BITS-1:0]     stages = 0;
    wire [(CYCLES+1)*BITS-1:0] all    = {stages, in};

    assign out = all[CYCLES*BITS +: BITS];

    always @(posedge clk) stages <= all[CYCLES*BITS-1:0];
endmodule

`default_nettype wire
