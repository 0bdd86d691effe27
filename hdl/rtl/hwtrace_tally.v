// Adds up the size of a stream's open packet, and the events that it dropped.
//
// A row's sums take three cycles, so all here runs two cycles behind hwtrace_gate.

`default_nettype none

module hwtrace_tally #(
    // These are hwtrace_stream's.
    parameter SOURCES = 1,
    parameter [16*SOURCES-1:0] PAYLOAD_BITS = 32,
    parameter LOST_BITS = 1,
    parameter BEAT_BITS = 8,
    parameter ENVELOPE_BYTES = 54,
    parameter FULL_BYTES = 1024,
    parameter SIZE_BITS = 11,
    // Whether events can be dropped outside a gap.
    parameter COLLIDES = 0,
    // For tests: the count of dropped events at reset.
    parameter [63:0] DISCARDED_AT_RESET = 0
) (
    input  wire                 clk,
    input  wire                 rst,
    input  wire                 settle,
    input  wire                 started,
    input  wire [1:0]           slice_index,

    input  wire [SOURCES-1:0]   fired,
    input  wire [SOURCES-1:0]   admitted,
    input  wire [LOST_BITS-1:0] lost,
    // From hwtrace_gate.
    input  wire                 accepting,
    input  wire                 distant,
    input  wire                 close,
    input  wire                 gap_opens,

    output wire                 packet_full,
    output reg                  spoiled,   // an event has just been dropped outside a gap
    // The last closed packet's events in beats, and its sizes in bits, from `measured` on: step 3.
    output wire                 measured,
    output wire [31:0]          beats,
    output wire [31:0]          content_size,
    output wire [31:0]          packet_size,
    // Slice `slice_index` of the count of dropped events, from step 8 on.
    output wire [15:0]          discarded_slice
);
    // Events take whole units. The trailer has a beat of its own, or four.
    localparam UNIT_LOG2  = BEAT_BITS == 8 ? 3 : 4;
    localparam UNIT_BYTES = BEAT_BITS == 8 ? 1 : 2;
    localparam BITS       = SIZE_BITS + 3 - UNIT_LOG2;
    localparam [31:0] BEAT     = BEAT_BITS >> UNIT_LOG2;
    localparam [31:0] ENVELOPE = ENVELOPE_BYTES / UNIT_BYTES;
    localparam [31:0] AROUND   = ENVELOPE + (BEAT_BITS == 8 ? 4 : BEAT);
    localparam [31:0] ROUNDED  = AROUND + BEAT - 1;
    localparam [31:0] FULL     = FULL_BYTES / UNIT_BYTES;
    localparam [15:0] PREFIX   = 2 / UNIT_BYTES;

    // A top-level port may have the name of a function's variable.
    /* verilator lint_off VARHIDDEN */
    // Each source's event in units, with the short header.
    function [16*SOURCES-1:0] lengths(input [16*SOURCES-1:0] bits);
        integer s;
        for (s = 0; s < SOURCES; s = s + 1)
            lengths[16*s +: 16] = ((bits[16*s +: 16] + 16'd15) >> UNIT_LOG2) + 16'd1;
    endfunction

    function integer sum_of(input [16*SOURCES-1:0] numbers);
        integer s;
        begin
            sum_of = 0;
            for (s = 0; s < SOURCES; s = s + 1) sum_of = sum_of + {16'd0, numbers[16*s +: 16]};
        end
    endfunction
    /* verilator lint_on VARHIDDEN */

    localparam [16*SOURCES-1:0] LENGTHS = lengths(PAYLOAD_BITS);
    localparam ROW_BITS   = $clog2(sum_of(LENGTHS) + 3);
    localparam COUNT_BITS = $clog2(SOURCES + (1 << LOST_BITS) - (LOST_BITS == 1 ? 1 : 0));
    localparam DROP_BITS  = COUNT_BITS + 5;

    // Each of these is the same signal one, two and three cycles later.
    reg [1:0] was_reset, settled, opened;
    reg [3:0] closed;
    reg [2:0] in_packet;

    reg [SOURCES-1:0]   kept, dropped;
    reg                 prefixed;
    reg [LOST_BITS-1:0] lost_1, lost_2, lost_3;

    always @(posedge clk) begin
        {was_reset, settled, opened} <= {was_reset[0], rst, settled[0], settle, opened[0], gap_opens};
        {closed, in_packet}          <= {closed[2:0], close, in_packet[1:0], accepting};
        if (rst) {settled, closed} <= 0;
        kept     <= accepting && !rst ? admitted : 0;
        dropped  <= rst ? 0 : accepting ? fired & ~admitted : fired;
        prefixed <= distant;
        {lost_3, lost_2, lost_1} <= {lost_2, lost_1, lost & {LOST_BITS{!rst}}};
        spoiled  <= COLLIDES != 0 && !rst && in_packet[0] && (|dropped || |lost_1);
    end

    // The size. A packet's content ends with its last field, before that event's padding.
    wire [ROW_BITS-1:0] row_units;

    hwtrace_sum #(.INPUTS(SOURCES + 1), .WEIGHTS({PREFIX, LENGTHS}), .BITS(ROW_BITS)) units (
        .clk(clk), .in({prefixed && |kept, kept}), .sum(row_units)
    );

    reg [UNIT_LOG2-1:0] last_padding, row_padding, open_padding, closed_padding;
    reg                 has_row;
    integer i;
    always @* begin
        last_padding = -PAYLOAD_BITS[UNIT_LOG2-1:0];
        for (i = 1; i < SOURCES; i = i + 1) if (kept[i]) last_padding = -PAYLOAD_BITS[16*i +: UNIT_LOG2];
    end

    reg  [BITS-1:0]           open_units, closed_units, packet_units;
    reg  [BITS+UNIT_LOG2-1:0] content_bits;
    wire [31:0]               added           = {{32-ROW_BITS{1'b0}}, row_units};
    wire [BITS-1:0]           open_units_next = open_units + added[BITS-1:0];
    wire                      unused_added    = |added;

    hwtrace_at_least #(.BITS(BITS), .LEAST(FULL)) enough_units (.number(open_units), .holds(packet_full));

    assign measured     = closed[3];
    assign beats        = ({{32-BITS{1'b0}}, packet_units} - AROUND) / BEAT;
    assign content_size = {{32-BITS-UNIT_LOG2{1'b0}}, content_bits};
    assign packet_size  = {{32-BITS-UNIT_LOG2{1'b0}}, packet_units, {UNIT_LOG2{1'b0}}};

    always @(posedge clk) begin
        {has_row, row_padding} <= {|kept, last_padding};
        if (has_row) open_padding <= row_padding;
        else if (closed[1] || was_reset[1]) open_padding <= 0;
        open_units <= closed[1] || was_reset[1] ? 0 : open_units_next;
        if (settled[1]) {closed_units, closed_padding} <= {open_units_next, open_padding};
        content_bits <= {closed_units, {UNIT_LOG2{1'b0}}}
                        + ({ENVELOPE[BITS-1:0], {UNIT_LOG2{1'b0}}} - {{BITS{1'b0}}, closed_padding});
        packet_units <= (closed_units + ROUNDED[BITS-1:0]) & -BEAT[BITS-1:0];
    end

    // The drops enter the ring once a window. Those of a gap that opens in the window wait for the
    // next, or they would count against the packet before it.
    wire [COUNT_BITS-1:0] row_drops;

    hwtrace_sum #(.INPUTS(SOURCES), .BITS(COUNT_BITS)) drops (.clk(clk), .in(dropped), .sum(row_drops));

    reg  [DROP_BITS-1:0] gap_drops, packet_drops, due_gap, due_packet, due, addend;
    wire [DROP_BITS-1:0] new_drops = {5'd0, row_drops} + {{DROP_BITS-LOST_BITS{1'b0}}, lost_3};
    wire                 collided  = COLLIDES != 0 && in_packet[2];
    wire                 hand_over = settled[1] && !opened[1];
    wire [DROP_BITS-1:0] gap_drops_next    = gap_drops + (collided ? 0 : new_drops);
    wire [DROP_BITS-1:0] packet_drops_next = COLLIDES == 0 ? 0 : packet_drops + (collided ? new_drops : 0);

    always @(posedge clk) begin
        gap_drops    <= hand_over || was_reset[1] ? 0 : gap_drops_next;
        packet_drops <= settled[1] || was_reset[1] ? 0 : packet_drops_next;
        due_gap      <= hand_over ? gap_drops_next : 0;
        due_packet   <= settled[1] ? packet_drops_next : 0;
        due          <= due_gap + due_packet;
        addend       <= started ? due : 0;
    end

    wire [31:0] widened        = {{32-DROP_BITS{1'b0}}, addend};
    wire        unused_widened = |widened[31:16];

    hwtrace_ring #(.SLICES(4), .AT_RESET(DISCARDED_AT_RESET)) discarded (
        .clk(clk), .rst(rst), .turn(started), .top(&slice_index),
        .addend(widened[15:0]), .slice(discarded_slice)
    );
endmodule

`default_nettype wire
