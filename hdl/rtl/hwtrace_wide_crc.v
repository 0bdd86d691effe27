// Puts the CRC-32 (zlib's) of a packet's bytes in its last 32 bits, which must come as zeros.
// It pauses for a cycle after each packet.
//
// Data is shifted in at the register's top, so the CRC is ready once those zeros have gone in too.
// The last beat therefore needs no logic of its own.

`default_nettype none

module hwtrace_wide_crc #(
    // Bits in a beat: 32, 64 or 128.
    parameter WIDTH = 64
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
    localparam BITS = WIDTH + 32;
    // It is all ones after 32 shifts.
    localparam [31:0] START = 32'h9226F562;

    // A top-level port may have the name of a function's variable.
    /* verilator lint_off VARHIDDEN */
    // Row i says which bits of {data, register} make the register's bit i.
    function [32*BITS-1:0] taps_of(input [31:0] polynomial);
        integer from, to;
        reg [31:0] state;
        begin
            state = 32'h8000_0000;
            for (from = BITS - 1; from >= 0; from = from - 1) begin
                for (to = 0; to < 32; to = to + 1) taps_of[BITS*to + from] = state[to];
                state = (state >> 1) ^ (state[0] ? polynomial : 32'd0);
            end
        end
    endfunction
    /* verilator lint_on VARHIDDEN */

    localparam [32*BITS-1:0] TAPS = taps_of(32'hEDB88320);

    reg [WIDTH-1:0] data_1, data_2;
    reg             valid_1, valid_2, last_1, last_2;
    reg [31:0]      of_data, crc;

    wire [31:0] next_of_data, next_crc;

    genvar i;
    generate
        for (i = 0; i < 32; i = i + 1) begin : of_bit
            assign next_of_data[i] = ^(in_data & TAPS[BITS*i + 32 +: WIDTH]);
            assign next_crc[i]     = ^(crc & TAPS[BITS*i +: 32]) ^ of_data[i];
        end
    endgenerate

    wire advance  = !out_valid || out_ready;
    wire is_taken = in_valid && !last_1;

    assign in_ready = advance && !last_1;

    always @(posedge clk) begin
        if (advance) begin
            {data_1, of_data}         <= {in_data, next_of_data};
            {last_2, data_2}          <= {last_1, data_1};
            {out_last, out_data}      <= {last_2, data_2};
            if (last_2) out_data[WIDTH-1 -: 32] <= ~crc;
        end
        if (rst || (advance && last_2 && valid_2)) crc <= START;
        else if (advance && valid_1) crc <= next_crc;

        if (rst) {valid_1, last_1, valid_2, out_valid} <= 4'd0;
        else if (advance) {valid_1, last_1, valid_2, out_valid} <= {is_taken, is_taken && in_last, valid_1, valid_2};
    end
endmodule

`default_nettype wire
