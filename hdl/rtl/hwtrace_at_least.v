// Compares a number with a constant. Synthesis would make a carry chain of `>=`, which is slower.

`default_nettype none

module hwtrace_at_least #(
    parameter BITS = 8,
    // It must fit in BITS.
    parameter [31:0] LEAST = 128
) (
    input  wire [BITS-1:0] number,
    output reg             holds
);
    integer i;
    always @* begin
        holds = 1'b1;
        for (i = 0; i < BITS; i = i + 1) holds = LEAST[i] ? holds && number[i] : holds || number[i];
    end
endmodule

`default_nettype wire
