// Turns rows into the 32-bit words of their events, one word a cycle: for each
// source that fired, in order, an event header and the payload, padded with zeros.

`default_nettype none

module hwtrace_serializer #(
    // The widths of an event header's two parts.
    parameter ID_BITS = 5,
    parameter STAMP_BITS = 27,
    // How many sources the stream has.
    parameter SOURCES = 1,
    // A source's event id is its index, modulo this.
    parameter IDS = SOURCES,
    // Each source's payload width, as 16-bit numbers; source 0 is lowest.
    parameter [16*SOURCES-1:0] PAYLOAD_BITS = 32,
    // The width of `in_payloads`.
    parameter PAYLOADS_WIDTH = 32
) (
    input  wire                      clk,
    input  wire                      rst,
    input  wire                      in_valid,
    output wire                      in_ready,
    input  wire [SOURCES-1:0]        in_fired,  // never zero
    input  wire [STAMP_BITS-1:0]     in_stamp,
    input  wire [PAYLOADS_WIDTH-1:0] in_payloads,
    output reg                       out_valid,
    input  wire                      out_ready,
    output reg  [31:0]               out_data
);
    localparam HEADER_BITS = ID_BITS + STAMP_BITS;

    // A top-level port may have the name of a function's variable.
    /* verilator lint_off VARHIDDEN */
    // The payloads of the first `count` sources, each with `extra` bits and rounded up
    // to `unit` bits, in units.
    function integer payloads_in(input integer unit, input integer extra, input integer count);
        integer s;
        begin
            payloads_in = 0;
            for (s = 0; s < count; s = s + 1)
                payloads_in = payloads_in + ({16'd0, PAYLOAD_BITS[16*s +: 16]} + extra + unit - 1) / unit;
        end
    endfunction
    /* verilator lint_on VARHIDDEN */

    localparam WORDS = payloads_in(32, HEADER_BITS, SOURCES);

    // The row as it would be sent had every source fired, and the words that are due.
    wire [32*WORDS-1:0] words;
    wire [WORDS-1:0]    due;

    genvar id;
    generate
        for (id = 0; id < SOURCES; id = id + 1) begin : source
            localparam [31:0] ID     = id % IDS;
            localparam        OFFSET = payloads_in(1, 0, id);
            localparam        BITS   = {16'd0, PAYLOAD_BITS[16*id +: 16]};
            localparam        FIRST  = payloads_in(32, HEADER_BITS, id);
            localparam        USED   = HEADER_BITS + BITS;
            localparam        LENGTH = (USED + 31) / 32;

            assign due[FIRST +: LENGTH]           = {LENGTH{in_fired[id]}};
            assign words[32*FIRST +: HEADER_BITS] = {in_stamp, ID[ID_BITS-1:0]};
            if (BITS != 0) begin : payload
                assign words[32*FIRST+HEADER_BITS +: BITS] = in_payloads[OFFSET +: BITS];
            end
            if (USED % 32 != 0) begin : padding
                assign words[32*(FIRST+LENGTH)-1 : 32*FIRST+USED] = 0;
            end
        end
    endgenerate
    wire unused_without_fields = |in_payloads;

    reg [WORDS-1:0] passed;       // words of this row that need no more attention
    reg [WORDS-1:0] passed_next;
    reg [31:0]      word;         // the first word that is due and not passed
    reg             found, more;

    integer i;
    always @* begin
        word  = 32'd0;
        found = 1'b0;
        more  = 1'b0;
        for (i = 0; i < WORDS; i = i + 1) begin
            passed_next[i] = !found;
            word  = word | (words[32*i +: 32] & {32{due[i] && !passed[i] && !found}});
            more  = more || (due[i] && found);
            found = found || (due[i] && !passed[i]);
        end
    end

    wire advance = !out_valid || out_ready;

    assign in_ready = advance && !more;

    always @(posedge clk) begin
        if (advance) out_data <= word;
        if (rst) begin
            out_valid <= 1'b0;
            passed    <= 0;
        end else if (advance) begin
            out_valid <= in_valid;
            passed    <= in_valid && more ? passed_next & ({WORDS{1'b1}} >> 1) : 0;
        end
    end
endmodule

`default_nettype wire
