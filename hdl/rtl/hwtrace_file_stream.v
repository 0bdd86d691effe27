// For simulation only: stands in for a stream, the packetizer and the link. Each cycle's events are
// written at once, as a packet of their own, so none is dropped, and none waits at `$finish`.
//
// It writes in the time step of the clock's edge, once the sources show the cycle that this ended.

`default_nettype none

module hwtrace_file_stream #(
    // These are hwtrace_packetizer's and hwtrace_stream's.
    parameter [127:0] UUID = 0,
    parameter [31:0] STREAM_ID = 0,
    parameter ID_BITS = 4,
    parameter SOURCES = 1,
    parameter [16*SOURCES-1:0] PAYLOAD_BITS = 32,
    parameter PAYLOADS_WIDTH = 32,
    parameter LOST_BITS = 1,
    parameter [31:0] SEQUENCE_AT_RESET = 0,
    parameter [63:0] DISCARDED_AT_RESET = 0,
    // How many rows it keeps while the trigger is armed, or 0 if it does not wait for that.
    parameter HISTORY_ROWS = 0,
    // It shows that it is alive after so many cycles without a packet, or as many as HWTRACE_IDLE_CYCLES says.
    parameter IDLE_CYCLES = 1024,
    // Whether `clk` is not the clock that `cycle` counts. An event then has the next of those.
    parameter OWN_CLOCK = 0
) (
    input  wire                      clk,

    // From hwtrace_file and hwtrace_trigger.
    input  wire [31:0]               file,
    input  wire                      running,
    input  wire [63:0]               cycle,
    input  wire                      armed,
    input  wire                      draining,

    input  wire [SOURCES-1:0]        fired,
    input  wire [PAYLOADS_WIDTH-1:0] payloads,
    input  wire [LOST_BITS-1:0]      lost
);
`ifndef SYNTHESIS
    // It is a program, whose variables may have the names of top-level ports.
    /* verilator lint_off BLKSEQ */
    /* verilator lint_off VARHIDDEN */
    /* verilator lint_off WIDTH */
    /* verilator lint_off SYNCASYNCNET */
    localparam ENVELOPE_WORDS = 15, KEPT = HISTORY_ROWS > 0 ? HISTORY_ROWS : 1;

    reg [31:0]  words [0:ENVELOPE_WORDS + 2 * SOURCES + PAYLOADS_WIDTH / 32];
    // A word's four bytes, the lowest first, each have 256 entries.
    reg [31:0]  table_of [0:1023];
    reg [191:0] header;
    reg [31:0]  header_crc, crc, sequence_count;
    reg [63:0]  idle_at, discarded;
    // Each source's payload: where it begins, and its width.
    integer     offsets [0:SOURCES-1], widths [0:SOURCES-1];
    integer     s, w, length, content_bits;

    initial begin
        for (w = 0; w < 1024; w = w + 1) begin
            crc = w % 256;
            repeat (8 * (4 - w / 256)) crc = (crc >> 1) ^ (crc[0] ? 32'hEDB88320 : 32'd0);
            table_of[w] = crc;
        end
        header = {STREAM_ID, 128'd0, 32'hC1FC1FC1};
        for (w = 0; w < 16; w = w + 1) header[32 + 8*w +: 8] = UUID[8*(15-w) +: 8];
        header_crc = 32'hFFFFFFFF;
        for (w = 0; w < 192; w = w + 1)
            header_crc = (header_crc >> 1) ^ (header_crc[0] ^ header[w] ? 32'hEDB88320 : 32'd0);
        for (s = 0; s < SOURCES; s = s + 1) begin
            widths[s]  = PAYLOAD_BITS[16*s +: 16];
            offsets[s] = s == 0 ? 0 : offsets[s == 0 ? 0 : s - 1] + widths[s == 0 ? 0 : s - 1];
        end
    end

    reg [PAYLOADS_WIDTH+47:0] image;
    reg [SOURCES-1:0]         rest;
    reg [ID_BITS-1:0]         id;

    task write(input [63:0] when, input [SOURCES-1:0] which, input [PAYLOADS_WIDTH-1:0] fields);
        begin
            // After a $finish in the same time step, Icarus ends a process at its next system task.
            // This one keeps that from tearing the packet.
            $fwrite(file, "");
            length       = ENVELOPE_WORDS;
            content_bits = 32 * ENVELOPE_WORDS;
            s = 0;
            for (rest = which; rest != 0; rest = rest >> 1) begin
                if (rest[0]) begin
                    id    = s;
                    image = {fields >> offsets[s] & ~({PAYLOADS_WIDTH{1'b1}} << widths[s]), when[14-ID_BITS:0], id, 1'b0};
                    content_bits = 32 * length + 16 + widths[s];
                    while (32 * length < content_bits) begin
                        words[length] = image[31:0];
                        image         = image >> 32;
                        length        = length + 1;
                    end
                end
                s = s + 1;
            end
            words[6] = content_bits;
            words[7] = 32 * length + 32;
            {words[14], words[13], words[12], words[11], words[10], words[9], words[8]}
                = {discarded, sequence_count, when, when};
            // No argument is a constant: Verilator would put its bytes into the format, and stop at a zero.
            $fwrite(file, "%u%u%u%u%u%u%u%u", header, words[6], words[7], when, when, sequence_count,
                    words[13], words[14]);
            crc = header_crc;
            for (w = 6; w < length; w = w + 1) begin
                crc = crc ^ words[w];
                crc = table_of[{2'd0, crc[7:0]}] ^ table_of[{2'd1, crc[15:8]}]
                    ^ table_of[{2'd2, crc[23:16]}] ^ table_of[{2'd3, crc[31:24]}];
                if (w >= ENVELOPE_WORDS) $fwrite(file, "%u", words[w]);
            end
            $fwrite(file, "%u", ~crc);
            // A bench may read the file while it runs.
            $fflush(file);
            sequence_count = sequence_count + 1;
`ifdef HWTRACE_IDLE_CYCLES
            idle_at        = when + `HWTRACE_IDLE_CYCLES;
`else
            idle_at        = when + IDLE_CYCLES;
`endif
        end
    endtask

    // The history: the last rows, of which `rows` have come since the trigger was armed.
    reg [63:0]               kept_cycle    [0:KEPT-1];
    reg [SOURCES-1:0]        kept_fired    [0:KEPT-1];
    reg [PAYLOADS_WIDTH-1:0] kept_payloads [0:KEPT-1];
    reg [63:0]               rows, row, now;
    reg                      is_sending;

    // A second round of assignments follows those of the edge, and so comes after all that they cause.
    reg ticked = 1'b0, settled = 1'b0;
    always @(posedge clk) ticked <= !ticked;
    always @(posedge ticked or negedge ticked) settled <= ticked;

    wire waits = HISTORY_ROWS > 0 && (armed || draining);

    always @(posedge settled or negedge settled or negedge running)
        if (!running) begin
            {discarded, sequence_count, rows, is_sending} = {DISCARDED_AT_RESET, SEQUENCE_AT_RESET, 65'd0};
        end else if (fired != 0 || lost != 0 || is_sending == waits || (is_sending && cycle >= idle_at)) begin
            now = cycle + OWN_CLOCK;
            if (waits) begin
                if (is_sending) write(now - 1, 0, 0);
                if (armed && fired != 0) begin
                    {kept_cycle[rows % KEPT], kept_fired[rows % KEPT], kept_payloads[rows % KEPT]} = {now, fired, payloads};
                    rows = rows + 1;
                end
            end else begin
                for (row = rows > KEPT ? rows - KEPT : 0; row < rows; row = row + 1)
                    write(kept_cycle[row % KEPT], kept_fired[row % KEPT], kept_payloads[row % KEPT]);
                if (lost != 0) begin
                    // Empty packets place the loss in this cycle.
                    write(now, 0, 0);
                    discarded = discarded + lost;
                    write(now, 0, 0);
                end
                write(now, fired, payloads);
                rows = 0;
            end
            is_sending = !waits;
        end

    initial {discarded, sequence_count, rows, is_sending} = {DISCARDED_AT_RESET, SEQUENCE_AT_RESET, 65'd0};
    /* verilator lint_on SYNCASYNCNET */
    /* verilator lint_on WIDTH */
    /* verilator lint_on VARHIDDEN */
    /* verilator lint_on BLKSEQ */
`endif
endmodule

`default_nettype wire
