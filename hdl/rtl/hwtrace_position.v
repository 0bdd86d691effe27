// The position of the one bit that is high, or 0.

`default_nettype none

module hwtrace_position #(
    // At least 2.
    parameter BITS = 4
) (
    input  wire [BITS-1:0]         one_hot,
    output wire [$clog2(BITS)-1:0] position
);
    // A top-level port may have the name of a function's variable.
    /* verilator lint_off VARHIDDEN */
    function [$clog2(BITS)-1:0] encoded(input [BITS-1:0] value);
        integer i;
        begin
            encoded = 0;
            for (i = 0; i < BITS; i = i + 1) encoded = encoded | i[$clog2(BITS)-1:0] & {$clog2(BITS){value[i]}};
        end
    endfunction
    /* verilator lint_on VARHIDDEN */

    assign position = encoded(one_hot);
endmodule

`default_nettype wire
