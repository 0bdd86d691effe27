// Sends a packet for each mark: the header, and then as many words of events as
// the header's `packet_size` leaves room for. hwtrace_crc adds the last word.

`default_nettype none

module hwtrace_packetizer #(
    // The width of a packet's length in words; 5 to 26.
    parameter SIZE_BITS = 9,
    // These three are hwtrace_header's.
    parameter [127:0] UUID = 0,
    parameter [31:0] STREAM_ID = 0,
    parameter [31:0] SEQUENCE_AT_RESET = 0
) (
    input  wire        clk,
    input  wire        rst,

    input  wire        marks_empty,
    output wire        mark_read,
    input  wire [15:0] mark_slice,
    output wire        mark_retire,

    input  wire        events_valid,
    output wire        events_ready,
    input  wire [31:0] events_data,

    output reg         out_valid,
    input  wire        out_ready,
    output reg  [31:0] out_data,
    output reg         out_last
);
    // `words_left` is the whole packet's length as the ninth word goes, so it
    // has this value at the last word but one before the trailer.
    localparam [SIZE_BITS-1:0] NEXT_IS_LAST = 11;

    wire        advance = !out_valid || out_ready;
    wire        header_valid, is_packet_size, header_last;
    wire [31:0] header_data;

    reg                 idle, sized, in_events, last;
    reg [1:0]           resting;  // lets `marks_empty` catch up with `mark_retire`
    reg [SIZE_BITS-1:0] words_left;

    wire start = idle && !marks_empty;
    wire word  = header_valid || (in_events && events_valid);

    hwtrace_header #(
        .UUID(UUID), .STREAM_ID(STREAM_ID), .SEQUENCE_AT_RESET(SEQUENCE_AT_RESET)
    ) header (
        .clk(clk), .rst(rst), .advance(advance), .start(start),
        .mark_read(mark_read), .mark_slice(mark_slice), .mark_retire(mark_retire),
        .valid(header_valid), .data(header_data),
        .is_packet_size(is_packet_size), .is_last(header_last)
    );

    assign events_ready = advance && in_events;

    always @(posedge clk) begin
        if (advance) begin
            out_data <= in_events ? events_data : header_data;
            out_last <= last;
        end
        if (advance && word)
            words_left <= is_packet_size ? header_data[5 +: SIZE_BITS] : words_left - 1'b1;
    end

    always @(posedge clk)
        if (rst) begin
            {out_valid, sized, in_events, last, resting} <= 6'd0;
            idle <= 1'b1;
        end else if (advance) begin
            out_valid <= word;
            resting   <= {resting[0], word && last};
            idle      <= resting[1] || (idle && marks_empty);
            if (word) begin
                in_events <= (in_events || header_last) && !last;
                sized     <= (sized || is_packet_size) && !last;
                last      <= sized && words_left == NEXT_IS_LAST;
            end
        end
endmodule

`default_nettype wire
