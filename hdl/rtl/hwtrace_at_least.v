// Compares a number with a constant. Synthesis would make a carry chain of `>=`, which is slower.

`default_nettype none

module hwtrace_at_least #(
    parameter BITS = 8,
    // It must fit in BITS.
    parameter [31:0] LEAST = 128
) (
    input  wire [BITS-1:0] number,
    output wire            holds
);
    // A function, since `always @*` may not run until its input first changes.
    // A top-level port may have the name of a function's variable.
    /* verilator lint_off VARHIDDEN */
    function reaches(input [BITS-1:0] value);
        integer i;
        begin
            reaches = 1'b1;
            for (i = 0; i < BITS; i = i + 1) reaches = LEAST[i] ? reaches && value[i] : reaches || value[i];
        end
    endfunction
    /* verilator lint_on VARHIDDEN */

    assign holds = reaches(number);
endmodule

`default_nettype wire
