// How many bits are high: for a bus's strobes, its bytes.

`default_nettype none

module hwtrace_ones #(
    parameter BITS = 4
) (
    input  wire [BITS-1:0]       bits,
    output wire [$clog2(BITS):0] ones
);
    localparam [$clog2(BITS):0] NONE = 0, ONE = 1;

    // A top-level port may have the name of a function's variable.
    /* verilator lint_off VARHIDDEN */
    function [$clog2(BITS):0] counted(input [BITS-1:0] value);
        integer i;
        begin
            counted = NONE;
            for (i = 0; i < BITS; i = i + 1) counted = counted + (value[i] ? ONE : NONE);
        end
    endfunction
    /* verilator lint_on VARHIDDEN */

    assign ones = counted(bits);
endmodule

`default_nettype wire
