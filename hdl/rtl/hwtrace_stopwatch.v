// Times spans: keeps each begin's cycle and fields in a slot, and shows them with its duration as it
// ends. It also finds those that have been open for too long. A result comes six cycles after its cause.
//
// Every span that is over gives one result, unless it was cancelled. It is not `measured` if it had no
// slot, if it outlasted its count of cycles, if it was given up, or if its pairing is in doubt.
//
// `rst` only silences it. A bus goes on through the emitter's reset, and so must the pairing.

`default_nettype none

module hwtrace_stopwatch #(
    // So many open spans have a slot.
    parameter IN_FLIGHT = 4,
    // The width of a duration, 16 to 32. Those of up to 2^(BITS-1) cycles are measured.
    parameter BITS = 24,
    // The width of the count of open spans. Once its highest bit is set, it `is_swamped` until a flush:
    // no span is measured, every end is taken for one, and `open` may be too low.
    parameter OPEN_BITS = 10,
    // A span is shown `in_full` from this duration on, and is `overdue` from that. SLOW <= TIMEOUT.
    parameter [31:0] SLOW = 100,
    parameter [31:0] TIMEOUT = 1000,
    // The widths of the tags and the fields; at least 1. Without TAGGED, the tags must be tied low.
    parameter TAG_BITS = 4,
    parameter BEGIN_BITS = 32,
    parameter END_BITS = 1,
    parameter TAGGED = 1,
    // Whether an end closes the newest span of its tag, and whether `cancels` is heard.
    parameter NESTED = 0,
    parameter CANCELS = 0,
    // Whether a span can end in the cycle of its begin.
    parameter INSTANT = 1,
    // Whether it ends with the last of several beats.
    parameter BURSTS = 0,
    // Whether it watches a bus. A stray end then casts doubt. It may have been a span's only end,
    // so two timeouts end that doubt with a flush.
    parameter STRICT = 0
) (
    input  wire                  clk,
    input  wire                  rst,
    input  wire [BITS-1:0]       now,

    input  wire                  begins,
    input  wire [TAG_BITS-1:0]   begin_tag,
    input  wire [BEGIN_BITS-1:0] begin_fields,
    input  wire [7:0]            length,      // its beats, less one
    input  wire                  waits,       // the newest span cannot end yet,
    input  wire                  retracts,    // and now it is given up
    input  wire                  offered,     // an end or a beat is offered,
    input  wire                  ends,        // and now it is taken
    input  wire [TAG_BITS-1:0]   end_tag,
    input  wire [END_BITS-1:0]   end_fields,
    input  wire [1:0]            response,    // all but 0 are shown in full
    input  wire                  last,
    input  wire                  cancels,
    input  wire [TAG_BITS-1:0]   cancel_tag,
    input  wire                  doubt,       // none is measured from now until none is open
    input  wire                  flush,       // all are given up

    // These come sooner.
    output wire                  stray,
    output wire                  wrong_last,
    output wire [OPEN_BITS-1:0]  open,
    output reg                   is_swamped = 1'b0,

    output reg                   over = 1'b0,
    output reg                   measured = 1'b0,
    output reg                   in_full = 1'b0,
    output reg  [BITS-1:0]       duration,
    output reg  [BEGIN_BITS-1:0] its_begin_fields,
    output wire [END_BITS-1:0]   its_end_fields,
    output wire [1:0]            its_response,  // the bits of all its beats' responses

    // A span is overdue again and again, until that is `reported`.
    output reg                   overdue = 1'b0,
    output reg  [BITS-1:0]       waited,        // all ones once it has outlasted the count
    output reg  [BEGIN_BITS-1:0] overdue_fields,
    output wire                  overdue_waits,
    input  wire                  reported,
    // Whether a reported span is open, and none has gone without being shown in full. If one has,
    // those that are left are reported again after the next `summary`.
    output wire                  is_stuck,
    input  wire                  summary,
    output reg                   gives_up = 1'b0
);
    // A slot rests for two cycles, until its last span has been read.
    localparam SLOTS    = IN_FLIGHT + 2 + CANCELS;
    localparam IN_ORDER = TAGGED == 0 && NESTED == 0 && CANCELS == 0 && BURSTS == 0;
    localparam READERS  = IN_ORDER ? 1 : 2, SLOT_BITS = $clog2(SLOTS);

    // Names end in the cycle to which they belong, where the inputs' is 0. The outputs' is 6.
    // The memory has one reader for ends and one for the watch, which in a queue are the same.
    wire                         placed_2, closed_2, found_2, ambiguous_2, stray_2, wrong_last_2;
    wire                         doubt_2, flush_2, retracts_2, finishes_2;
    wire [SLOT_BITS-1:0]         write_at_2;
    wire [READERS*SLOT_BITS-1:0] read_at_2;
    wire [1:0]                   response_3, earlier_responses_3;
    wire                         end_expired_3, watched_3, waits_3, expired_3;
    wire                         has_reported, reported_ends_3, reported_goes_3;
    reg                          too_old = 1'b0, has_vanished = 1'b0, is_full = 1'b0, flush_1 = 1'b0;
    reg  [2:0]                   was_reset = 3'd0;

    wire flushes     = flush || gives_up || (STRICT == 0 && rst);
    wire enters      = begins && !flushes && !is_full;
    wire is_silent   = rst || |was_reset;
    wire starts_over = is_silent || (summary && has_vanished);

    generate
        if (IN_ORDER) begin : in_order
            hwtrace_slot_queue #(.IN_FLIGHT(IN_FLIGHT), .SLOTS(SLOTS), .OPEN_BITS(OPEN_BITS)) slots (
                .clk(clk), .begins(enters), .waits(waits), .retracts(retracts),
                .offered(offered), .ends(ends && !flushes), .flush(flushes),
                .placed_2(placed_2), .begin_slot_2(write_at_2), .oldest_slot_2(read_at_2),
                .closed_2(closed_2), .found_2(found_2), .stray_2(stray_2), .open_3(open),
                .watched_3(watched_3), .waits_3(waits_3), .too_old_6(too_old), .reported_6(reported),
                .starts_over(starts_over), .has_reported(has_reported),
                .reported_ends_3(reported_ends_3), .reported_goes_3(reported_goes_3)
            );
            assign {wrong_last_2, ambiguous_2, earlier_responses_3, end_expired_3, expired_3} = 6'd0;
            wire unused_in_order = |{begin_tag, length, end_tag, cancels, cancel_tag};
        end else begin : by_tag
            wire [SLOTS-1:0] held_2, begin_slot_2, end_slot_2, waiting_2;
            wire [1:0]       responses_3;
            reg              half_now = 1'b0, ages = 1'b0;

            always @(posedge clk) {half_now, ages} <= {now[BITS-2], now[BITS-2] != half_now};

            hwtrace_slot_table #(
                .IN_FLIGHT(IN_FLIGHT), .SLOTS(SLOTS), .OPEN_BITS(OPEN_BITS), .TAG_BITS(TAG_BITS),
                .TAGGED(TAGGED), .NESTED(NESTED), .CANCELS(CANCELS), .INSTANT(INSTANT), .BURSTS(BURSTS)
            ) slots (
                .clk(clk), .begins(enters), .begin_tag(begin_tag), .length(length),
                .waits(waits), .retracts(retracts), .offered(offered), .ends(ends && !flushes),
                .end_tag(end_tag), .last(last), .cancels(cancels), .cancel_tag(cancel_tag), .flush(flushes),
                .held(held_2), .placed(placed_2), .begin_slot(begin_slot_2), .end_slot(end_slot_2), .waiting(waiting_2),
                .closed(closed_2), .found(found_2), .stray(stray_2), .wrong_last(wrong_last_2),
                .ambiguous(ambiguous_2), .open(open)
            );
            hwtrace_slot_watch #(.SLOTS(SLOTS)) watch (
                .clk(clk), .ages(ages), .held_2(held_2), .end_slot_2(end_slot_2), .waiting_2(waiting_2),
                .response_3(response_3), .end_expired_3(end_expired_3), .earlier_responses_3(responses_3),
                .watched_slot_2(read_at_2[SLOT_BITS +: SLOT_BITS]), .watched_3(watched_3), .waits_3(waits_3),
                .expired_3(expired_3), .reported_6(reported), .starts_over(starts_over), .has_reported(has_reported),
                .reported_ends_3(reported_ends_3), .reported_goes_3(reported_goes_3)
            );
            hwtrace_position #(.BITS(SLOTS)) begun_slot (.one_hot(begin_slot_2), .position(write_at_2));
            hwtrace_position #(.BITS(SLOTS)) ended_slot (.one_hot(end_slot_2), .position(read_at_2[SLOT_BITS-1:0]));
            assign earlier_responses_3 = BURSTS != 0 ? responses_3 : 2'd0;
            wire unused_by_tag = too_old;
        end
    endgenerate

    hwtrace_delay #(.BITS(4), .CYCLES(2)) to_2 (
        .clk(clk), .in({doubt, flushes, retracts, ends && !flushes && (last || BURSTS == 0)}),
        .out({doubt_2, flush_2, retracts_2, finishes_2})
    );
    hwtrace_delay #(.BITS(2), .CYCLES(3)) to_3 (.clk(clk), .in(response), .out(response_3));

    // Doubt, and the spans that were given up. Those take the cycles in which none ends.
    reg                 is_doubtful = 1'b0, closed_3 = 1'b0, found_3 = 1'b0, drained = 1'b0;
    reg                 has_strayed = 1'b0, has_hung = 1'b0, has_gone_on = 1'b0;
    reg [OPEN_BITS-1:0] given_up = 0, more_given_up = 0;

    assign {stray, wrong_last} = {stray_2, wrong_last_2} & {2{!is_swamped}};

    wire drains = !closed_3 && !drained && given_up != 0;

    always @(posedge clk) begin
        was_reset     <= {was_reset[1:0], rst};
        flush_1       <= flushes;
        is_full       <= open[OPEN_BITS-1] && !flushes && !flush_1 && !flush_2;
        is_swamped    <= !flush_2 && (is_swamped || open[OPEN_BITS-1]);
        is_doubtful   <= doubt_2 || (STRICT != 0 && stray_2) || wrong_last_2 || ambiguous_2 || is_swamped
                      || (is_doubtful && open != 0);
        // One that hangs may yet be answered, and that answer would close the next. So it is given up
        // only if an answer has come since, and another has hung in its place.
        has_strayed   <= !is_swamped && !gives_up && (stray_2 || (has_strayed && is_doubtful));
        has_hung      <= has_strayed && !gives_up && (has_hung || reported);
        has_gone_on   <= has_hung && !gives_up && (has_gone_on || reported_ends_3);
        gives_up      <= STRICT != 0 && has_gone_on && overdue && !gives_up;
        drained       <= drains;
        more_given_up <= flush_2 ? open : {{OPEN_BITS-1{1'b0}}, retracts_2};
        given_up      <= is_silent ? 0 : given_up + more_given_up - {{OPEN_BITS-1{1'b0}}, drained};
        {closed_3, found_3} <= {is_swamped ? finishes_2 : closed_2, found_2};
    end

    (* no_rw_check *) reg [BEGIN_BITS+BITS-1:0] begun [0:SLOTS-1];

    wire [BEGIN_BITS-1:0]         begin_fields_2;
    wire [BITS-1:0]               two_ago;
    wire [READERS*BITS-1:0]       elapsed_5;
    wire [READERS*BEGIN_BITS-1:0] fields_5;

    hwtrace_delay #(.BITS(BEGIN_BITS), .CYCLES(2)) fields_to_2 (.clk(clk), .in(begin_fields), .out(begin_fields_2));
    hwtrace_delay #(.BITS(BITS), .CYCLES(2)) now_to_4 (.clk(clk), .in(now), .out(two_ago));

    // The cycle is stored inverted, so that an adder subtracts it.
    always @(posedge clk) if (placed_2) begun[write_at_2] <= {begin_fields_2, ~now};

    genvar r;
    generate
        for (r = 0; r < READERS; r = r + 1) begin : reader
            reg [SLOT_BITS-1:0]       at_3 = 0;
            reg [BEGIN_BITS+BITS-1:0] entry_4;
            reg [BEGIN_BITS-1:0]      fields;
            reg [BITS-1:0]            elapsed;

            always @(posedge clk) begin
                {at_3, entry_4}   <= {read_at_2[SLOT_BITS*r +: SLOT_BITS], begun[at_3]};
                {fields, elapsed} <= {entry_4[BITS +: BEGIN_BITS], two_ago + entry_4[BITS-1:0] + 1'b1};
            end
            assign {fields_5[BEGIN_BITS*r +: BEGIN_BITS], elapsed_5[BITS*r +: BITS]} = {fields, elapsed};
        end
    endgenerate

    // The results.
    wire       measured_3 = found_3 && !is_doubtful && !end_expired_3;
    wire [1:0] response_5;
    wire       is_slow_5;
    reg  [5:4] over_at = 2'd0, measured_at = 2'd0;

    hwtrace_delay #(.BITS(2), .CYCLES(2)) response_to_5 (.clk(clk), .in(response_3 | earlier_responses_3), .out(response_5));
    hwtrace_delay #(.BITS(2), .CYCLES(1)) response_to_6 (.clk(clk), .in(response_5), .out(its_response));
    hwtrace_delay #(.BITS(END_BITS), .CYCLES(6)) fields_to_6 (.clk(clk), .in(end_fields), .out(its_end_fields));
    hwtrace_at_least #(.BITS(BITS), .LEAST(SLOW)) slow (.number(elapsed_5[BITS-1:0]), .holds(is_slow_5));

    always @(posedge clk) begin
        {over, over_at}         <= is_silent ? 3'd0 : {over_at, closed_3 || drains};
        {measured, measured_at} <= is_silent ? 3'd0 : {measured_at, measured_3};
        in_full <= !rst && measured_at[5] && (is_slow_5 || response_5 != 0);
        {duration, its_begin_fields} <= {elapsed_5[BITS-1:0], fields_5[BEGIN_BITS-1:0]};
    end

    // The watch.
    reg  [5:4]      watched_at = 2'd0, expired_at = 2'd0, was_reported = 2'd0;
    reg  [4:0]      was_stuck = 5'd0;
    wire [BITS-1:0] waited_5 = elapsed_5[BITS*(READERS-1) +: BITS];
    wire            is_late_5;

    hwtrace_at_least #(.BITS(BITS), .LEAST(TIMEOUT)) late (.number(waited_5), .holds(is_late_5));
    hwtrace_delay #(.BITS(1), .CYCLES(3)) waits_to_6 (.clk(clk), .in(waits_3), .out(overdue_waits));

    assign is_stuck = |was_stuck && !has_vanished;

    always @(posedge clk) begin
        {watched_at, expired_at} <= {watched_at[4], watched_3, expired_at[4], expired_3};
        // A span may be looked at again before its report has marked it.
        was_reported   <= {was_reported[4], IN_ORDER && has_reported} | {2{reported}};
        overdue        <= !is_silent && !reported && watched_at[5] && !was_reported[5] && (is_late_5 || expired_at[5]);
        too_old        <= watched_at[5] && &waited_5[BITS-1 -: 2];
        waited         <= expired_at[5] ? {BITS{1'b1}} : waited_5;
        overdue_fields <= fields_5[BEGIN_BITS*(READERS-1) +: BEGIN_BITS];
        // It stays high until the span's end has been shown.
        was_stuck      <= {was_stuck[3:0] & {4{!starts_over}}, reported || (has_reported && !starts_over)};
        has_vanished   <= !starts_over && (has_vanished || reported_goes_3 || (reported_ends_3 && !measured_3));
    end
endmodule

`default_nettype wire
