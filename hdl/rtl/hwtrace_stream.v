// One CTF stream: takes events from its sources, and keeps them and the marks of its closed
// packets until hwtrace_packetizer sends them.
//
// It never makes a source wait. The events of one cycle form a row, and every event that is
// dropped is counted in `events_discarded`.
//
//     fired, payloads -> [holding] -> store -> events
//           |
//           +-> gate -> tally -> marks ------> mark_slice

`default_nettype none

module hwtrace_stream #(
    // The width of an event's id; 4 to 8.
    parameter ID_BITS = 4,
    // Bits in a beat: 8, 32, 64 or 128.
    parameter BEAT_BITS = 8,
    // The bytes of a packet before its events.
    parameter ENVELOPE_BYTES = 54,
    // How many sources there are; at most 256.
    parameter SOURCES = 1,
    // A source's event id is its index, modulo this.
    parameter IDS = SOURCES,
    // Each source's payload width, as 16-bit numbers; source 0 is lowest.
    parameter [16*SOURCES-1:0] PAYLOAD_BITS = 32,
    // The sum of those widths and the greatest of them, or 1 if that is 0.
    parameter PAYLOADS_WIDTH = 32,
    parameter WIDEST_BITS = 32,
    // The width of `lost`.
    parameter LOST_BITS = 1,
    // With 0, a row holds every source. The others are hwtrace_holding's.
    parameter SLOTS = 0,
    parameter SLOT_BITS = 1,
    parameter [SOURCES-1:0] RIDERS = 0,
    parameter [SOURCES-1:0] ZEROED = 0,
    // These three are hwtrace_store's.
    parameter STAGED = 0,
    parameter ROWS_LOG2 = 9,
    parameter BEATS_LOG2 = 0,
    // The mark queue has 2^MARKS_LOG2 places; at least 3.
    parameter MARKS_LOG2 = 4,
    // A packet is full at this many bytes of events or, without a queue of beats, this many rows.
    // It ends with at most 21 rows more than it had just before it was full.
    parameter FULL_BYTES = 1024,
    parameter FULL_ROWS = 128,
    // The width of a packet's length in bytes; 7 to 28.
    parameter SIZE_BITS = 11,
    // Whether it keeps a history for the trigger. A packet must then leave room for half
    // of the store and 16 rows or beats more.
    parameter HISTORY = 0,
    // For tests: the count at reset.
    parameter [63:0] DISCARDED_AT_RESET = 0
) (
    input  wire                      clk,
    input  wire                      rst,

    // From hwtrace_timebase.
    input  wire [30-ID_BITS:0]       stamp,
    input  wire                      window_end,
    input  wire                      settle,
    input  wire [3:0]                step,
    input  wire                      started,
    input  wire [15:0]               time_slice,
    input  wire                      flush_tick,
    input  wire                      idle_tick,
    input  wire                      near_tick,
    input  wire                      age_tick,

    // With hwtrace_trigger; heard only with HISTORY.
    input  wire                      armed,
    input  wire                      draining,
    output wire                      drained,

    // From the sources; source 0 is lowest.
    input  wire [SOURCES-1:0]        fired,
    input  wire [PAYLOADS_WIDTH-1:0] payloads,
    input  wire [LOST_BITS-1:0]      lost,       // events that did not get this far
    output wire [SOURCES-1:0]        accepting,  // what is fired now is kept
    output reg                       roomy,      // so is what is fired soon, and a quarter of the room is free
    output wire                      resumed,    // this is the first cycle after a loss

    // With hwtrace_packetizer.
    output wire                      has_mark,
    input  wire                      mark_read,
    input  wire [3:0]                mark_index,
    output wire [15:0]               mark_slice,
    input  wire                      mark_retire,
    output wire                      events_valid,
    input  wire                      events_ready,
    output wire [BEAT_BITS-1:0]      events_data
);
    generate
        if (IDS > 1 << ID_BITS || SOURCES > 256 || MARKS_LOG2 < 3) begin : bad_parameter
            IDS_or_SOURCES_or_MARKS_LOG2_is_out_of_range stop ();
        end
    endgenerate

    localparam CARRIED_BITS = SLOTS == 0 ? PAYLOADS_WIDTH : SLOTS * SLOT_BITS;
    localparam DEPTH_LOG2   = BEATS_LOG2 != 0 ? BEATS_LOG2 : ROWS_LOG2;

    wire       has_room, keep, distant, close, gap_opens, empty, restart;
    wire [3:0] close_phase;
    wire       store_full, store_half_full, store_empty, marks_empty, marks_half_full, marks_scarce;
    wire       store_mostly_full, bytes_full, hold, skip;

    // Only while the trigger is fired do the ticks close the packets of a history.
    wire               muted   = HISTORY != 0 && draining;
    wire               ticking = HISTORY == 0 || !(armed || draining);
    wire [SOURCES-1:0] heard   = fired & {SOURCES{!muted}};

    wire [SOURCES-1:0]        admitted, waiting, taken;
    wire                      any_admitted, crowded;
    wire [CARRIED_BITS-1:0]   carried;
    wire [PAYLOADS_WIDTH-1:0] held;

    generate
        if (SLOTS != 0) begin : in_turn
            hwtrace_holding #(
                .SOURCES(SOURCES), .PAYLOAD_BITS(PAYLOAD_BITS), .PAYLOADS_WIDTH(PAYLOADS_WIDTH),
                .SLOTS(SLOTS), .SLOT_BITS(SLOT_BITS), .RIDERS(RIDERS), .ZEROED(ZEROED)
            ) holding (
                .clk(clk), .rst(rst), .fired(heard), .payloads(payloads), .has_room(has_room),
                .admitted(admitted), .any_admitted(any_admitted), .crowded(crowded), .slots(carried),
                .waiting(waiting), .held(held), .taken(taken)
            );
        end else begin : at_once
            assign {admitted, any_admitted, carried} = {heard, |heard, payloads};
            assign {crowded, waiting, held} = 0;
            wire unused_taken = |taken;
        end
    endgenerate

    assign accepting = ~waiting & {SOURCES{has_room && !muted}};
    assign drained   = has_room && marks_empty && store_empty;
    assign has_mark  = !marks_empty && !hold;

    always @(posedge clk) roomy <= !store_mostly_full && (!marks_half_full || hold);

    // Without a queue of beats, the store counts rows, and so must a packet.
    reg                   kept;
    reg  [DEPTH_LOG2-1:0] open_rows;
    wire [DEPTH_LOG2-1:0] open_rows_next = open_rows + {{DEPTH_LOG2-1{1'b0}}, kept};
    wire                  rows_full;

    hwtrace_at_least #(.BITS(DEPTH_LOG2), .LEAST(FULL_ROWS)) enough_rows (.number(open_rows), .holds(rows_full));

    always @(posedge clk) begin
        kept      <= keep && !rst;
        open_rows <= close || rst ? 0 : open_rows_next;
    end

    wire spoiled;

    hwtrace_gate gate (
        .clk(clk), .rst(rst),
        .phase(stamp[3:0]), .window_end(window_end), .settle(settle), .started(started),
        .flush_tick(muted || (ticking && flush_tick)), .idle_tick(ticking && idle_tick),
        .near_tick(near_tick), .age_tick(age_tick),
        .store_full(store_full), .store_half_full(store_half_full), .marks_empty(marks_empty),
        .marks_half_full(marks_half_full), .marks_scarce(marks_scarce),
        .packet_full(bytes_full || (BEATS_LOG2 == 0 && rows_full)),
        .offered(|heard), .admitted(any_admitted), .spoiled(spoiled),
        .keep(keep), .distant(distant), .accepting(has_room), .resumed(resumed),
        .close(close), .gap_opens(gap_opens), .empty(empty), .restart(restart),
        .close_phase(close_phase)
    );

    wire [31:0] content_size, packet_size, closed_beats;
    wire [15:0] discarded_slice;
    wire        measured;

    hwtrace_tally #(
        .SOURCES(SOURCES), .PAYLOAD_BITS(PAYLOAD_BITS), .LOST_BITS(LOST_BITS),
        .COLLIDES(SLOTS != 0 || LOST_BITS > 1), .BEAT_BITS(BEAT_BITS), .ENVELOPE_BYTES(ENVELOPE_BYTES),
        .FULL_BYTES(FULL_BYTES), .SIZE_BITS(SIZE_BITS), .DISCARDED_AT_RESET(DISCARDED_AT_RESET)
    ) tally (
        .clk(clk), .rst(rst), .settle(settle), .started(started), .slice_index(step[1:0]),
        .fired(heard), .admitted(admitted), .lost(lost & {LOST_BITS{!muted}}),
        .accepting(has_room), .distant(distant), .close(close), .gap_opens(gap_opens),
        .packet_full(bytes_full), .spoiled(spoiled), .measured(measured), .beats(closed_beats),
        .content_size(content_size), .packet_size(packet_size), .discarded_slice(discarded_slice)
    );

    hwtrace_marks #(.DEPTH_LOG2(MARKS_LOG2)) marks (
        .clk(clk), .rst(rst), .settle(settle), .step(step), .time_slice(time_slice),
        .close(close), .restart(restart), .close_phase(close_phase),
        .content_size(content_size), .packet_size(packet_size), .discarded_slice(discarded_slice),
        .empty(marks_empty), .half_full(marks_half_full), .scarce(marks_scarce),
        .read(mark_read), .index(mark_index), .slice(mark_slice), .retire(mark_retire || skip)
    );

    wire [DEPTH_LOG2:0]   level;
    wire [DEPTH_LOG2-1:0] skipped;

    hwtrace_store #(
        .ID_BITS(ID_BITS), .BEAT_BITS(BEAT_BITS), .SOURCES(SOURCES), .IDS(IDS),
        .PAYLOAD_BITS(PAYLOAD_BITS), .PAYLOADS_WIDTH(PAYLOADS_WIDTH), .WIDEST_BITS(WIDEST_BITS),
        .SLOTS(SLOTS), .SLOT_BITS(SLOT_BITS), .RIDERS(RIDERS),
        .ROWS_LOG2(ROWS_LOG2), .BEATS_LOG2(BEATS_LOG2), .SKIPS(HISTORY), .STAGED(STAGED)
    ) store (
        .clk(clk), .rst(rst),
        .push(keep), .fired(admitted), .stamp(stamp), .distant(distant), .first(close || empty),
        .crowded(crowded), .carried(carried), .held(held), .taken(taken), .sealed(empty),
        .full(store_full), .mostly_full(store_mostly_full), .half_full(store_half_full), .empty(store_empty),
        .level(level), .hold(hold), .skipped(skipped),
        .out_valid(events_valid), .out_ready(events_ready), .out_data(events_data)
    );

    generate
        if (HISTORY != 0) begin : with_history
            hwtrace_history #(.DEPTH_LOG2(DEPTH_LOG2), .MARKS_LOG2(MARKS_LOG2)) history (
                .clk(clk), .rst(rst), .armed(armed), .level(level),
                .close(BEATS_LOG2 != 0 ? measured : close),
                .length(BEATS_LOG2 != 0 ? closed_beats[DEPTH_LOG2-1:0] : open_rows_next),
                .hold(hold), .skip(skip), .skipped(skipped)
            );
        end else begin : without_history
            assign {hold, skip, skipped} = 0;
        end
    endgenerate
    wire unused_without_history = |{level, measured, closed_beats};
endmodule

`default_nettype wire
