// Gives each event its header, and cuts it into pieces of a beat, one a cycle. Zeros fill the last.
//
//     short   payload                    stamp's low bits   id   0
//     long    payload   16 more of them  stamp's low bits   id   1
//
// So a long header's first 16 bits go out by themselves, and the rest is as with a short one.

`default_nettype none

module hwtrace_serializer #(
    // These are hwtrace_store's.
    parameter ID_BITS = 4,
    parameter BEAT_BITS = 8,
    parameter LENGTH_BITS = 3,
    parameter WIDEST_BITS = 32,
    parameter LANE_BITS = BEAT_BITS == 8 ? 1 : $clog2(BEAT_BITS / 16)
) (
    input  wire                   clk,
    input  wire                   rst,

    input  wire                   in_valid,
    output wire                   in_ready,
    input  wire [ID_BITS-1:0]     in_id,
    input  wire [30-ID_BITS:0]    in_stamp,
    input  wire                   in_far,
    input  wire                   in_first,
    input  wire [LENGTH_BITS-1:0] in_length,  // with the short header, less one, in units
    input  wire [WIDEST_BITS-1:0] in_payload,

    output reg                    out_valid,
    input  wire                   out_ready,
    output wire [BEAT_BITS-1:0]   out_data,
    output wire [LANE_BITS-1:0]   out_last_lane,  // of 16 bits
    output reg                    out_first
);
    // A length is its pieces less one, and then so many bits for the units of the last.
    localparam TAIL_BITS  = BEAT_BITS == 8 ? 0 : LANE_BITS;
    localparam PIECE_BITS = LENGTH_BITS - TAIL_BITS;
    localparam IMAGE_BITS = 16 + WIDEST_BITS + BEAT_BITS;
    localparam [LENGTH_BITS-1:0] PREFIX_LENGTH = BEAT_BITS == 8 ? 1 : 0;

    reg [IMAGE_BITS-1:0] image;
    reg [PIECE_BITS-1:0] pieces;  // those after this one
    reg [LANE_BITS-1:0]  tail;
    reg                  last, prefixed;

    wire [31:0]            header = {in_stamp, in_id, in_far};
    wire                   load   = !out_valid || (out_ready && last);
    wire                   prefix = in_far && !prefixed;
    wire [LENGTH_BITS-1:0] length = prefix ? PREFIX_LENGTH : in_length;

    assign in_ready      = load && !prefix;
    assign out_data      = image[BEAT_BITS-1:0];
    assign out_last_lane = tail | {LANE_BITS{!last}};

    always @(posedge clk) begin
        if (load) begin
            image <= {{BEAT_BITS{1'b0}}, in_payload & {WIDEST_BITS{BEAT_BITS == 8 || !prefix}},
                      prefixed ? header[31:16] : header[15:0]};
            pieces    <= length[LENGTH_BITS-1:TAIL_BITS];
            tail      <= length[LANE_BITS-1:0];
            last      <= BEAT_BITS != 8 && length[LENGTH_BITS-1:TAIL_BITS] == 0;
            out_first <= in_first && !prefixed;
        end else if (out_ready) begin
            image     <= image >> BEAT_BITS;
            pieces    <= pieces - 1'b1;
            last      <= pieces == 1;
            out_first <= 1'b0;
        end
        if (rst) {out_valid, prefixed} <= 2'd0;
        else if (load) {out_valid, prefixed} <= {in_valid, in_valid && prefix};
    end
endmodule

`default_nettype wire
