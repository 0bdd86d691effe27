// A queue in inferred RAM. It holds at least 2^DEPTH_LOG2 rows, and moves one a
// cycle each way, except that the last three rows come out more slowly.
//
// `push` is forbidden while `full`. Both levels may be one cycle late to fall.

`default_nettype none

module hwtrace_fifo #(
    // Bits in a row.
    parameter WIDTH = 32,
    // The RAM has 2^DEPTH_LOG2 rows; at least 3.
    parameter DEPTH_LOG2 = 9,
    // Whether `hold` and `skipped` are heard.
    parameter SKIPS = 0
) (
    input  wire             clk,
    input  wire             rst,
    input  wire             push,
    input  wire [WIDTH-1:0] in_data,
    output wire             full,
    output reg              nearly_full,  // at least six more rows fit, once this has risen
    output wire             mostly_full,  // three quarters
    output wire             half_full,
    output reg              empty,        // but for the output; one cycle late
    output reg  [DEPTH_LOG2:0] level,     // still counts a row fetched in the last cycle
    output reg              out_valid,
    input  wire             out_ready,
    output reg  [WIDTH-1:0] out_data,

    // `hold` keeps rows from coming out, and may rise only while there are none. Meanwhile
    // each cycle forgets the oldest `skipped`, which is zero at all other times.
    input  wire                  hold,
    input  wire [DEPTH_LOG2-1:0] skipped
);
    // No row is read in the cycle in which it is written.
    (* no_rw_check *) reg [WIDTH-1:0] rows [0:(1 << DEPTH_LOG2)-1];

    reg [DEPTH_LOG2-1:0] write_address, read_address;
    reg                  fetched;
    reg                  available;

    wire                  fetch   = available && (!out_valid || out_ready);
    wire                  held    = SKIPS != 0 && hold;
    wire [DEPTH_LOG2-1:0] passed  = SKIPS != 0 ? skipped : 0;
    wire [DEPTH_LOG2:0]   leaving = held ? -{1'b0, passed} : {DEPTH_LOG2+1{fetched}};

    assign full        = level[DEPTH_LOG2];
    assign mostly_full = full || &level[DEPTH_LOG2-1 -: 2];
    assign half_full   = |level[DEPTH_LOG2 -: 2];

    wire lacks_eight;

    hwtrace_at_least #(.BITS(DEPTH_LOG2 + 1), .LEAST((1 << DEPTH_LOG2) - 8)) brim (.number(level), .holds(lacks_eight));

    always @(posedge clk) begin
        nearly_full <= !rst && lacks_eight;
        empty       <= level == 0;
    end

    // Writing the free row in every cycle keeps `push` off the RAM's enables.
    always @(posedge clk) begin
        if (!full) rows[write_address] <= in_data;
        if (fetch) out_data <= rows[read_address];
    end

    always @(posedge clk)
        if (rst) begin
            write_address <= 0;
            read_address  <= 0;
            level         <= 0;
            fetched       <= 1'b0;
            available     <= 1'b0;
            out_valid     <= 1'b0;
        end else begin
            if (push) write_address <= write_address + 1'b1;
            if (fetch || held) read_address <= read_address + (held ? passed : 1);
            level     <= level + leaving + {{DEPTH_LOG2{1'b0}}, push};
            fetched   <= fetch;
            available <= !held && (|level[DEPTH_LOG2:2] || (|level[1:0] && !available && !fetched));
            out_valid <= available || (out_valid && !out_ready);
        end
endmodule

`default_nettype wire
