// Builds the 15 words of a packet's header and context, from constants, the
// oldest mark and the sequence count. It makes 16 bits in each cycle of `advance`.

`default_nettype none

module hwtrace_header #(
    // The trace's UUID, as it is written: the first byte is highest.
    parameter [127:0] UUID = 0,
    // The stream's id in the metadata.
    parameter [31:0] STREAM_ID = 0,
    // For tests: the sequence count of the first packet.
    parameter [31:0] SEQUENCE_AT_RESET = 0
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        advance,  // nothing moves, and `start` is not heard, without it
    input  wire        start,    // forbidden until the last word has gone

    output wire        mark_read,
    input  wire [15:0] mark_slice,
    output reg         mark_retire,

    output reg         valid,
    output reg  [31:0] data,
    output reg         is_packet_size,
    output reg         is_last
);
    // A top-level port may have the name of a function's variable.
    /* verilator lint_off VARHIDDEN */
    // The packet header, the first byte lowest.
    function [255:0] packet_header(input [127:0] uuid, input [31:0] stream_id);
        integer i;
        begin
            packet_header = {64'd0, stream_id, 128'd0, 32'hC1FC1FC1};
            for (i = 0; i < 16; i = i + 1) packet_header[32 + 8*i +: 8] = uuid[8*(15-i) +: 8];
        end
    endfunction
    /* verilator lint_on VARHIDDEN */

    localparam [255:0] CONSTANTS = packet_header(UUID, STREAM_ID);

    // Positions, in slices: 12 constants, 12 from the mark, the sequence count, 4 from the mark.
    localparam [4:0]  PACKET_SIZE = 14, END = 30;
    localparam [31:0] NEXT_FROM_MARK     = {2'b00, 4'hF, 2'b00, 12'hFFF, 12'h000} >> 1;
    localparam [31:0] NEXT_FROM_SEQUENCE = {2'b00, 4'h0, 2'b11, 12'h000, 12'h000} >> 1;

    // First stage: where the slice at `position` comes from.
    reg [4:0] position;
    reg       busy, from_mark, from_sequence;

    always @(posedge clk)
        if (rst) begin
            {busy, from_mark, from_sequence} <= 3'd0;
            position <= 5'd0;
        end else if (advance) begin
            busy          <= start || (busy && position != END - 5'd1);
            position      <= busy ? position + 5'd1 : 5'd0;
            from_mark     <= NEXT_FROM_MARK[position];
            from_sequence <= NEXT_FROM_SEQUENCE[position];
        end

    assign mark_read = advance && from_mark;

    wire [15:0] sequence_slice;

    hwtrace_ring #(.SLICES(2), .AT_RESET(SEQUENCE_AT_RESET)) sequence_count (
        .clk(clk), .rst(rst), .turn(advance && from_sequence), .top(position[0]),
        .addend({15'd0, !position[0]}), .slice(sequence_slice)
    );

    // Second stage: the slice itself. Third stage: two of them make a word.
    reg [15:0] own_slice;
    reg        from_mark_q, ends_word;

    always @(posedge clk) begin
        mark_retire <= !rst && advance && position == END;
        if (advance) begin
            own_slice      <= from_sequence ? sequence_slice : CONSTANTS[16*position[3:0] +: 16];
            from_mark_q    <= from_mark;
            data           <= {from_mark_q ? mark_slice : own_slice, data[31:16]};
            is_packet_size <= position == PACKET_SIZE + 5'd2;
            is_last        <= position == END;
        end
        if (rst) {valid, ends_word} <= 2'd0;
        else if (advance) {valid, ends_word} <= {ends_word, position[0]};
    end
endmodule

`default_nettype wire
