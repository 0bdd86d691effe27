// Gives an Ethernet PHY frames, each with its preamble before it and a gap after it. A frame's bytes must come without a pause.

`default_nettype none

module hwtrace_eth_tx #(
    // Bits in a cycle: 2 for RMII, 4 for MII, or 8.
    parameter WIDTH = 8
) (
    input  wire             clk,
    input  wire             in_valid,
    output reg              in_ready,
    input  wire       [7:0] in_data,
    input  wire             in_last,

    output reg              tx_en,
    output reg  [WIDTH-1:0] txd
);
    localparam [7:0]  PREAMBLE = 8'h55, START = 8'hD5;
    localparam [31:0] ENDING = 8 / WIDTH - 1;
    // The times of bytes from the end of one frame to the first of the next: 12 of gap, and 8 of preamble.
    localparam [4:0]  RESTED = 12, STARTING = 19;

    reg [7:0] bits = 8'd0;
    reg [4:0] time_between = 5'd0;
    reg [1:0] place = 2'd0;
    reg       in_frame = 1'b0, is_on = 1'b0;

    initial {in_ready, tx_en, txd} = 0;

    wire       is_turn    = WIDTH == 8 || place == ENDING[1:0];
    wire [1:0] next_place = is_turn ? 2'd0 : place + 2'd1;
    wire       is_leading = time_between >= RESTED && in_valid;
    wire       starts     = time_between == STARTING;
    wire       goes_on    = is_turn ? starts || (in_frame && !in_last) : in_frame;

    always @(posedge clk) begin
        {place, in_frame} <= {next_place, goes_on};
        in_ready <= goes_on && next_place == ENDING[1:0];
        if (is_turn) begin
            bits  <= in_frame ? in_data : starts ? START : PREAMBLE;
            is_on <= in_frame || is_leading;
            if (in_frame || starts) time_between <= 5'd0;
            else if (time_between != RESTED || in_valid) time_between <= time_between + 5'd1;
        end else begin
            bits <= bits >> WIDTH;
        end
        {tx_en, txd} <= {is_on, is_on ? bits[WIDTH-1:0] : {WIDTH{1'b0}}};
    end
endmodule

`default_nettype wire
