// Adds up its input. The copies give the tests a port of each size that Verilator stores
// differently, and names that it must escape.
`default_nettype none

module accumulator #(
    parameter WIDTH = 40  // of the input and the sum, at least 20
) (
    input  wire             clk,
    input  wire             rst,
    input  wire [WIDTH-1:0] add,
    output reg  [WIDTH-1:0] sum,
    output wire [     19:8] sum__middle,
    /* verilator lint_off SYMRSVDWORD */
    output wire [     19:0] register
    /* verilator lint_on SYMRSVDWORD */
);
    always @(posedge clk) sum <= rst ? {WIDTH{1'b0}} : sum + add;

    assign sum__middle = sum[19:8];
    assign register    = sum[19:0];
endmodule

`default_nettype wire
