// Appends to each packet the CRC-32 (zlib's) of all its bytes, lowest byte first.

`default_nettype none

module hwtrace_crc #(
    // Bits in a beat: 8 or 32.
    parameter WIDTH = 8
) (
    input  wire             clk,
    input  wire             rst,
    input  wire             in_valid,
    output wire             in_ready,
    input  wire [WIDTH-1:0] in_data,
    input  wire             in_last,
    output reg              out_valid,
    input  wire             out_ready,
    output reg  [WIDTH-1:0] out_data,
    output reg              out_last
);
    localparam BEATS = 32 / WIDTH;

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

    localparam [32*32-1:0] TAPS = taps_after(WIDTH);

    reg [31:0]      crc;
    reg             in_trailer;
    reg [BEATS-1:0] trailer_beat;  // one-hot, or zero
    reg [31:0]      mixed;

    wire advance = !out_valid || out_ready;
    wire offered = in_valid || in_trailer;
    wire ends    = trailer_beat[BEATS-1];

    assign in_ready = advance && !in_trailer;

    // With its low bits cleared the register merely shifts, which sends the trailer.
    always @* begin
        mixed            = crc;
        mixed[WIDTH-1:0] = in_trailer ? 0 : crc[WIDTH-1:0] ^ in_data;
    end

    integer i;
    always @(posedge clk) begin
        if (advance) begin
            out_data <= in_trailer ? ~crc[WIDTH-1:0] : in_data;
            out_last <= ends;
        end
        if (rst || (advance && ends))
            crc <= 32'hFFFFFFFF;
        else if (advance && offered)
            for (i = 0; i < 32; i = i + 1) crc[i] <= ^(mixed & TAPS[32*i +: 32]);
    end

    always @(posedge clk)
        if (rst) begin
            out_valid    <= 1'b0;
            in_trailer   <= 1'b0;
            trailer_beat <= 0;
        end else if (advance) begin
            out_valid       <= offered;
            in_trailer      <= in_trailer ? !ends : in_valid && in_last;
            trailer_beat    <= trailer_beat << 1;
            trailer_beat[0] <= !in_trailer && in_valid && in_last;
        end
endmodule

`default_nettype wire
