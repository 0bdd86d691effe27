// Gives open spans their slots, where all end in the order in which they began. The ports are those of
// hwtrace_stopwatch, and names end in the cycle to which they belong, as they do there.
//
// The open spans lie in three runs, the oldest first: `skipped` that have no slot, `tracked` that
// have one, and the rest, which have none. Once none is tracked, the next begin makes all that are
// open the skipped ones. So spans are measured again even if there is never a pause.

`default_nettype none

module hwtrace_slot_queue #(
    parameter IN_FLIGHT = 2,
    parameter SLOTS = IN_FLIGHT + 2,
    parameter OPEN_BITS = 10
) (
    input  wire                     clk,
    input  wire                     begins,
    input  wire                     waits,
    input  wire                     retracts,  // never with `begins`
    input  wire                     offered,
    input  wire                     ends,
    input  wire                     flush,

    output reg                      placed_2 = 1'b0,
    output reg  [$clog2(SLOTS)-1:0] begin_slot_2 = 0,
    output reg  [$clog2(SLOTS)-1:0] oldest_slot_2 = 0,
    output reg                      closed_2 = 1'b0,
    output reg                      found_2 = 1'b0,
    output reg                      stray_2 = 1'b0,
    output reg  [OPEN_BITS-1:0]     open_3 = 0,

    // Only the oldest is watched. If it is `too_old` to count, all lose their slots.
    output wire                     watched_3,
    output wire                     waits_3,
    input  wire                     too_old_6,
    input  wire                     reported_6,
    input  wire                     starts_over,
    output reg                      has_reported = 1'b0,
    output wire                     reported_ends_3,
    output wire                     reported_goes_3
);
    localparam        BITS = $clog2(SLOTS);
    localparam [31:0] FULL = IN_FLIGHT, LAST = SLOTS - 1;

    reg is_begin = 1'b0, is_waiting = 1'b0, is_retract = 1'b0, is_offer = 1'b0, is_end = 1'b0;
    reg is_flush = 1'b0, forgets = 1'b0;

    reg [BITS-1:0]      head = 0, tail = 0, tracked = 0;
    reg [OPEN_BITS-1:0] all = 0, skipped = 0;
    reg                 has_rest = 1'b0, newest_has_slot = 1'b0, has_several = 1'b0, has_skipped = 1'b0;

    wire has_any     = has_several || all[0];
    wire has_tracked = tracked != 0;
    wire is_next     = has_tracked ? !has_skipped : !has_any && !forgets;
    wire can_end     = is_begin ? has_any || !is_waiting : has_several || (all[0] && !is_waiting);
    wire closes      = is_end && can_end;
    wire pops        = closes && is_next;
    wire pushes      = is_begin && !forgets && (!has_tracked || (!has_rest && (tracked != FULL[BITS-1:0] || pops)));
    wire takes_back  = is_retract && newest_has_slot && !forgets;

    // Each is -2 to 1.
    wire [1:0] all_step     = {1'b0, is_begin} - {1'b0, closes} - {1'b0, is_retract};
    wire [1:0] tracked_step = {1'b0, pushes} - {1'b0, pops} - {1'b0, takes_back};

    wire [OPEN_BITS-1:0] older = has_tracked ? skipped : all;
    wire [2:0]           few   = {1'b0, all[1:0]} + {all_step[1], all_step};
    wire                 skips = is_end && !is_next && (has_tracked || has_any);

    wire [BITS-1:0] after_head = head == LAST[BITS-1:0] ? 0 : head + 1'b1;
    wire [BITS-1:0] after_tail = tail == LAST[BITS-1:0] ? 0 : tail + 1'b1;
    wire [BITS-1:0] kept_tail  = !takes_back ? tail : tail == 0 ? LAST[BITS-1:0] : tail - 1'b1;

    always @(posedge clk) begin
        {is_begin, is_waiting, is_retract, is_offer, is_end} <= {begins, waits, retracts, offered, ends};
        {is_flush, forgets} <= {flush, flush || too_old_6};

        all     <= is_flush ? 0 : all + {{OPEN_BITS-1{all_step[1]}}, all_step[0]};
        tracked <= forgets ? 0 : tracked + {{BITS-1{tracked_step[1]}}, tracked_step[0]};
        skipped <= older - {{OPEN_BITS-1{1'b0}}, skips};
        has_several <= !is_flush && (|all[OPEN_BITS-1:2] || few > 3'd1);
        has_skipped <= |older[OPEN_BITS-1:1] || (older[0] && !skips);
        if (is_begin || forgets) {has_rest, newest_has_slot} <= {!pushes, pushes};
        // Gates, not a choice, as in hwtrace_timer.
        head <= forgets ? tail : {BITS{pops}} & after_head | {BITS{!pops}} & head;
        tail <= {BITS{pushes}} & after_tail | {BITS{!pushes}} & kept_tail;

        {placed_2, begin_slot_2, oldest_slot_2} <= {pushes, tail, head};
        {closed_2, found_2, stray_2, open_3}    <= {closes, pops, is_offer && !can_end, all};
    end

    // The watch. `is_same` follows each look at the oldest for as long as that stays the oldest.
    reg       left_2 = 1'b0, waits_2 = 1'b0, found_3 = 1'b0, left_3 = 1'b0, is_there_3 = 1'b0, is_unready_3 = 1'b0;
    reg [6:4] is_same = 3'd0;

    assign watched_3       = is_there_3 && !left_3;
    assign waits_3         = is_unready_3;
    assign reported_ends_3 = has_reported && found_3;
    assign reported_goes_3 = has_reported && left_3 && !found_3;

    always @(posedge clk) begin
        left_2  <= is_flush || pops || (closes && !has_tracked) || (is_retract && !has_several);
        waits_2 <= is_waiting;
        {left_3, found_3, is_there_3, is_unready_3} <= {left_2, found_2, has_tracked, waits_2 && !has_several};
        is_same      <= {is_same[5:4], is_there_3} & {3{!left_3}};
        has_reported <= !left_3 && (has_reported && !starts_over || (reported_6 || too_old_6) && is_same[6]);
    end
endmodule

`default_nettype wire
