// Counts cycles for all the streams of one clock, and gives them their rhythm.
//
// Time is cut into windows of 16 cycles. A stream closes at most one packet a
// window, and spends the next window writing that packet's mark, one 16-bit
// slice a step. So only the bits of an event header are ever needed at once,
// and the 64-bit time can be a ring.
//
//     stamp[3:0]   14  15   0   1   2      sources, one cycle behind their ports
//     step         13  14  15   0   1      accounting, one cycle behind that
//     window_end    .   1   .   .   .
//     settle        .   .   1   .   .
//
// A window of no cycles settles right after reset, so that the first packet gets its beginning.

`default_nettype none

module hwtrace_timebase #(
    // The width of an event's id; 4 to 8. The rest of its header's 15 or 31 bits are time.
    parameter ID_BITS = 4,
    // `flush_tick` comes every 2^FLUSH_LOG2 cycles; 4 to 26.
    parameter FLUSH_LOG2 = 19,
    // `idle_tick` comes every 2^IDLE_LOG2 cycles; 4 to 26.
    parameter IDLE_LOG2 = 24,
    // For tests: the number of the first cycle out of reset; a multiple of 16.
    parameter [63:0] CYCLE_AT_RESET = 0
) (
    input  wire                  clk,
    input  wire                  rst,
    output wire [30-ID_BITS:0]   stamp,       // the low bits of the previous cycle's number
    output reg                   window_end,
    output reg                   settle,
    output reg  [3:0]            step,
    output reg                   started,     // the window of no cycles has settled
    output wire [15:0]           time_slice,  // slice step[1:0] of the settled window's first cycle
    output reg                   flush_tick,
    output reg                   idle_tick,
    output reg                   near_tick,   // every quarter of the range of a short header,
    output reg                   age_tick     // and of a long one
);
    generate
        if (CYCLE_AT_RESET[3:0] != 0) begin : bad_parameter
            CYCLE_AT_RESET_must_be_a_multiple_of_16 stop ();
        end
    endgenerate

    reg [26:0] count;
    assign stamp = count[30-ID_BITS:0];

    reg [3:0] phase;
    reg       stamp_carry;   // into count[15], worked out well before it is needed
    reg       is_under_way;  // so has the first true one
    reg       next_window;   // the ring's last lap of this window begins

    always @(posedge clk) begin
        count[3:0]  <= phase;
        step        <= count[3:0];
        stamp_carry <= phase == 4'd15 && &count[14:4];
        next_window <= step == 4'd11 && is_under_way;
        if (rst) begin
            phase        <= 4'd0;
            stamp_carry  <= 1'b0;
            window_end   <= 1'b1;
            settle       <= 1'b0;
            started      <= 1'b0;
            is_under_way <= 1'b0;
            next_window  <= 1'b0;
            count[26:4]  <= CYCLE_AT_RESET[26:4];
        end else begin
            phase        <= phase + 4'd1;
            window_end   <= phase == 4'd15;
            settle       <= window_end;
            started      <= started || settle;
            is_under_way <= is_under_way || (started && settle);
            if (window_end && started) count[14:4] <= count[14:4] + 11'd1;
            if (stamp_carry) count[26:15] <= count[26:15] + 1'b1;
        end
    end

    hwtrace_ring #(.SLICES(4), .AT_RESET(CYCLE_AT_RESET)) windows (
        .clk(clk), .rst(rst), .turn(started), .top(&step[1:0]),
        .addend({11'd0, next_window, 4'd0}), .slice(time_slice)
    );

    // A tick follows each change of one bit of the count.
    wire [3:0] watched = {count[FLUSH_LOG2], count[IDLE_LOG2], count[13-ID_BITS], count[29-ID_BITS]};
    reg  [3:0] watched_q;

    always @(posedge clk) begin
        watched_q <= watched;
        {flush_tick, idle_tick, near_tick, age_tick} <= settle ? watched ^ watched_q : 4'd0;
    end
endmodule

`default_nettype wire
