// Turns GMII into RGMII at a gigabit, which has half a byte on each edge of a clock. The PHY must delay both clocks.
//
// Each output is the XOR of a register on the rising edge and one on the falling, which needs no vendor's primitive and has no glitch.

`default_nettype none

module hwtrace_rgmii (
    input  wire       eth_clk,
    input  wire       tx_en,
    input  wire [7:0] txd,
    output wire       eth_tx_clk,
    output wire       eth_tx_ctl,
    output wire [3:0] eth_txd,

    input  wire       eth_rx_clk,
    input  wire       eth_rx_ctl,
    input  wire [3:0] eth_rxd,
    output reg        rx_dv,
    output reg  [7:0] rxd
);
    reg [5:0] rising = 6'd0, falling = 6'd0, second_half = 6'd0;
    reg [4:0] first_half = 5'd0;
    reg [3:0] high;

    initial rx_dv = 1'b0;

    assign {eth_tx_clk, eth_tx_ctl, eth_txd} = rising ^ falling;

    always @(posedge eth_clk) {rising, second_half} <= {{1'b1, tx_en, txd[3:0]} ^ falling, 1'b0, tx_en, txd[7:4]};
    always @(negedge eth_clk) falling <= second_half ^ rising;

    always @(posedge eth_rx_clk) {rx_dv, rxd, first_half} <= {first_half[4], high, first_half[3:0], eth_rx_ctl, eth_rxd};
    always @(negedge eth_rx_clk) high <= eth_rxd;
endmodule

`default_nettype wire
