// Has all of a wave stated again: at each `tick`, and after every 32 cycles in which any of it has changed.
// A history loses its oldest rows, and with them the last change of a signal that has since been quiet.

`default_nettype none

module hwtrace_refresh #(
    parameter SIGNALS = 4
) (
    input  wire               clk,
    input  wire               rst,
    input  wire               tick,
    input  wire [SIGNALS-1:0] fired,
    output wire               refresh
);
    reg       has_fired;
    reg [5:0] rows;

    assign refresh = tick || rows[5];

    always @(posedge clk) begin
        has_fired <= !rst && |fired;
        rows      <= rst || refresh ? 6'd0 : rows + {5'd0, has_fired};
    end
endmodule

`default_nettype wire
