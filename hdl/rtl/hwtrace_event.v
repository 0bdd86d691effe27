// The `event` source: one event for each cycle with `valid` high. Its payload is zero otherwise.
//
// Like every source, it shows what happened in one cycle during the next.

`default_nettype none

module hwtrace_event #(
    // The width of all the fields together; at least 1.
    parameter BITS = 32
) (
    input  wire            clk,
    input  wire            rst,
    input  wire            valid,
    input  wire [BITS-1:0] fields,
    output reg             fired,
    output reg  [BITS-1:0] payload
);
    always @(posedge clk) begin
        fired   <= valid && !rst;
        payload <= valid ? fields : 0;
    end
endmodule

`default_nettype wire
