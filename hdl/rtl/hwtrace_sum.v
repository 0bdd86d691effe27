// Adds up a weight for each input that is high. The sum follows two cycles later.

`default_nettype none

module hwtrace_sum #(
    parameter INPUTS = 5,
    // Each input's weight, as 16-bit numbers; input 0 is lowest.
    parameter [16*INPUTS-1:0] WEIGHTS = {INPUTS{16'd1}},
    // The width of the sum; at most 31.
    parameter BITS = 3
) (
    input  wire              clk,
    input  wire [INPUTS-1:0] in,
    output reg  [BITS-1:0]   sum
);
    localparam GROUPS = (INPUTS + 3) / 4;

    // A top-level port may have the name of a function's variable.
    /* verilator lint_off VARHIDDEN */
    // The sum of four inputs, for each of their 16 patterns. Each bit of that is one LUT.
    function [16*32-1:0] table_of(input integer group);
        integer pattern, s;
        begin
            table_of = 0;
            for (pattern = 0; pattern < 16; pattern = pattern + 1)
                for (s = 4 * group; s < 4 * group + 4 && s < INPUTS; s = s + 1)
                    if (pattern[s % 4])
                        table_of[32*pattern +: 32] = table_of[32*pattern +: 32] + {16'd0, WEIGHTS[16*s +: 16]};
        end
    endfunction
    /* verilator lint_on VARHIDDEN */

    wire [4*GROUPS:0]      padded = {{4*GROUPS+1-INPUTS{1'b0}}, in};
    reg  [BITS*GROUPS-1:0] parts;
    wire                   unused_padded = padded[4*GROUPS];

    genvar g;
    generate
        for (g = 0; g < GROUPS; g = g + 1) begin : group
            localparam [16*32-1:0] TABLE = table_of(g);
            always @(posedge clk) parts[BITS*g +: BITS] <= TABLE[32*padded[4*g +: 4] +: BITS];
        end
    endgenerate

    reg [BITS-1:0] total;
    integer i;
    always @* begin
        total = 0;
        for (i = 0; i < GROUPS; i = i + 1) total = total + parts[BITS*i +: BITS];
    end
    always @(posedge clk) sum <= total;
endmodule

`default_nettype wire
