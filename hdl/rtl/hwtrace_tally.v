// Adds up the size of a stream's open packet, and the events that it dropped.

`default_nettype none

module hwtrace_tally #(
    // How many sources the stream has.
    parameter SOURCES = 1,
    // Each source's payload width, as 16-bit numbers; source 0 is lowest.
    parameter [16*SOURCES-1:0] PAYLOAD_BITS = 32,
    // The width of an event's header.
    parameter HEADER_BITS = 32,
    // A packet is full at this many words of events.
    parameter PACKET_WORDS = 256,
    // The width of a packet's length in words; 5 to 26.
    parameter SIZE_BITS = 9,
    // For tests: the count of dropped events at reset.
    parameter [63:0] DISCARDED_AT_RESET = 0
) (
    input  wire               clk,
    input  wire               rst,
    input  wire               settle,
    input  wire               started,
    input  wire [1:0]         slice_index,

    input  wire [SOURCES-1:0] fired,
    input  wire               keep,
    input  wire               close,
    input  wire               gap_opens,
    input  wire               empty,
    output wire               packet_full,

    // The last closed packet's sizes in bits, from step 1 on.
    output wire [31:0]        content_size,
    output wire [31:0]        packet_size,
    // Slice `slice_index` of the count of dropped events, from step 4 on.
    output wire [15:0]        discarded_slice
);
    localparam                 DROP_BITS    = $clog2(32 * SOURCES + 1);
    localparam [SIZE_BITS-1:0] HEADER_WORDS = 15;
    localparam [31:0]          FULL         = PACKET_WORDS;
    localparam [31:0]          EVENT_HEADER = HEADER_BITS;

    // What this cycle's row amounts to.
    reg [DROP_BITS-1:0] row_events;
    reg [31:0]          row_words;
    reg [4:0]           row_padding;  // bits after its last field

    integer i;
    always @* begin
        row_events  = 0;
        row_words   = 0;
        row_padding = -PAYLOAD_BITS[4:0] - EVENT_HEADER[4:0];
        for (i = 0; i < SOURCES; i = i + 1) begin
            row_events = row_events + {{DROP_BITS-1{1'b0}}, fired[i]};
            row_words  = row_words + (fired[i] ? ({16'd0, PAYLOAD_BITS[16*i +: 16]} + EVENT_HEADER + 31) >> 5 : 0);
            if (fired[i]) row_padding = -PAYLOAD_BITS[16*i +: 5] - EVENT_HEADER[4:0];
        end
    end
    wire unused_row_words = |row_words[31:SIZE_BITS];

    reg  [SIZE_BITS-1:0] kept_words, open_words, closed_words, packet_words;
    reg  [4:0]           open_padding, closed_padding;
    reg  [SIZE_BITS+4:0] content_bits;
    wire [SIZE_BITS-1:0] open_words_next = open_words + kept_words;

    assign packet_full  = open_words >= FULL[SIZE_BITS-1:0];
    assign content_size = {{27-SIZE_BITS{1'b0}}, content_bits};
    assign packet_size  = {{27-SIZE_BITS{1'b0}}, packet_words, 5'd0};

    always @(posedge clk) begin
        kept_words <= keep && !rst ? row_words[SIZE_BITS-1:0] : 0;
        open_words <= close || rst ? 0 : open_words_next;
        if (keep) open_padding <= row_padding;
        if (settle) begin
            closed_words   <= open_words_next;
            closed_padding <= empty ? 5'd0 : open_padding;
        end
        content_bits <= {closed_words, 5'd0} + ({HEADER_WORDS, 5'd0} - {{SIZE_BITS{1'b0}}, closed_padding});
        packet_words <= closed_words + (HEADER_WORDS + 1'b1);  // with the trailer
    end

    // Drops enter the ring once a window. Those of the window in which a gap
    // opens wait for the next, or they would count against the packet before it.
    reg  [DROP_BITS-1:0] dropped, recent_drops, settled_drops;
    wire [DROP_BITS-1:0] recent_drops_next = recent_drops + dropped;
    wire                 hand_over         = settle && !gap_opens;

    always @(posedge clk) begin
        dropped       <= keep || rst ? 0 : row_events;
        recent_drops  <= hand_over || rst ? 0 : recent_drops_next;
        settled_drops <= hand_over ? recent_drops_next : 0;
    end

    hwtrace_ring #(.SLICES(4), .AT_RESET(DISCARDED_AT_RESET)) discarded (
        .clk(clk), .rst(rst), .turn(started), .top(&slice_index),
        .addend({{16-DROP_BITS{1'b0}}, settled_drops}), .slice(discarded_slice)
    );
endmodule

`default_nettype wire
