// For simulation only: says, once, that an input was X or Z when it mattered.

`default_nettype none

module hwtrace_unknown #(
    parameter WIDTH = 1,
    parameter NAME  = "value"
) (
    input wire             clk,
    input wire             rst,
    input wire             matters,
    input wire [WIDTH-1:0] value
);
`ifndef SYNTHESIS
    localparam [31:0] STDERR = 32'h8000_0002;

    reg        is_watching = 1'b0;
    reg [63:0] cycle       = 64'd0;

    always @(posedge clk) begin
        cycle <= cycle + 64'd1;
        if (rst) begin
            is_watching <= 1'b1;
            cycle       <= 64'd0;
        end else if (is_watching && matters && ^value === 1'bx) begin
            is_watching <= 1'b0;
            $fdisplay(STDERR, "%m: %0s is X or Z in cycle %0d after the reset, which spoils the trace",
                      NAME, cycle);
        end
    end
`endif
endmodule

`default_nettype wire
