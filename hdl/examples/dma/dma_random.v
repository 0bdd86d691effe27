// A new pseudo-random word on every clock: Marsaglia's 32-bit xorshift.
`default_nettype none

module dma_random #(
    parameter [31:0] SALT = 32'h1  // not zero; sets apart generators that share a seed
) (
    input  wire        clk,
    input  wire        rst,
    input  wire [31:0] seed,  // taken during reset
    output reg  [31:0] value
);
    wire [31:0] first = value ^ (value << 13);
    wire [31:0] second = first ^ (first >> 17);
    wire [31:0] value_next = second ^ (second << 5);

    // Zero is the one state that the generator never leaves.
    always @(posedge clk)
        if (rst) value <= seed == SALT ? SALT : seed ^ SALT;
        else value <= value_next;
endmodule

`default_nettype wire
