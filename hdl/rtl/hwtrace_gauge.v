// The `gauge` source: a level's least, greatest and last value, sampled at each
// `tick`. A sample covers the earlier cycles back to the last sample that was
// kept, so a dropped sample loses no extreme.
//
// Like every source, it shows what happened in one cycle during the next.

`default_nettype none

module hwtrace_gauge #(
    // The level's width; at least 1.
    parameter BITS = 8,
    // Whether the level is two's complement.
    parameter SIGNED = 0
) (
    input  wire              clk,
    input  wire              rst,
    input  wire              tick,
    input  wire [BITS-1:0]   value,
    input  wire              accepting,  // the stream keeps what is fired now
    output wire              fired,
    output wire [3*BITS-1:0] payload
);
    // With its sign inverted, a signed number sorts as an unsigned one.
    localparam [BITS-1:0] SIGN = SIGNED != 0 ? ~({BITS{1'b1}} >> 1) : 0;

    assign fired = tick;

    reg [BITS-1:0] level, least, greatest, last;
    reg [1:0]      was_reset;

    wire afresh = was_reset[1] || (fired && accepting);

    assign payload = {last, greatest, least};

    always @(posedge clk) begin
        was_reset <= {was_reset[0], rst};
        level     <= value;
        last      <= level;
        if (afresh || (level ^ SIGN) < (least ^ SIGN)) least <= level;
        if (afresh || (level ^ SIGN) > (greatest ^ SIGN)) greatest <= level;
    end
endmodule

`default_nettype wire
