// Brings the rows of sources on another clock into `clk`, where their stream stamps them.
//
// The far side gathers LANES of its cycles into one wide row, so that rows come less often
// than `clk` ticks. The queue therefore does not back up: it loses nothing, and its delay does
// not depend on the load. A row comes out 1 to LANES far cycles and 2 to 4 cycles of `clk`
// later than a source on `clk` would show it.
//
// If the far clock is faster than LANES allows for, the queue fills. The events that find it full
// are counted, and the next row tells how many were `lost`.
//
// The far clock may pause, and neither side's reset concerns the other. So the far side has
// none, and begins from power-up values.

`default_nettype none

module hwtrace_row_crossing #(
    // How many sources there are.
    parameter SOURCES = 1,
    // The width of all their payloads together.
    parameter PAYLOADS_WIDTH = 32,
    // So many far cycles must last longer than one of `clk`.
    parameter LANES = 2,
    // The width of `lost`. It must hold all that can come while the queue stays full.
    parameter LOST_BITS = 6
) (
    input  wire                            clk,
    input  wire                            rst,
    // The earliest cycle is lowest.
    output wire [LANES*SOURCES-1:0]        fired,
    output reg  [LANES*PAYLOADS_WIDTH-1:0] payloads,
    output wire [LOST_BITS-1:0]            lost,

    input  wire                            far_clk,
    input  wire [SOURCES-1:0]              far_fired,
    input  wire [PAYLOADS_WIDTH-1:0]       far_payloads,
    input  wire [LOST_BITS-1:0]            far_dropped  // events that their sources have lost
);
    // Pointers count in Gray code. This is each one's successor, that of 0 lowest.
    localparam [63:0] NEXT = 64'hEAFD_9B80_574C_2631;

    reg                             clocked = 1'b0;  // the sources have seen their reset
    wire [LANES*SOURCES-1:0]        gathered_fired;
    wire [LANES*PAYLOADS_WIDTH-1:0] gathered_payloads;
    wire                            complete;

    assign gathered_fired[(LANES-1)*SOURCES +: SOURCES] = far_fired & {SOURCES{clocked}};
    assign gathered_payloads[(LANES-1)*PAYLOADS_WIDTH +: PAYLOADS_WIDTH] = far_payloads;

    generate
        if (LANES == 1) begin : alone
            assign complete = 1'b1;
        end else begin : gathering
            reg [LANES-1:0]                    lane = 1;  // one-hot
            reg [(LANES-1)*SOURCES-1:0]        earlier_fired = 0;
            reg [(LANES-1)*PAYLOADS_WIDTH-1:0] earlier_payloads;

            assign complete = lane[LANES-1];
            assign gathered_fired[0 +: (LANES-1)*SOURCES] = earlier_fired;
            assign gathered_payloads[0 +: (LANES-1)*PAYLOADS_WIDTH] = earlier_payloads;

            always @(posedge far_clk) begin
                lane             <= {lane[LANES-2:0], lane[LANES-1]};
                earlier_fired    <= gathered_fired[LANES*SOURCES-1:SOURCES];
                earlier_payloads <= gathered_payloads[LANES*PAYLOADS_WIDTH-1:PAYLOADS_WIDTH];
            end
        end
    endgenerate

    reg  [LANES*(SOURCES+PAYLOADS_WIDTH)+LOST_BITS-1:0] beats [0:15];
    reg  [3:0]           written_gray = 4'd0, read_gray = 4'd0;
    wire [3:0]           seen_written_gray, seen_read_gray;
    reg  [LOST_BITS-1:0] far_lost = 0, gathered_events;
    reg                  has_lost = 1'b0;

    hwtrace_synchronizer #(.WIDTH(4)) there (.clk(clk), .in(written_gray), .out(seen_written_gray));
    hwtrace_synchronizer #(.WIDTH(4)) back (.clk(far_clk), .in(read_gray), .out(seen_read_gray));

    integer i;
    always @* begin
        gathered_events = 0;
        for (i = 0; i < LANES * SOURCES; i = i + 1)
            gathered_events = gathered_events + {{LOST_BITS-1{1'b0}}, gathered_fired[i]};
    end

    wire [3:0]           next_written_gray = NEXT[4*written_gray +: 4];
    wire [LOST_BITS-1:0] dropped           = far_dropped & {LOST_BITS{clocked}};
    wire                 is_due            = complete && (|gathered_fired || has_lost);

    always @(posedge far_clk) begin
        clocked             <= 1'b1;
        beats[written_gray] <= {far_lost, gathered_fired, gathered_payloads};
        if (is_due && next_written_gray != seen_read_gray)
            {has_lost, far_lost, written_gray} <= {|dropped, dropped, next_written_gray};
        else
            {has_lost, far_lost} <= {has_lost || is_due || |dropped, far_lost + dropped + (gathered_events & {LOST_BITS{is_due}})};
    end

    reg                     valid;
    reg [LANES*SOURCES-1:0] row_fired;
    reg [LOST_BITS-1:0]     row_lost;

    wire available = read_gray != seen_written_gray;

    assign fired = row_fired & {LANES*SOURCES{valid}};
    assign lost  = row_lost & {LOST_BITS{valid}};

    always @(posedge clk) begin
        {row_lost, row_fired, payloads} <= beats[read_gray];
        valid <= available && !rst;
        if (rst) read_gray <= seen_written_gray;
        else if (available) read_gray <= NEXT[4*read_gray +: 4];
    end
endmodule

`default_nettype wire
