// Fills each packet with zeros up to a fixed length, and writes that size into its
// `packet_size`, which data and metadata packets have in the same place.
// No packet may be longer.

`default_nettype none

module hwtrace_pad #(
    // Bits in a beat: 8 or 32.
    parameter WIDTH = 8,
    // What `packet_size` becomes.
    parameter [31:0] PACKET_BITS = 32768,
    // How much of that a later stage adds.
    parameter TRAILER_BITS = 32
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
    localparam        BITS         = $clog2(PACKET_BITS / WIDTH);
    localparam        SIZE_BEATS   = 32 / WIDTH;
    localparam [31:0] BEFORE_SIZE  = 7 * SIZE_BEATS - 1;
    localparam [31:0] NEXT_IS_LAST = (PACKET_BITS - TRAILER_BITS) / WIDTH - 2;

    reg [BITS-1:0]       position;
    reg [SIZE_BEATS-1:0] size_beat;  // one-hot, or zero
    reg                  padding, last;
    reg [WIDTH-1:0]      data;

    wire advance = !out_valid || out_ready;
    wire offered = in_valid || padding;

    assign in_ready = advance && !padding;

    integer i;
    always @* begin
        data = padding ? 0 : in_data;
        for (i = 0; i < SIZE_BEATS; i = i + 1)
            if (size_beat[i]) data = PACKET_BITS[WIDTH*i +: WIDTH];
    end

    always @(posedge clk) begin
        if (advance) {out_last, out_data} <= {last, data};
        if (rst) begin
            {position, size_beat, padding, last, out_valid} <= 0;
        end else if (advance) begin
            out_valid <= offered;
            if (offered) begin
                position     <= last ? 0 : position + 1'b1;
                size_beat    <= size_beat << 1;
                size_beat[0] <= position == BEFORE_SIZE[BITS-1:0];
                padding      <= (padding || in_last) && !last;
                last         <= position == NEXT_IS_LAST[BITS-1:0];
            end
        end
    end
endmodule

`default_nettype wire
