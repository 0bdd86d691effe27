// The tutorial's design, with its emitter on JTAG or, by the macro RGMII or MII, on Ethernet.

`default_nettype none

module cable_top (
`ifdef RGMII
    input  wire       eth_rx_ctl,
    output wire       eth_tx_clk, eth_tx_ctl,
`elsif MII
    input  wire       eth_rx_dv, eth_tx_clk,
    output wire       eth_ref_clk, eth_tx_en,
`endif
`ifndef JTAG
    input  wire       eth_rx_clk,
    input  wire [3:0] eth_rxd,
    output wire [3:0] eth_txd,
    output wire       eth_rst_n,
`endif
    input  wire       clk
);
    // A PHY needs 10 ms of reset.
    reg [20:0] since_power_up = 21'd0;
    wire       rst = !since_power_up[20];

    always @(posedge clk) if (rst) since_power_up <= since_power_up + 21'd1;

    wire       valid, ready, starts, refresh, unused_trigger_out;
    wire [7:0] address;
    wire [1:0] power;

    stall_writer writer (.clk(clk), .rst(rst), .valid(valid), .ready(ready), .address(address), .starts(starts));
    stall_memory memory (.clk(clk), .rst(rst), .valid(valid), .ready(ready), .power(power), .refresh(refresh));

`ifdef RGMII
    // The ECPIX-5's PHY delays only the clock that it sends, so ours gets 2 ns here.
    wire early_tx_clk;

    DELAYG #(.DEL_MODE("USER_DEFINED"), .DEL_VALUE(80)) delay (.A(early_tx_clk), .Z(eth_tx_clk));
`elsif MII
    // The Arty's PHY has no crystal, and takes 25 MHz from here.
    reg [1:0] quarters = 2'd0;

    always @(posedge clk) quarters <= quarters + 2'd1;
    assign eth_ref_clk = quarters[1];
`endif
`ifndef JTAG
    assign eth_rst_n = !rst;
`endif

    stall_trace u_stall_trace (
`ifdef RGMII
        .eth_clk(eth_rx_clk), .eth_rx_ctl(eth_rx_ctl), .eth_tx_clk(early_tx_clk), .eth_tx_ctl(eth_tx_ctl),
`elsif MII
        .eth_rx_dv(eth_rx_dv), .eth_tx_clk(eth_tx_clk), .eth_tx_en(eth_tx_en),
`endif
`ifndef JTAG
        .eth_rx_clk(eth_rx_clk), .eth_rxd(eth_rxd), .eth_txd(eth_txd),
`endif
        .clk(clk), .rst(rst), .write_valid(starts), .write_address(address), .power(power), .refresh_valid(refresh),
        .bus_valid(valid), .bus_ready(ready), .trigger_in(1'b0), .trigger_out(unused_trigger_out)
    );
endmodule

`default_nettype wire
