// Packs pieces of 1 to LANES lanes of 16 bits into whole beats, a piece a cycle. A piece is zero
// above its last lane.
//
// A beat goes out when a piece does not fit in it, or begins a packet, or at a `flush`. Zeros
// fill the rest of it. After a flush, and after reset, the next piece must begin a packet.

`default_nettype none

module hwtrace_packer #(
    // Bits in a beat: 32, 64 or 128.
    parameter BEAT_BITS = 64,
    parameter LANE_BITS = $clog2(BEAT_BITS / 16)
) (
    input  wire                 clk,
    input  wire                 rst,

    input  wire                 in_valid,
    output wire                 in_ready,
    input  wire [BEAT_BITS-1:0] in_data,
    input  wire [LANE_BITS-1:0] in_last_lane,
    input  wire                 in_first,
    input  wire                 flush,  // heard only without a piece
    output wire                 idle,

    output reg                  out_valid,
    input  wire                 out_ready,
    output reg  [BEAT_BITS-1:0] out_data
);
    localparam LANES = BEAT_BITS / 16;

    assign in_ready = !out_valid || out_ready;

    // First stage: where the piece goes. A packet's first piece goes after a full beat.
    reg  [LANE_BITS-1:0] used;  // the last lane that is in use
    wire [LANE_BITS-1:0] after = used | {LANE_BITS{in_first || !in_valid}};
    wire [LANE_BITS:0]   end_lane = {1'b0, after} - {1'b1, ~in_last_lane};  // their sum and 1, in one adder

    reg [BEAT_BITS-1:0] data_1;
    reg [LANE_BITS-1:0] after_1;
    reg                 piece_1, flush_1, spills_1;

    // Second stage: the piece, turned to there. Its lanes above `after` belong to the open beat.
    reg [BEAT_BITS-1:0] turned, data_2, fits_2;
    reg                 piece_2, flush_2, spills_2;

    integer i;
    always @* begin
        turned = {data_1[BEAT_BITS-17:0], data_1[BEAT_BITS-1 -: 16]};
        for (i = 0; i < LANE_BITS; i = i + 1)
            if (after_1[i]) turned = turned << (16 << i) | turned >> (BEAT_BITS - (16 << i));
    end

    // Third stage: the open beat.
    reg  [BEAT_BITS-1:0] beat;
    reg                  is_open;
    wire [BEAT_BITS-1:0] filled = beat | data_2 & fits_2;

    assign idle = !piece_1 && !piece_2 && !is_open && !out_valid;

    integer lane;
    always @(posedge clk) begin
        if (in_ready) begin
            if (in_valid) used <= end_lane[LANE_BITS-1:0];
            {data_1, after_1, spills_1} <= {in_data, after, end_lane[LANE_BITS] || !in_valid};
            {data_2, spills_2}          <= {turned, spills_1};
            for (lane = 0; lane < LANES; lane = lane + 1)
                fits_2[16*lane +: 16] <= {16{lane[LANE_BITS-1:0] > after_1}};
            if (piece_2) beat <= spills_2 ? data_2 & ~fits_2 : filled;
            out_data <= filled;
        end
        if (rst) begin
            {piece_1, flush_1, piece_2, flush_2, is_open, out_valid} <= 6'd0;
        end else if (in_ready) begin
            {piece_1, flush_1} <= {in_valid, flush && !in_valid};
            {piece_2, flush_2} <= {piece_1, flush_1};
            is_open            <= piece_2 || (is_open && !flush_2);
            out_valid          <= is_open && (flush_2 || (piece_2 && spills_2));
        end
    end
endmodule

`default_nettype wire
