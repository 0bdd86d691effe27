// How many bits are high: for a bus's strobes, its bytes.

`default_nettype none

module hwtrace_ones #(
    parameter BITS = 4
) (
    input  wire [BITS-1:0]       bits,
    output reg  [$clog2(BITS):0] ones
);
    localparam [$clog2(BITS):0] NONE = 0, ONE = 1;

    integer i;
    always @* begin
        ones = NONE;
        for (i = 0; i < BITS; i = i + 1) ones = ones + (bits[i] ? ONE : NONE);
    end
endmodule

`default_nettype wire
