// Passes an input on. In a simulation, a value with an X or a Z passes as 0, since it would spread
// through the whole emitter; the first one that matters is reported.

`default_nettype none

module hwtrace_known #(
    parameter WIDTH = 1,
    parameter NAME  = "value"
) (
    input  wire             clk,
    input  wire             rst,
    input  wire             matters,
    input  wire [WIDTH-1:0] in,
    output wire [WIDTH-1:0] out
);
    wire is_unknown = 1'b0
`ifndef SYNTHESIS
        // synthesis translate_off
        || ^in === 1'bx
        // synthesis translate_on
`endif
        ;

    assign out = is_unknown ? 0 : in;

    wire is_wrong    = is_unknown && matters && !rst;
    wire unused_here = |{clk, is_wrong, NAME};

`ifndef SYNTHESIS
`ifndef VERILATOR
    // synthesis translate_off
    localparam [31:0] STDERR = 32'h8000_0002;

    initial begin : watch
        wait (rst);
        forever begin
            wait (is_wrong);
            @(posedge clk)
                if (is_wrong) begin
                    $fdisplay(STDERR, "%m: %0s is X or Z at time %0t, and is traced as 0", NAME, $realtime);
                    disable watch;
                end
        end
    end
    // synthesis translate_on
`endif
`endif
endmodule

`default_nettype wire
