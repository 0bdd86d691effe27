// Keeps a stream's rows, and gives out their events as they go on the wire. It has a queue of
// rows, a queue of beats, or both:
//
//     rows -> picker -> serializer -> packer             a row holds every source
//     rows -> picker -> serializer -> packer -> beats    a row has only slots; see hwtrace_holding
//                                     packer -> beats    a lone source whose event fits in a beat
//
// A lone source in a row needs no picker, and beats of 8 bits no packer. Each packet's events begin a beat.

`default_nettype none

module hwtrace_store #(
    // These are hwtrace_stream's.
    parameter ID_BITS = 4,
    parameter BEAT_BITS = 8,
    parameter SOURCES = 1,
    parameter IDS = SOURCES,
    parameter [16*SOURCES-1:0] PAYLOAD_BITS = 32,
    parameter PAYLOADS_WIDTH = 32,
    parameter WIDEST_BITS = 32,
    parameter SLOTS = 0,
    parameter SLOT_BITS = 1,
    parameter [SOURCES-1:0] RIDERS = 0,
    // The queues have 2^ROWS_LOG2 and 2^BEATS_LOG2 places: at least 6, or 0 for none.
    parameter ROWS_LOG2 = 9,
    parameter BEATS_LOG2 = 0,
    // Whether `hold` and `skipped` are heard.
    parameter SKIPS = 0,
    // Whether a row has a register of its own after the RAM, whose output is slow in some FPGAs. With
    // beats of 8 bits, the picker also learns a cycle late that its event was taken.
    parameter STAGED = 0,
    // These two follow from the others.
    parameter CARRIED_BITS = SLOTS == 0 ? PAYLOADS_WIDTH : SLOTS * SLOT_BITS,
    parameter DEPTH_LOG2 = BEATS_LOG2 != 0 ? BEATS_LOG2 : ROWS_LOG2
) (
    input  wire                      clk,
    input  wire                      rst,

    input  wire                      push,     // forbidden while `full`
    input  wire [SOURCES-1:0]        fired,
    input  wire [30-ID_BITS:0]       stamp,
    input  wire                      distant,  // its first event needs the long header
    input  wire                      first,    // it begins a packet
    input  wire                      crowded,
    input  wire [CARRIED_BITS-1:0]   carried,
    input  wire [PAYLOADS_WIDTH-1:0] held,
    output wire [SOURCES-1:0]        taken,
    input  wire                      sealed,   // the next row will begin a packet

    output wire                      full,
    output wire                      mostly_full,
    output wire                      half_full,
    output wire                      empty,    // it may be three cycles late to fall

    // Those of the last queue; see hwtrace_fifo.
    output wire [DEPTH_LOG2:0]       level,
    input  wire                      hold,
    input  wire [DEPTH_LOG2-1:0]     skipped,

    output wire                      out_valid,
    input  wire                      out_ready,
    output wire [BEAT_BITS-1:0]      out_data
);
    localparam STAMP_BITS = 31 - ID_BITS;
    localparam UNIT_BITS  = BEAT_BITS == 8 ? 8 : 16;
    localparam LANE_BITS  = BEAT_BITS == 8 ? 1 : $clog2(BEAT_BITS / 16);
    // An event's length with the short header, less one, in units.
    localparam [31:0] LONGEST     = (16 + {16'd0, WIDEST_BITS[15:0]} - 1) / UNIT_BITS;
    localparam [31:0] LONE_LENGTH = (16 + {16'd0, PAYLOAD_BITS[15:0]} - 1) / UNIT_BITS;
    localparam        LENGTH_BITS = $clog2(LONGEST + 2 * BEAT_BITS / UNIT_BITS);

    wire                 rows_full, rows_mostly_full, rows_half_full, rows_idle;
    wire                 piece_valid, piece_ready, piece_first;
    wire [BEAT_BITS-1:0] piece_data;
    wire [LANE_BITS-1:0] piece_last_lane;

    generate
        if (ROWS_LOG2 != 0) begin : with_rows
            localparam ROW_BITS = SOURCES + STAMP_BITS + 3 + CARRIED_BITS;

            wire [ROW_BITS-1:0]     row = {fired & {SOURCES{SOURCES > 1 || SLOTS != 0}}, stamp, distant,
                                           first && BEAT_BITS != 8, crowded, carried};
            reg  [ROW_BITS-1:0]     late_row;
            reg                     late_push;
            wire                    is_full, nearly_full, is_empty, has_next, takes_next, valid, ready;
            wire [ROW_BITS-1:0]     next_row, this_row;
            wire [ROWS_LOG2:0]      rows;
            wire [SOURCES-1:0]      row_fired;
            wire [STAMP_BITS-1:0]   row_stamp;
            wire                    row_far, row_first, row_crowded;
            wire [CARRIED_BITS-1:0] row_carried;
            wire [ROWS_LOG2-1:0]    skipped_rows;

            // Admission to the slots takes a cycle of its own. A constant bit of a row takes no RAM.
            always @(posedge clk) {late_push, late_row} <= {push && !rst, row};

            hwtrace_fifo #(.WIDTH(ROW_BITS), .DEPTH_LOG2(ROWS_LOG2), .SKIPS(BEATS_LOG2 == 0 ? SKIPS : 0)) queue (
                .clk(clk), .rst(rst),
                .push(SLOTS != 0 ? late_push : push), .in_data(SLOTS != 0 ? late_row : row),
                .full(is_full), .nearly_full(nearly_full), .mostly_full(rows_mostly_full), .half_full(rows_half_full),
                .empty(is_empty), .level(rows), .out_valid(has_next), .out_ready(takes_next),
                .out_data(next_row), .hold(hold), .skipped(skipped_rows)
            );
            if (STAGED != 0) begin : staged
                reg                is_there;
                reg [ROW_BITS-1:0] staged_row;

                assign {takes_next, valid, this_row} = {!is_there || ready, is_there, staged_row};

                always @(posedge clk) begin
                    if (takes_next) staged_row <= next_row;
                    is_there <= !rst && (has_next || !takes_next);
                end
            end else begin : direct
                assign {takes_next, valid, this_row} = {ready, has_next, next_row};
            end
            assign {row_fired, row_stamp, row_far, row_first, row_crowded, row_carried} = this_row;
            assign rows_full = SLOTS != 0 ? nearly_full : is_full;

            if (BEATS_LOG2 == 0) begin : last
                assign {level, skipped_rows} = {rows, skipped};
            end else begin : not_last
                assign skipped_rows = 0;
                wire unused_rows = |rows;
            end

            wire                   event_valid, event_ready, event_far, event_first;
            wire [ID_BITS-1:0]     event_id;
            wire [STAMP_BITS-1:0]  event_stamp;
            wire [LENGTH_BITS-1:0] event_length;
            wire [WIDEST_BITS-1:0] event_payload;

            if (SOURCES == 1 && SLOTS == 0) begin : lone
                assign {event_valid, ready} = {valid, event_ready};
                assign {event_stamp, event_far, event_first} = {row_stamp, row_far, row_first};
                assign {event_id, taken} = 0;
                assign event_length  = LONE_LENGTH[LENGTH_BITS-1:0];
                assign event_payload = PAYLOAD_BITS != 0 ? row_carried : 0;
                wire unused_alone = |{row_fired, row_crowded, held};
            end else begin : several
                hwtrace_picker #(
                    .ID_BITS(ID_BITS), .UNIT_BITS(UNIT_BITS), .LENGTH_BITS(LENGTH_BITS),
                    .SOURCES(SOURCES), .IDS(IDS), .PAYLOAD_BITS(PAYLOAD_BITS),
                    .PAYLOADS_WIDTH(PAYLOADS_WIDTH), .WIDEST_BITS(WIDEST_BITS),
                    .SLOTS(SLOTS), .SLOT_BITS(SLOT_BITS), .RIDERS(RIDERS)
                ) picker (
                    .clk(clk), .rst(rst), .in_valid(valid), .in_ready(ready), .in_fired(row_fired),
                    .in_stamp(row_stamp), .in_far(row_far), .in_first(row_first),
                    .in_crowded(row_crowded), .in_carried(row_carried), .held(held), .taken(taken),
                    .out_valid(event_valid), .out_ready(event_ready), .out_id(event_id),
                    .out_stamp(event_stamp), .out_far(event_far), .out_first(event_first),
                    .out_length(event_length), .out_payload(event_payload)
                );
            end

            // An event takes at least two bytes, so that costs no rate.
            localparam IS_LATE = STAGED != 0 && BEAT_BITS == 8;

            reg  was_taken;
            wire is_offered = event_valid && !(IS_LATE && was_taken);
            wire is_wanted;

            always @(posedge clk) was_taken <= is_offered && is_wanted && !rst;

            assign event_ready = IS_LATE ? was_taken : is_wanted;

            hwtrace_serializer #(
                .ID_BITS(ID_BITS), .BEAT_BITS(BEAT_BITS), .LENGTH_BITS(LENGTH_BITS), .WIDEST_BITS(WIDEST_BITS)
            ) serializer (
                .clk(clk), .rst(rst), .in_valid(is_offered), .in_ready(is_wanted), .in_id(event_id),
                .in_stamp(event_stamp), .in_far(event_far), .in_first(event_first),
                .in_length(event_length), .in_payload(event_payload),
                .out_valid(piece_valid), .out_ready(piece_ready), .out_data(piece_data),
                .out_last_lane(piece_last_lane), .out_first(piece_first)
            );
            assign rows_idle = is_empty && !has_next && !valid && !event_valid && !piece_valid;
        end else begin : without_rows
            wire [BEAT_BITS:0] payload = PAYLOAD_BITS != 0 ? {{BEAT_BITS+1-CARRIED_BITS{1'b0}}, carried} : 0;
            wire [31:0]        header  = {stamp, {ID_BITS{1'b0}}, distant};
            reg                 valid, begins;
            reg [BEAT_BITS-1:0] data;
            reg [LANE_BITS-1:0] last_lane;

            always @(posedge clk) begin
                {valid, begins} <= {push && !rst, first};
                data      <= distant ? {payload[BEAT_BITS-33:0], header} : {payload[BEAT_BITS-17:0], header[15:0]};
                last_lane <= LONE_LENGTH[LANE_BITS-1:0] + {{LANE_BITS-1{1'b0}}, distant};
            end
            assign {piece_valid, piece_first, piece_data, piece_last_lane} = {valid, begins, data, last_lane};
            assign {rows_full, rows_mostly_full, rows_half_full, taken} = 0;
            assign rows_idle = !valid;
            wire unused_without_rows = |{fired, crowded, held, piece_ready, payload};
        end
    endgenerate

    wire                 beat_valid, beat_ready, packer_idle;
    wire [BEAT_BITS-1:0] beat_data;

    generate
        if (BEAT_BITS == 8) begin : bytes
            assign {beat_valid, piece_ready, beat_data} = {piece_valid, beat_ready, piece_data};
            assign packer_idle = 1'b1;
            wire unused_in_bytes = |{piece_first, piece_last_lane, sealed};
        end else begin : wide
            // A packet's last beat is due once no row of it can still be on its way.
            reg [3:0] calm;
            always @(posedge clk) calm <= sealed && rows_idle && !rst ? {calm[2:0], 1'b1} : 4'd0;

            hwtrace_packer #(.BEAT_BITS(BEAT_BITS)) packer (
                .clk(clk), .rst(rst), .in_valid(piece_valid), .in_ready(piece_ready), .in_data(piece_data),
                .in_last_lane(piece_last_lane), .in_first(piece_first), .flush(calm[3]), .idle(packer_idle),
                .out_valid(beat_valid), .out_ready(beat_ready), .out_data(beat_data)
            );
        end

        if (BEATS_LOG2 != 0) begin : with_beats
            wire is_full, nearly_full, is_mostly_full, is_half_full, is_empty;

            hwtrace_fifo #(.WIDTH(BEAT_BITS), .DEPTH_LOG2(BEATS_LOG2), .SKIPS(SKIPS)) queue (
                .clk(clk), .rst(rst), .push(beat_valid && beat_ready), .in_data(beat_data),
                .full(is_full), .nearly_full(nearly_full), .mostly_full(is_mostly_full), .half_full(is_half_full),
                .empty(is_empty), .level(level),
                .out_valid(out_valid), .out_ready(out_ready), .out_data(out_data),
                .hold(hold), .skipped(skipped)
            );
            // Without rows nothing can wait, so room is kept for what is on its way.
            assign beat_ready = ROWS_LOG2 == 0 || !is_full;
            assign full       = ROWS_LOG2 == 0 ? nearly_full : rows_full || is_full;
            assign mostly_full = rows_mostly_full || (is_mostly_full && !hold);
            // A history keeps more than half, and makes room by itself.
            assign half_full  = rows_half_full || (is_half_full && !hold);
            assign empty      = rows_idle && packer_idle && is_empty && !out_valid;
        end else begin : without_beats
            wire unused_last;

            hwtrace_skid #(.WIDTH(BEAT_BITS)) stage (
                .clk(clk), .rst(rst),
                .in_valid(beat_valid), .in_ready(beat_ready), .in_data(beat_data), .in_last(1'b0),
                .out_valid(out_valid), .out_ready(out_ready), .out_data(out_data), .out_last(unused_last)
            );
            assign {full, mostly_full, half_full} = {rows_full, rows_mostly_full, rows_half_full};
            assign empty = rows_idle && packer_idle;
        end
    endgenerate
endmodule

`default_nettype wire
