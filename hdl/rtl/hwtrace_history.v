// While the trigger is armed, keeps a stream's closed packets from being sent, and forgets
// the oldest as soon as the later ones fill half of the store or half of the marks.
//
// A packet gets its sequence count as it is sent, and forgetting drops no event, so the
// trace shows no loss. The stream must have nothing to send when `armed` rises.

`default_nettype none

module hwtrace_history #(
    // The store's last queue has 2^DEPTH_LOG2 places, and the marks' 2^MARKS_LOG2.
    parameter DEPTH_LOG2 = 9,
    parameter MARKS_LOG2 = 6
) (
    input  wire                  clk,
    input  wire                  rst,
    input  wire                  armed,

    input  wire [DEPTH_LOG2:0]   level,    // the places that are in use
    input  wire                  close,    // a packet has ended,
    input  wire [DEPTH_LOG2-1:0] length,   // which takes or will take so many

    output wire                  hold,     // nothing may be read from the store or the marks
    output reg                   skip,     // the oldest mark is forgotten,
    output reg  [DEPTH_LOG2-1:0] skipped   // and so many places; zero without `skip`
);
    // The rows that come between a cause and the fall of `armed` are no history.
    localparam [DEPTH_LOG2:0] ENOUGH = (1 << (DEPTH_LOG2 - 1)) + 4;

    reg                   was_armed, surplus, is_incomplete;
    reg  [DEPTH_LOG2:0]   later;
    reg  [2:0]            resting;  // lets `surplus` catch up with `skip`
    wire [DEPTH_LOG2-1:0] oldest;
    wire                  any_closed, many_closed;
    wire [MARKS_LOG2+4:0] unused_levels;

    wire clear  = rst || !armed;
    wire forget = surplus && resting == 0 && !clear;

    assign hold = armed || was_armed;

    hwtrace_fifo #(.WIDTH(DEPTH_LOG2), .DEPTH_LOG2(MARKS_LOG2)) lengths (
        .clk(clk), .rst(clear), .push(close), .in_data(length),
        .full(unused_levels[0]), .nearly_full(unused_levels[1]), .mostly_full(unused_levels[2]),
        .half_full(many_closed), .empty(unused_levels[3]), .level(unused_levels[MARKS_LOG2+4:4]),
        .out_valid(any_closed), .out_ready(skip), .out_data(oldest),
        .hold(1'b0), .skipped({MARKS_LOG2{1'b0}})
    );

    always @(posedge clk) begin
        was_armed              <= armed;
        {is_incomplete, later} <= {1'b0, level} - {2'd0, oldest};
        surplus                <= any_closed && !is_incomplete && (many_closed || later >= ENOUGH);
        resting                <= clear || !any_closed ? 3'b111 : {resting[1:0], forget};
        skip                   <= forget;
        skipped                <= forget ? oldest : 0;
    end
endmodule

`default_nettype wire
