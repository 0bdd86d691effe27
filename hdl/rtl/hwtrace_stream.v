// One CTF stream: takes events from all its sources in every cycle, and sends
// packets as 32-bit words, complete but for the trailer.
//
// It never makes a source wait. The events of one cycle form a row, which is
// kept or dropped whole, and every dropped event is counted in `events_discarded`.
//
//     fired, payloads -> fifo -> serializer -> packetizer -> out
//           |                                      ^
//           +-> gate -> tally -> marks ------------+

`default_nettype none

module hwtrace_stream #(
    // The trace's UUID, as it is written: the first byte is highest.
    parameter [127:0] UUID = 0,
    // The stream's id in the metadata.
    parameter [31:0] STREAM_ID = 0,
    // The parts of an event header: 5 and 27 for CTF's type 1, 16 and 32 for type 2.
    parameter ID_BITS = 5,
    parameter STAMP_BITS = 27,
    // How many sources there are; under 2048.
    parameter SOURCES = 1,
    // A source's event id is its index, modulo this; under 2^ID_BITS.
    parameter IDS = SOURCES,
    // Each source's payload width, as 16-bit numbers; source 0 is lowest.
    parameter [16*SOURCES-1:0] PAYLOAD_BITS = 32,
    // The sum of those widths, or any width if that is 0.
    parameter PAYLOADS_WIDTH = 32,
    // The buffer holds 2^ROWS_LOG2 rows; at least 6.
    parameter ROWS_LOG2 = 9,
    // The mark queue has 2^MARKS_LOG2 places; at least 3.
    parameter MARKS_LOG2 = 4,
    // A packet is full at this many words of events. It ends with at most 19 rows more
    // than it had just before it was full.
    parameter PACKET_WORDS = 256,
    // Whether it keeps a history for the trigger. A packet must then leave room for half
    // of the rows and 16 more.
    parameter HISTORY = 0,
    // For tests: the counts at reset.
    parameter [31:0] SEQUENCE_AT_RESET = 0,
    parameter [63:0] DISCARDED_AT_RESET = 0
) (
    input  wire                      clk,
    input  wire                      rst,

    // From hwtrace_timebase.
    input  wire [STAMP_BITS-1:0]     stamp,
    input  wire                      window_end,
    input  wire                      settle,
    input  wire [3:0]                step,
    input  wire                      started,
    input  wire [15:0]               time_slice,
    input  wire                      flush_tick,
    input  wire                      idle_tick,
    input  wire                      age_tick,

    // With hwtrace_trigger; heard only with HISTORY.
    input  wire                      armed,
    input  wire                      draining,
    output wire                      drained,

    // From the sources; source 0 is lowest.
    input  wire [SOURCES-1:0]        fired,
    input  wire [PAYLOADS_WIDTH-1:0] payloads,
    output wire                      accepting,  // what is fired now is kept
    output wire                      resumed,    // this is the first cycle after a gap

    output wire                      out_valid,
    input  wire                      out_ready,
    output wire [31:0]               out_data,
    output wire                      out_last
);
    generate
        if (IDS >= 1 << ID_BITS || SOURCES >= 2048 || ROWS_LOG2 < 6 || MARKS_LOG2 < 3) begin : bad_parameter
            SOURCES_or_ROWS_LOG2_or_MARKS_LOG2_is_out_of_range stop ();
        end
    endgenerate

    // A full packet stays open for less than two windows, and has 16 words around it.
    localparam HEADER_BITS = ID_BITS + STAMP_BITS;
    localparam ROW_WORDS_AT_MOST = (HEADER_BITS + 63) / 32 * SOURCES + (PAYLOADS_WIDTH - 1) / 32;
    localparam SIZE_BITS = $clog2(PACKET_WORDS + 32 * ROW_WORDS_AT_MOST + 17);

    wire        has_room, keep, close, gap_opens, empty, restart, packet_full;
    wire [3:0]  close_phase;
    wire        rows_full, rows_half_full, marks_empty, marks_half_full, marks_scarce;
    wire [31:0] content_size, packet_size;
    wire [15:0] discarded_slice, mark_slice;
    wire        mark_read, mark_retire;

    wire                      row_valid, row_ready;
    wire [SOURCES-1:0]        row_fired;
    wire [STAMP_BITS-1:0]     row_stamp;
    wire [PAYLOADS_WIDTH-1:0] row_payloads;

    wire                 hold, skip;
    wire [ROWS_LOG2-1:0] skip_rows;

    generate
        if (HISTORY != 0) begin : with_history
            hwtrace_history #(.ROWS_LOG2(ROWS_LOG2), .MARKS_LOG2(MARKS_LOG2)) history (
                .clk(clk), .rst(rst), .armed(armed), .keep(keep), .close(close),
                .hold(hold), .skip(skip), .skip_rows(skip_rows)
            );
        end else begin : without_history
            assign {hold, skip, skip_rows} = 0;
        end
    endgenerate

    // Only while the trigger is fired do the ticks close the packets of a history.
    wire               muted   = HISTORY != 0 && draining;
    wire               ticking = HISTORY == 0 || !(armed || draining);
    wire [SOURCES-1:0] heard   = fired & {SOURCES{!muted}};

    assign accepting = has_room && !muted;
    assign drained   = has_room && marks_empty && !row_valid;

    hwtrace_gate gate (
        .clk(clk), .rst(rst),
        .phase(stamp[3:0]), .window_end(window_end), .settle(settle), .started(started),
        .flush_tick(muted || (ticking && flush_tick)), .idle_tick(ticking && idle_tick),
        .age_tick(age_tick),
        .rows_full(rows_full), .rows_half_full(rows_half_full), .marks_empty(marks_empty),
        .marks_half_full(marks_half_full), .marks_scarce(marks_scarce), .packet_full(packet_full),
        .offered(|heard), .keep(keep), .accepting(has_room), .resumed(resumed),
        .close(close), .gap_opens(gap_opens), .empty(empty), .restart(restart),
        .close_phase(close_phase)
    );

    hwtrace_tally #(
        .SOURCES(SOURCES), .PAYLOAD_BITS(PAYLOAD_BITS), .HEADER_BITS(HEADER_BITS),
        .PACKET_WORDS(PACKET_WORDS), .SIZE_BITS(SIZE_BITS), .DISCARDED_AT_RESET(DISCARDED_AT_RESET)
    ) tally (
        .clk(clk), .rst(rst), .settle(settle), .started(started), .slice_index(step[1:0]),
        .fired(heard), .keep(keep), .close(close), .gap_opens(gap_opens), .empty(empty),
        .packet_full(packet_full), .content_size(content_size), .packet_size(packet_size),
        .discarded_slice(discarded_slice)
    );

    hwtrace_marks #(.DEPTH_LOG2(MARKS_LOG2)) marks (
        .clk(clk), .rst(rst), .settle(settle), .step(step), .time_slice(time_slice),
        .close(close), .restart(restart), .close_phase(close_phase),
        .content_size(content_size), .packet_size(packet_size), .discarded_slice(discarded_slice),
        .empty(marks_empty), .half_full(marks_half_full), .scarce(marks_scarce),
        .read(mark_read), .slice(mark_slice), .retire(mark_retire), .skip(skip)
    );

    hwtrace_fifo #(
        .WIDTH(SOURCES + PAYLOADS_WIDTH + STAMP_BITS), .DEPTH_LOG2(ROWS_LOG2), .SKIPS(HISTORY)
    ) buffer (
        .clk(clk), .rst(rst),
        .push(keep), .in_data({fired, payloads, stamp}),
        .full(rows_full), .half_full(rows_half_full),
        .out_valid(row_valid), .out_ready(row_ready),
        .out_data({row_fired, row_payloads, row_stamp}), .hold(hold), .skip_rows(skip_rows)
    );

    wire        events_valid, events_ready;
    wire [31:0] events_data;

    hwtrace_serializer #(
        .ID_BITS(ID_BITS), .STAMP_BITS(STAMP_BITS), .IDS(IDS),
        .SOURCES(SOURCES), .PAYLOAD_BITS(PAYLOAD_BITS), .PAYLOADS_WIDTH(PAYLOADS_WIDTH)
    ) serializer (
        .clk(clk), .rst(rst), .in_valid(row_valid), .in_ready(row_ready),
        // A lone source fired in every row, so synthesis need not store that.
        .in_fired(SOURCES == 1 ? {SOURCES{1'b1}} : row_fired),
        .in_stamp(row_stamp), .in_payloads(row_payloads),
        .out_valid(events_valid), .out_ready(events_ready), .out_data(events_data)
    );

    hwtrace_packetizer #(
        .SIZE_BITS(SIZE_BITS), .UUID(UUID), .STREAM_ID(STREAM_ID),
        .SEQUENCE_AT_RESET(SEQUENCE_AT_RESET)
    ) packetizer (
        .clk(clk), .rst(rst),
        .marks_empty(marks_empty || hold), .mark_read(mark_read), .mark_slice(mark_slice),
        .mark_retire(mark_retire),
        .events_valid(events_valid), .events_ready(events_ready), .events_data(events_data),
        .out_valid(out_valid), .out_ready(out_ready), .out_data(out_data), .out_last(out_last)
    );
endmodule

`default_nettype wire
