// The position of the one bit that is high, or 0.

`default_nettype none

module hwtrace_position #(
    // At least 2.
    parameter BITS = 4
) (
    input  wire [BITS-1:0]         one_hot,
    output reg  [$clog2(BITS)-1:0] position
);
    integer i;
    always @* begin
        position = 0;
        for (i = 0; i < BITS; i = i + 1) position = position | i[$clog2(BITS)-1:0] & {$clog2(BITS){one_hot[i]}};
    end
endmodule

`default_nettype wire
