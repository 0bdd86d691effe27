// Takes the streams in turn, and sends a packet for each that has a mark: the envelope, as many beats
// of events as the mark says, and zeros. The last beat is zero, and makes way for the CRC.
//
// The envelope is built 16 bits at a time. The sequence counts lie in one ring, which turns with
// the streams. At least two cycles pass between packets.

`default_nettype none

module hwtrace_packetizer #(
    // How many streams there are; at most 256. A stream's id is its index.
    parameter STREAMS = 1,
    // Bits in a beat: 8, 32, 64 or 128.
    parameter BEAT_BITS = 8,
    // Which envelope it is: 54, 60 or 64. See docs/wire-format.md.
    parameter ENVELOPE_BYTES = 54,
    // The width of any stream's packet length in bytes; 7 to 28, and at most 13 with 54.
    parameter SIZE_BITS = 11,
    // The size that every packet is padded to, or 0.
    parameter [31:0] FIXED_BYTES = 0,
    // The trace's UUID, as it is written: the first byte is highest.
    parameter [127:0] UUID = 0,
    // For tests: the sequence count of each stream's first packet.
    parameter [31:0] SEQUENCE_AT_RESET = 0
) (
    input  wire                         clk,
    input  wire                         rst,

    // With each hwtrace_stream; stream 0 is lowest.
    input  wire [STREAMS-1:0]           has_mark,
    output wire                         mark_read,
    output wire [3:0]                   mark_index,
    input  wire [16*STREAMS-1:0]        mark_slice,
    output reg  [STREAMS-1:0]           mark_retire,
    input  wire [STREAMS-1:0]           events_valid,
    output wire [STREAMS-1:0]           events_ready,
    input  wire [BEAT_BITS*STREAMS-1:0] events_data,

    output reg                          out_valid,
    input  wire                         out_ready,
    output reg  [BEAT_BITS-1:0]         out_data,
    output reg                          out_last
);
    // The parts of an envelope. Those below ID are the magic number and the UUID.
    localparam [4:0] ID = 10, ZERO = 11, SEQUENCE = 12, MARK = 16;
    localparam [4:0] CONTENT = MARK, PACKET = MARK + 2, TIMES = MARK + 4, DISCARDED = MARK + 12;

    // A top-level port may have the name of a function's variable.
    /* verilator lint_off VARHIDDEN */
    // The part that each slice of the envelope is.
    function [32*5-1:0] parts_of(input integer bytes);
        reg [4:0] part;
        integer   slice;
        begin
            parts_of = 0;
            part     = 0;
            for (slice = 0; slice < bytes / 2; slice = slice + 1) begin
                parts_of[5*slice +: 5] = part;
                part = part == ID ? (bytes == 54 ? CONTENT : ZERO)
                     : (part == CONTENT || part == PACKET) && bytes == 54 ? part + 5'd2
                     : part == TIMES + 5'd7 ? SEQUENCE
                     : part == SEQUENCE + 5'd1 ? (bytes == 64 ? ZERO : DISCARDED)
                     : part == ZERO ? (slice == 11 ? CONTENT : slice == 26 ? ZERO : DISCARDED)
                     : part + 5'd1;
            end
        end
    endfunction

    function [255:0] constants_of(input [127:0] uuid);
        integer i;
        begin
            constants_of = {224'd0, 32'hC1FC1FC1};
            for (i = 0; i < 16; i = i + 1) constants_of[32 + 8*i +: 8] = uuid[8*(15-i) +: 8];
        end
    endfunction
    /* verilator lint_on VARHIDDEN */

    localparam [31:0]     FIRST_SEQUENCE = SEQUENCE_AT_RESET + 32'd0;
    localparam [32*5-1:0] PARTS     = parts_of(ENVELOPE_BYTES);
    localparam [255:0]    CONSTANTS = constants_of(UUID);

    // A step of the envelope is a slice, or half of one.
    localparam        IN_BYTES   = BEAT_BITS == 8 ? 1 : 0;
    localparam        STEP_BITS  = 16 >> IN_BYTES;
    localparam [31:0] LAST_STEP  = 8 * ENVELOPE_BYTES / STEP_BITS - 1;
    localparam [31:0] BEAT_STEPS = BEAT_BITS / STEP_BITS - 1;  // as a mask
    localparam        BEAT_LOG2  = $clog2(BEAT_BITS);
    localparam        LEFT_BITS  = SIZE_BITS + 3 - BEAT_LOG2;
    localparam [31:0] AROUND     = 8 * ENVELOPE_BYTES / BEAT_BITS + 1 + 3 * IN_BYTES;
    localparam [31:0] FIXED_BITS = 8 * FIXED_BYTES;
    localparam [31:0] FIXED_BEATS = FIXED_BYTES == 0 ? 4 : FIXED_BITS / BEAT_BITS - 3 * IN_BYTES;
    localparam        SENT_BITS  = $clog2(FIXED_BEATS);
    localparam [31:0] BEFORE_LAST = FIXED_BEATS - 2;

    wire advance = !out_valid || out_ready;

    // Whose turn it is. The state is one-hot.
    reg [STREAMS-1:0]        turn;  // one-hot
    reg [$clog2(STREAMS):0]  id;
    reg                      looking, deciding, passing, building, in_events, in_zeros;
    reg                      is_due;
    reg [4+IN_BYTES:0]       step;

    reg [15:0]          own_mark;
    reg [BEAT_BITS-1:0] own_events;
    wire                has_beat = in_events && |(turn & events_valid);

    integer i;
    always @* begin
        {own_mark, own_events} = 0;
        for (i = 0; i < STREAMS; i = i + 1) begin
            own_mark   = own_mark | mark_slice[16*i +: 16] & {16{STREAMS == 1 || turn[i]}};
            own_events = own_events | events_data[BEAT_BITS*i +: BEAT_BITS] & {BEAT_BITS{STREAMS == 1 || turn[i]}};
        end
    end

    // The envelope's three stages: which part a slice is, the mark or else the slice itself, and the slice.
    reg [4:0]  part;
    reg [15:0] own_slice, slice;
    reg        from_mark, counting;
    reg [3:1]  is_step, is_odd, ends_beat, ends_envelope;
    reg [3:2]  is_size, is_high;

    wire [15:0] sequence_slice;
    wire        is_passing = (deciding && !is_due) || passing;
    // In bytes, the envelope is on offer by then. That keeps a gate off the ring's many enables.
    wire        has_counted = counting && (IN_BYTES != 0 ? out_ready : advance);

    hwtrace_ring #(.SLICES(2 * STREAMS), .AT_RESET({STREAMS{FIRST_SEQUENCE}})) sequence_counts (
        .clk(clk), .rst(rst), .turn(has_counted || (STREAMS > 1 && is_passing && advance)),
        .top(!counting || part[0]), .addend({15'd0, counting && !part[0]}), .slice(sequence_slice)
    );

    assign mark_read    = advance;
    assign mark_index   = part[3:0];
    assign events_ready = turn & {STREAMS{advance && in_events}};

    wire [4:0] next_part = PARTS[5*step[IN_BYTES +: 5] +: 5];
    wire       is_last   = step == LAST_STEP[4+IN_BYTES:0];

    always @(posedge clk)
        if (advance) begin
            part      <= next_part;
            from_mark <= part[4];
            own_slice <= &part[3:2] ? sequence_slice
                       : CONSTANTS[16*part[3:0] +: 16] | {{15-$clog2(STREAMS){1'b0}}, id} & {16{part[3:0] == ID[3:0]}};
            slice     <= from_mark ? own_mark : own_slice;
            is_odd    <= {is_odd[2:1], step[0]};
            ends_beat <= {ends_beat[2:1], (step[2:0] & BEAT_STEPS[2:0]) == BEAT_STEPS[2:0]};
            is_size   <= {is_size[2], is_step[1] && part[4:1] == PACKET[4:1]};
            is_high   <= {is_high[2], part[0]};
        end

    // The packet's length in beats, of which the events' are counted off.
    reg [LEFT_BITS-1:0] left;
    reg                 has_events, is_last_event, is_last_zero;
    reg [SENT_BITS-1:0] sent;

    wire [15:0] shown  = FIXED_BYTES != 0 && is_size[3] ? FIXED_BITS[16*is_high[3] +: 16] : slice;
    wire        gives  = (is_step[3] && ends_beat[3]) || has_beat || in_zeros;
    wire        ends   = in_zeros && (FIXED_BYTES == 0 || is_last_zero);
    wire [BEAT_BITS+STEP_BITS-1:0] gathered = {shown[8*(IN_BYTES != 0 && is_odd[3]) +: STEP_BITS], out_data};
    wire        unused_gathered = |{gathered[STEP_BITS-1:0], is_odd};
    wire [31:0] sizes = {slice, slice};
    wire        unused_sizes = |sizes;

    // Kept apart, so that the events pass one gate on their way from the RAM.
    (* keep *) wire [BEAT_BITS-1:0] of_envelope;
    assign of_envelope = gathered[STEP_BITS +: BEAT_BITS];

    integer b;
    always @(posedge clk)
        if (advance) begin
            out_data <= in_zeros ? 0 : in_events ? own_events : of_envelope;
            out_last <= ends;
            if (has_beat) left <= left - 1'b1;
            for (b = 0; b < LEFT_BITS; b = b + 1)
                if (is_size[3] && is_high[3] == (BEAT_LOG2 + b >= 16)) left[b] <= sizes[BEAT_LOG2 + b];
            has_events <= left != AROUND[LEFT_BITS-1:0];
            if (!in_events) is_last_event <= left == AROUND[LEFT_BITS-1:0] + 1'b1;
            if (has_beat) is_last_event <= left == AROUND[LEFT_BITS-1:0] + 2;
            if (looking) {sent, is_last_zero} <= 0;
            else if (gives) {sent, is_last_zero} <= {sent + 1'b1, sent == BEFORE_LAST[SENT_BITS-1:0]};
        end

    always @(posedge clk) begin
        mark_retire <= turn & {STREAMS{advance && ends_envelope[1] && !rst}};
        if (rst) begin
            {looking, deciding, passing, building, in_events, in_zeros} <= 6'b100000;
            turn <= 1;
            id   <= 0;
            {step, counting, is_step, ends_envelope, out_valid} <= 0;
        end else if (advance) begin
            is_due    <= |(turn & has_mark);
            looking   <= passing || ends;
            deciding  <= looking;
            passing   <= deciding && !is_due;
            building  <= building ? !is_last : deciding && is_due;
            in_events <= in_events ? !(has_beat && is_last_event) : ends_envelope[3] && has_events;
            in_zeros  <= in_zeros ? !ends : (has_beat && is_last_event) || (ends_envelope[3] && !has_events);
            if (STREAMS > 1 && (passing || ends)) begin
                turn <= turn << 1 | turn >> STREAMS - 1;
                id   <= turn[STREAMS-1] ? 0 : id + 1'b1;
            end
            step          <= building ? step + 1'b1 : 0;
            counting      <= building && next_part[4:1] == SEQUENCE[4:1] && (IN_BYTES == 0 || step[0]);
            is_step       <= {is_step[2:1], building};
            ends_envelope <= {ends_envelope[2:1], building && is_last};
            out_valid     <= gives;
        end
    end
endmodule

`default_nettype wire
