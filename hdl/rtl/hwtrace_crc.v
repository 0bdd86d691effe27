// Puts the CRC-32 (zlib's) of a packet's bytes in place of its last byte, as four bytes, the lowest first.

`default_nettype none

module hwtrace_crc (
    input  wire       clk,
    input  wire       rst,

    input  wire       in_valid,
    output wire       in_ready,
    input  wire [7:0] in_data,
    input  wire       in_last,

    output reg        out_valid,
    input  wire       out_ready,
    output reg  [7:0] out_data,
    output reg        out_last
);
    // A top-level port may have the name of a function's variable.
    /* verilator lint_off VARHIDDEN */
    // Row i says which bits make bit i after `steps` shifts. Flat XORs of these
    // synthesize to half the depth of the usual loop.
    function [32*32-1:0] taps_after(input integer steps);
        integer from, to, n;
        reg [31:0] state;
        for (from = 0; from < 32; from = from + 1) begin
            state = 32'd1 << from;
            for (n = 0; n < steps; n = n + 1)
                state = (state >> 1) ^ (state[0] ? 32'hEDB88320 : 32'd0);
            for (to = 0; to < 32; to = to + 1) taps_after[32*to + from] = state[to];
        end
    endfunction
    /* verilator lint_on VARHIDDEN */

    localparam [32*32-1:0] TAPS = taps_after(8);

    reg [31:0] crc;
    reg        is_busy;       // with the trailer's last three bytes,
    reg [2:0]  trailer_byte;  // one-hot, or zero

    wire advance    = !out_valid || out_ready;
    wire offered    = in_valid || is_busy;
    wire in_trailer = in_last || is_busy;
    wire begins     = in_valid && in_last && !is_busy;

    // With its low bits cleared the register merely shifts, which sends the trailer.
    wire [31:0] mixed = {crc[31:8], in_trailer ? 8'd0 : crc[7:0] ^ in_data};

    assign in_ready = advance && !is_busy;

    integer i;
    always @(posedge clk) begin
        if (advance) {out_last, out_data} <= {trailer_byte[2], in_trailer ? ~crc[7:0] : in_data};
        if (rst || (advance && trailer_byte[2]))
            crc <= 32'hFFFFFFFF;
        else if (advance && offered)
            for (i = 0; i < 32; i = i + 1) crc[i] <= ^(mixed & TAPS[32*i +: 32]);

        if (rst) begin
            {out_valid, is_busy, trailer_byte} <= 5'd0;
        end else if (advance) begin
            out_valid    <= offered;
            is_busy      <= begins || |trailer_byte[1:0];
            trailer_byte <= {trailer_byte[1:0], begins};
        end
    end
endmodule

`default_nettype wire
