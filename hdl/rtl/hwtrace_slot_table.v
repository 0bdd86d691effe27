// Gives open spans their slots, where an end closes the oldest or the newest of its tag. The inputs
// are hwtrace_stopwatch's, and the outputs follow two cycles later.
//
// The tags of spans that found no slot are not known. While any of those is open, no later span gets
// a slot either, so those in the table are always the older ones.

`default_nettype none

module hwtrace_slot_table #(
    // These are hwtrace_stopwatch's.
    parameter IN_FLIGHT = 4,
    parameter SLOTS = IN_FLIGHT + 3,
    parameter OPEN_BITS = 10,
    parameter TAG_BITS = 4,
    parameter TAGGED = 1,
    parameter NESTED = 0,
    parameter CANCELS = 1,
    parameter INSTANT = 1,
    parameter BURSTS = 1
) (
    input  wire                 clk,
    input  wire                 begins,
    input  wire [TAG_BITS-1:0]  begin_tag,
    input  wire [7:0]           length,
    input  wire                 waits,
    input  wire                 retracts,
    input  wire                 offered,
    input  wire                 ends,
    input  wire [TAG_BITS-1:0]  end_tag,
    input  wire                 last,
    input  wire                 cancels,
    input  wire [TAG_BITS-1:0]  cancel_tag,
    input  wire                 flush,

    // Slots are one-hot, or none.
    output reg  [SLOTS-1:0]     held = 0,
    output wire                 placed,
    output reg  [SLOTS-1:0]     begin_slot = 0,
    output reg  [SLOTS-1:0]     end_slot = 0,  // of any beat
    output reg  [SLOTS-1:0]     waiting = 0,
    output wire                 closed,        // a span has ended,
    output wire                 found,         // and it had a slot
    output wire                 stray,
    output wire                 wrong_last,
    output wire                 ambiguous,     // a span without a slot may have been meant
    output reg  [OPEN_BITS-1:0] open = 0       // one cycle later still
);
    localparam        BITS = $clog2(SLOTS + 1) + 1;
    localparam [31:0] FULL = IN_FLIGHT;

    reg                is_begin = 1'b0, is_waiting = 1'b0, is_retract = 1'b0, is_offer = 1'b0;
    reg                is_end = 1'b0, is_last = 1'b0, is_cancel = 1'b0, is_flush = 1'b0;
    reg                end_is_new = 1'b0, cancel_is_new = 1'b0;
    reg [TAG_BITS-1:0] new_tag = 0;
    reg [7:0]          new_length;

    always @(posedge clk) begin
        {is_begin, is_waiting, is_retract, is_offer} <= {begins, waits, retracts, offered};
        {is_end, is_last, is_cancel, is_flush}       <= {ends, last || BURSTS == 0, cancels && CANCELS != 0, flush};
        {new_tag, new_length}                        <= {begin_tag, length};
        end_is_new    <= INSTANT != 0 && !waits && end_tag == begin_tag;
        cancel_is_new <= INSTANT != 0 && cancel_tag == begin_tag;
    end

    // The slots.
    reg  [SLOTS-1:0]       next = 1, newest = 0;
    reg                    has_next = 1'b1;
    wire [SLOTS-1:0]       has_end_tag, has_cancel_tag, is_final, end_choice, cancel_choice, first_free;
    wire [SLOTS*SLOTS-1:0] ahead;  // row i has the slots that an end takes before it takes i

    // What the second cycle has yet to count.
    reg                 was_begin = 1'b0, was_placed = 1'b0, was_offer = 1'b0, was_end = 1'b0, was_last = 1'b0;
    reg                 was_cancel = 1'b0, was_retract = 1'b0, was_flush = 1'b0;
    reg                 had_offer = 1'b0, had_cancel = 1'b0, had_retract = 1'b0;
    reg [SLOTS-1:0]     final_slot = 0;
    reg [BITS-1:0]      tracked = 0;
    reg [OPEN_BITS-1:0] untracked = 0;
    reg                 has_untracked = 1'b0;
    wire                keeps_untracked, is_full;
    wire [OPEN_BITS-1:0] untracked_next;

    hwtrace_at_least #(.BITS(BITS), .LEAST(FULL)) limit (.number(tracked), .holds(is_full));

    wire makes_room = is_end || is_cancel || is_retract || was_end || was_cancel || was_retract || was_flush;
    wire is_blocked = !was_flush && (has_untracked || (was_begin && !was_placed));
    wire places     = is_begin && has_next && !is_blocked && (!is_full || makes_room);
    // Without tags, a nested end closes a span that has no slot, if there is one; and so does a cancel.
    wire end_is_outside    = NESTED != 0 && TAGGED == 0 && keeps_untracked;
    wire cancel_is_outside = end_is_outside && (!is_end || untracked_next[OPEN_BITS-1:1] != 0);

    wire [SLOTS-1:0] taken        = next & {SLOTS{places}};
    wire [SLOTS-1:0] unready      = newest & {SLOTS{is_waiting && (!is_begin || is_retract)}};
    wire [SLOTS-1:0] for_end      = held & ~unready & {SLOTS{!end_is_outside}} & has_end_tag;
    // The newest is ahead of none, so whether it is ready stays out of the others' choice.
    wire [SLOTS-1:0] rivals       = NESTED != 0 ? for_end : held & has_end_tag;
    wire [SLOTS-1:0] stepped      = (end_choice | taken & {SLOTS{end_is_new && for_end == 0}}) & {SLOTS{is_end}};
    wire [SLOTS-1:0] ended        = stepped & (is_final | {SLOTS{is_last}});
    wire [SLOTS-1:0] for_cancel   = held & {SLOTS{!cancel_is_outside}} & has_cancel_tag & ~ended;
    wire [SLOTS-1:0] cancelled    = (cancel_choice | taken & ~ended & {SLOTS{cancel_is_new && for_cancel == 0}})
                                  & {SLOTS{is_cancel}};
    wire [SLOTS-1:0] taken_back   = newest & {SLOTS{is_retract}};
    wire [SLOTS-1:0] free         = ~held & ~next;

    genvar i, j;
    generate
        for (i = 0; i < SLOTS; i = i + 1) begin : slot
            // A free slot follows the inputs, and so has them when it is taken.
            reg [TAG_BITS-1:0] tag = 0;
            reg                is_for_end = 1'b0, is_for_cancel = 1'b0, is_at_last = 1'b0;
            reg [7:0]          beats_left;

            wire if_stepped = held[i] ? beats_left == (end_slot[i] ? 8'd2 : 8'd1) : new_length == 0;
            wire if_not     = held[i] ? is_at_last : new_length == 0;

            always @(posedge clk) begin
                if (!held[i]) tag <= new_tag;
                is_for_end    <= held[i] ? tag == end_tag : new_tag == end_tag;
                is_for_cancel <= held[i] ? tag == cancel_tag : new_tag == cancel_tag;
                // The count lags by a cycle, which keeps it off the path of the choice.
                if (!held[i]) beats_left <= new_length;
                else if (end_slot[i]) beats_left <= beats_left - 8'd1;
                // Gates, not a choice, as in hwtrace_timer.
                is_at_last <= stepped[i] && if_stepped || !stepped[i] && if_not;
            end

            assign {has_end_tag[i], has_cancel_tag[i]} = {is_for_end, is_for_cancel};
            assign is_final[i]      = BURSTS == 0 || is_at_last;
            assign end_choice[i]    = for_end[i] && (rivals & ahead[SLOTS*i +: SLOTS]) == 0;
            assign cancel_choice[i] = for_cancel[i] && (for_cancel & ahead[SLOTS*i +: SLOTS]) == 0;
            assign first_free[i]    = free[i] && (free & ~({SLOTS{1'b1}} << i)) == 0;
            assign ahead[SLOTS*i + i] = 1'b0;

            for (j = 0; j < i; j = j + 1) begin : rival
                reg is_older = 1'b0;

                always @(posedge clk) is_older <= !held[i] || (held[j] && is_older);

                assign {ahead[SLOTS*i + j], ahead[SLOTS*j + i]} = is_older == (NESTED == 0) ? 2'b10 : 2'b01;
            end
        end
    endgenerate

    always @(posedge clk) begin
        held <= is_flush ? 0 : (held | taken) & ~ended & ~cancelled & ~taken_back;
        if (places || !has_next) {has_next, next} <= {|free, first_free};
        if (is_begin || is_retract) newest <= taken;

        {begin_slot, end_slot, final_slot} <= {taken, stepped, stepped & is_final};
        waiting <= newest & {SLOTS{is_waiting && !is_begin}};
        {was_begin, was_placed, was_offer, was_end, was_last} <= {is_begin, places, is_offer, is_end, is_last};
        {was_cancel, was_retract, was_flush}                  <= {is_cancel, is_retract, is_flush};
        had_offer   <= |for_end || (end_is_new && places);
        had_cancel  <= |cancelled;
        had_retract <= |taken_back;
    end

    // The second cycle. What found no slot was meant for a span that has none, if there is such.
    wire gains      = was_begin && !was_placed;
    wire has_beat   = was_end && had_offer;
    wire is_on_time = BURSTS != 0 ? |final_slot : has_beat;
    wire ends_other = was_end && was_last && !had_offer && (has_untracked || (INSTANT != 0 && gains));
    wire has_second = |untracked[OPEN_BITS-1:1] || (has_untracked && gains);
    wire has_first  = has_untracked || gains;
    wire cancels_other  = was_cancel && !had_cancel && (ends_other ? has_second : has_first);
    wire retracts_other = was_retract && !had_retract && has_untracked;

    assign placed     = was_placed;
    assign found      = (has_beat && was_last) || is_on_time;
    assign closed     = found || ends_other;
    assign stray      = was_offer && !had_offer && !has_untracked;
    assign wrong_last = BURSTS != 0 && has_beat && was_last != is_on_time;
    assign ambiguous  = NESTED != 0 && TAGGED != 0 && has_untracked && (found || had_cancel);

    // A cancel and a retraction never come together, so each is -2 to 1. Two count an end in any case,
    // and its absence as a carry, since that is known last.
    wire [1:0] tracked_step   = {1'b0, places} - {1'b0, had_cancel || had_retract} - 2'd1;
    wire [1:0] untracked_step = {1'b0, gains} - {1'b0, ends_other} - {1'b0, cancels_other || retracts_other};
    wire [1:0] open_step      = {1'b0, was_begin} - 2'd1
                              - {1'b0, had_cancel || had_retract || cancels_other || retracts_other};

    assign untracked_next  = was_flush ? 0 : untracked + {{OPEN_BITS-1{untracked_step[1]}}, untracked_step[0]};
    assign keeps_untracked = !was_flush && (|untracked[OPEN_BITS-1:2] || untracked_step == 2'd1
                                            || untracked[1:0] + untracked_step != 2'd0);

    always @(posedge clk) begin
        has_untracked <= keeps_untracked;
        tracked       <= was_flush ? {{BITS-1{1'b0}}, places} 
                                   : tracked + {{BITS-1{tracked_step[1]}}, tracked_step[0]} + {{BITS-1{1'b0}}, !found};
        untracked     <= untracked_next;
        open          <= was_flush ? 0 : open + {{OPEN_BITS-1{open_step[1]}}, open_step[0]} + {{OPEN_BITS-1{1'b0}}, !closed};
    end
endmodule

`default_nettype wire
