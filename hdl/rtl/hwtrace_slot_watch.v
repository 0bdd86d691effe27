// What a table's slots need beside their tags: each one's age, whether it has been reported as overdue,
// and its burst's responses. It looks at each in turn. Slots are one-hot, and names end in the cycle to
// which they belong, as they do in hwtrace_stopwatch.

`default_nettype none

module hwtrace_slot_watch #(
    parameter SLOTS = 4
) (
    input  wire                     clk,
    input  wire                     ages,  // four times in the range of the count of cycles
    input  wire [SLOTS-1:0]         held_2,
    input  wire [SLOTS-1:0]         end_slot_2,
    input  wire [SLOTS-1:0]         waiting_2,
    input  wire [1:0]               response_3,

    // Of the span that ends.
    output wire                     end_expired_3,
    output wire [1:0]               earlier_responses_3,

    output wire [$clog2(SLOTS)-1:0] watched_slot_2,
    output wire                     watched_3,
    output wire                     waits_3,
    output wire                     expired_3,
    input  wire                     reported_6,
    input  wire                     starts_over,
    output wire                     has_reported,
    output wire                     reported_ends_3,
    output wire                     reported_goes_3
);
    reg [SLOTS-1:0] held_3 = 0, end_slot_3 = 0, waiting_3 = 0;
    reg [SLOTS-1:0] one_quarter = 0, two_quarters = 0, expired = 0, odd_responses = 0, errors = 0;
    reg [SLOTS-1:0] turn_3 = 1, turn_4 = 0, turn_5 = 0, turn_6 = 0, is_reported = 0;

    wire [SLOTS-1:0] turn_2 = {turn_3[SLOTS-2:0], turn_3[SLOTS-1]};

    hwtrace_position #(.BITS(SLOTS)) watched (.one_hot(turn_2), .position(watched_slot_2));

    assign end_expired_3       = |(end_slot_3 & expired);
    assign earlier_responses_3 = {|(end_slot_3 & errors), |(end_slot_3 & odd_responses)};
    assign watched_3           = |(turn_3 & held_3 & ~is_reported);
    assign waits_3             = |(turn_3 & waiting_3);
    assign expired_3           = |(turn_3 & expired);
    assign has_reported        = |is_reported;
    assign reported_ends_3     = |(is_reported & ~held_3 & end_slot_3);
    assign reported_goes_3     = |(is_reported & ~held_3 & ~end_slot_3);

    always @(posedge clk) begin
        {held_3, end_slot_3, waiting_3, turn_3} <= {held_2, end_slot_2, waiting_2, turn_2};
        {expired, two_quarters, one_quarter} <= {3{held_3}}
            & (ages ? {two_quarters, one_quarter, {SLOTS{1'b1}}} : {expired, two_quarters, one_quarter});
        odd_responses <= held_3 & (odd_responses | end_slot_3 & {SLOTS{response_3[0]}});
        errors        <= held_3 & (errors | end_slot_3 & {SLOTS{response_3[1]}});
        // A slot loses its turn if its span ends, lest the next one there be marked.
        {turn_6, turn_5, turn_4} <= {turn_5, turn_4, turn_3} & {3{held_3}};
        is_reported <= (is_reported & {SLOTS{!starts_over}} | turn_6 & {SLOTS{reported_6}}) & held_3;
    end
endmodule

`default_nettype wire
