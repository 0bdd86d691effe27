// Decides which rows a stream keeps, and where its packets end.
//
// A row is kept unless the buffer is full or a gap is open. The first drop ends
// the packet and opens a gap: an empty packet that lasts until the buffer and
// the mark queue are both half empty. A packet also ends
//   - when it is full;
//   - when its last event grows too old for the next one's long header;
//   - at a flush or idle tick, once no earlier packet is waiting, so that a slow
//     link gets long packets and a stalled one uses up no marks.
// A packet that leaves only the mark that a gap needs is followed by a gap.
//
// An event that is not `admitted` is dropped by itself, and the open packet counts it.

`default_nettype none

module hwtrace_gate (
    input  wire       clk,
    input  wire       rst,

    // From hwtrace_timebase.
    input  wire [3:0] phase,
    input  wire       window_end,
    input  wire       settle,
    input  wire       started,
    input  wire       flush_tick,
    input  wire       idle_tick,
    input  wire       near_tick,
    input  wire       age_tick,

    // The room that is left.
    input  wire       store_full,
    input  wire       store_half_full,
    input  wire       marks_empty,
    input  wire       marks_half_full,
    input  wire       marks_scarce,
    input  wire       packet_full,

    input  wire       offered,
    input  wire       admitted,     // some of what is offered can be taken
    input  wire       spoiled,      // the open packet lacks an event
    output wire       keep,
    output wire       distant,      // the last row is too old for this one's short header
    output wire       accepting,    // a row that is offered now is kept
    output reg        resumed,      // this is the first cycle after a loss

    // What became of the window that settles.
    output wire       close,        // a packet ended in it,
    output wire       gap_opens,    // a gap follows that packet,
    output wire       empty,        // the packet holds no event,
    output wire       restart,      // the packet that is open from now on begins in it,
    output wire [3:0] close_phase   // in this cycle of the window
);
    reg       admitting;
    reg       in_gap;
    reg [3:0] last_admitting_phase;
    reg       kept;
    reg       holds_events;
    reg       flush_due;
    reg [2:0] age;            // a one for each `age_tick` since the last event
    reg [2:0] silence;        // the same for `near_tick`
    reg       is_spoiled;
    reg       wants_close;
    reg       planned_close;

    wire overflow = offered && store_full;

    assign accepting   = admitting && !store_full;
    assign keep        = admitted && accepting;
    assign distant     = silence[2] && !kept;
    assign gap_opens   = settle && !admitting && !in_gap;
    assign close       = planned_close || gap_opens;
    assign empty       = !holds_events && !kept;
    // Until its first event, a packet's beginning keeps up with the time.
    assign restart     = close || !started || (empty && !in_gap);
    assign close_phase = !started ? 4'd0 : in_gap ? 4'd15 : last_admitting_phase;

    always @(posedge clk) begin
        if (admitting) last_admitting_phase <= phase;

        if (kept || !holds_events) age <= 3'd0;
        else if (age_tick) age <= {age[1:0], 1'b1};

        if (kept || rst) silence <= 3'd0;
        else if (near_tick) silence <= {silence[1:0], 1'b1};

        if (rst || !started) wants_close <= 1'b0;
        else if (in_gap) wants_close <= !store_half_full && !marks_half_full;
        else wants_close <= packet_full || age[2] || (flush_due && marks_empty);
    end

    always @(posedge clk)
        if (rst) begin
            admitting     <= 1'b1;
            in_gap        <= 1'b0;
            kept          <= 1'b0;
            holds_events  <= 1'b0;
            flush_due     <= 1'b1;  // so that the stream shows itself at once
            planned_close <= 1'b0;
            is_spoiled    <= 1'b0;
            resumed       <= 1'b0;
        end else begin
            if (window_end && wants_close)
                admitting <= in_gap || (admitting && !overflow && !marks_scarce);
            else
                admitting <= admitting && !overflow;
            if (settle) in_gap <= !admitting;
            kept          <= keep;
            holds_events  <= !close && !empty;
            flush_due     <= !close && (flush_due || idle_tick || (flush_tick && (holds_events || is_spoiled)));
            is_spoiled    <= spoiled || (is_spoiled && !resumed);
            planned_close <= window_end && wants_close;
            resumed       <= window_end && wants_close && (in_gap || is_spoiled);
        end
endmodule

`default_nettype wire
