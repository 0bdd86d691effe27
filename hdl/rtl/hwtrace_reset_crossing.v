// Carries a reset to another clock by a four-phase handshake. One cycle of `rst`
// is enough, and the far clock may be slow, or absent for any length of time.
//
//     rst       _#______________
//     pending   __###########___     the near side stands still,
//     far_rst   _____#####______     the far side is reset,
//     cleared   _______######___     and the near side knows it.
//
// No reset can reach both sides at once, so they begin from power-up values.

`default_nettype none

module hwtrace_reset_crossing (
    input  wire clk,
    input  wire rst,
    output reg  pending,
    output wire cleared,
    input  wire far_clk,
    output reg  far_rst
);
    reg  wanted = 1'b0, request = 1'b1;
    wire far_request;

    initial {pending, far_rst} = 2'b11;

    hwtrace_synchronizer #(.AT_POWER_UP(1'b1)) there (.clk(far_clk), .in(request), .out(far_request));
    hwtrace_synchronizer back (.clk(clk), .in(far_rst), .out(cleared));

    // A request waits for the end of the last one's answer, which it would take for its own.
    always @(posedge clk) begin
        wanted  <= rst || (wanted && !request);
        request <= !cleared && (request || wanted);
        pending <= rst || wanted || request || cleared;
    end

    always @(posedge far_clk) far_rst <= far_request;
endmodule

`default_nettype wire
