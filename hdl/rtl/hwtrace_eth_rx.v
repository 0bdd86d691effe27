// Makes bytes of what an Ethernet PHY receives, from the one after the preamble. A beat with `out_last` follows each frame.
// Nothing can hold a PHY back, so a beat that is not taken is lost, and spoils its frame's checksum.

`default_nettype none

module hwtrace_eth_rx #(
    // Bits in a cycle: 2 for RMII, 4 for MII, or 8.
    parameter WIDTH = 8
) (
    input  wire             clk,
    input  wire             rx_dv,
    input  wire [WIDTH-1:0] rxd,

    output reg              out_valid,
    output reg        [7:0] out_data,
    output reg              out_last
);
    localparam [7:0]  START  = 8'hD5;
    localparam [31:0] ENDING = 8 / WIDTH - 1;

    reg [WIDTH-1:0] symbol;
    reg       [7:0] window;
    reg       [1:0] dv = 2'b00, place;
    reg             in_frame = 1'b0;

    initial out_valid = 1'b0;

    // RMII's CRS_DV is low in every other cycle once the carrier has gone, until the PHY has no more.
    wire is_valid = dv[1] || (WIDTH == 2 && dv[0]);
    wire is_whole = place == ENDING[1:0];
    wire [WIDTH+7:0] shifted = {symbol, window};
    wire unused_oldest = |shifted[WIDTH-1:0];

    always @(posedge clk) begin
        {dv, symbol} <= {dv[0], rx_dv, rxd};
        window       <= shifted[WIDTH +: 8];
        in_frame     <= is_valid && (in_frame || window == START);
        place        <= in_frame && !is_whole ? place + 2'd1 : 2'd0;

        {out_valid, out_data, out_last} <= {in_frame && (is_whole || !is_valid), window, !is_valid};
    end
endmodule

`default_nettype wire
