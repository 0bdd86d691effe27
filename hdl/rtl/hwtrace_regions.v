// Which of some ranges an address lies in, counting from 1; or 0. They do not overlap.

`default_nettype none

module hwtrace_regions #(
    parameter ADDRESS_BITS = 32,
    // Each range's first address and its last; range 1 is lowest.
    parameter RANGES = 1,
    parameter [RANGES*ADDRESS_BITS-1:0] FIRSTS = 0,
    parameter [RANGES*ADDRESS_BITS-1:0] LASTS = 255,
    parameter BITS = 2
) (
    input  wire [ADDRESS_BITS-1:0] address,
    output wire [BITS-1:0]         region
);
    // Gates, as in hwtrace_at_least.
    // A top-level port may have the name of a function's variable.
    /* verilator lint_off VARHIDDEN */
    function [BITS-1:0] found(input [ADDRESS_BITS-1:0] value);
        reg from_first, to_last;
        integer r, i;
        begin
            found = 0;
            for (r = 1; r <= RANGES; r = r + 1) begin
                {from_first, to_last} = 2'b11;
                for (i = 0; i < ADDRESS_BITS; i = i + 1) begin
                    from_first = FIRSTS[ADDRESS_BITS*(r-1) + i] ? from_first && value[i] : from_first || value[i];
                    to_last    = LASTS[ADDRESS_BITS*(r-1) + i] ? to_last || !value[i] : to_last && !value[i];
                end
                found = found | r[BITS-1:0] & {BITS{from_first && to_last}};
            end
        end
    endfunction
    /* verilator lint_on VARHIDDEN */

    assign region = found(address);
endmodule

`default_nettype wire
