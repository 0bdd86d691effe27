// An emitter whose events are noise, on the PHY interface that a macro names.
`timescale 1ns/1ps

module board (
    input clk, rst, is_busy, phy_clk, rx_clk, rx_dv,
    input [`BITS-1:0] rxd,
    output tx_clk, tx_en, valid,
    output [`BITS-1:0] txd,
    output reg [31:0] value = 1
);
    wire forwarded;

    assign valid = !rst && (is_busy || value[7:0] == 0);
    always @(posedge clk) value <= value * 1664525 + 1013904223 ^ value >> 13;

`ifdef rmii
    // cocotbext-eth has no RMII, so its MII is cut into pairs of bits, on `tx_clk` both ways.
    // The carrier goes early, after which CRS_DV toggles as the standard has it.
    reg half = 0;
    reg [2:0] first = 0;
    reg [4:0] sent = 0;
    reg [7:0] pairs = 0;
    wire [1:0] pair;
    wire is_on;

    assign {tx_clk, tx_en, txd} = {half, sent};
    always @(posedge phy_clk) {half, pairs} <= {!half, rx_dv ? pairs + !(&pairs) : 8'd0};
    always @(negedge phy_clk) begin
        first <= {is_on && !first[2], pair};
        if (first[2] || !is_on) sent <= {first[2], pair, first[1:0]};
    end
`endif

    trace u (
        .clk(clk), .rst(rst), .word_valid(valid), .word_value(value),
`ifdef rmii
        .eth_clk(phy_clk), .eth_crs_dv(rx_dv && !(half && &pairs)), .eth_rxd(half ? rxd[1:0] : rxd[3:2]),
        .eth_tx_en(is_on), .eth_txd(pair)
    );
`elsif rgmii
        .eth_clk(phy_clk), .eth_rx_clk(rx_clk), .eth_rx_ctl(rx_dv), .eth_rxd(rxd),
        .eth_tx_clk(forwarded), .eth_tx_ctl(tx_en), .eth_txd(txd)
    );
    assign #2 tx_clk = forwarded;
`else
        .eth_tx_clk(phy_clk), .eth_rx_clk(rx_clk), .eth_rx_dv(rx_dv), .eth_rxd(rxd), .eth_tx_en(tx_en), .eth_txd(txd)
    );
    assign tx_clk = phy_clk;
`endif
endmodule
