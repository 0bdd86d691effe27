// While the trigger is armed, keeps a stream's closed packets from being sent, and forgets
// the oldest as soon as the later ones fill half of the rows or half of the marks.
//
// A packet gets its sequence count as it is sent, and forgetting drops no event, so the
// trace shows no loss. The stream must have nothing to send when `armed` rises.

`default_nettype none

module hwtrace_history #(
    // These two are hwtrace_stream's.
    parameter ROWS_LOG2 = 9,
    parameter MARKS_LOG2 = 6
) (
    input  wire                 clk,
    input  wire                 rst,
    input  wire                 armed,

    // From hwtrace_gate.
    input  wire                 keep,
    input  wire                 close,

    output wire                 hold,       // nothing may be read from the rows or the marks
    output reg                  skip,       // the oldest mark is forgotten,
    output reg  [ROWS_LOG2-1:0] skip_rows   // and so many rows; zero without `skip`
);
    // The rows that come between a cause and the fall of `armed` are no history.
    localparam [ROWS_LOG2-1:0] ENOUGH = (1 << (ROWS_LOG2 - 1)) + 4;

    reg                  was_armed, kept, surplus;
    reg  [ROWS_LOG2-1:0] open_rows, all_rows, later_rows;
    reg  [2:0]           resting;  // lets `surplus` catch up with `skip`
    wire [ROWS_LOG2-1:0] oldest_rows;
    wire                 any_closed, many_closed, unused_full;

    wire                 clear          = rst || !armed;
    wire [ROWS_LOG2-1:0] open_rows_next = open_rows + {{ROWS_LOG2-1{1'b0}}, kept};
    wire                 forget         = surplus && resting == 0 && !clear;

    assign hold = armed || was_armed;

    hwtrace_fifo #(.WIDTH(ROWS_LOG2), .DEPTH_LOG2(MARKS_LOG2)) lengths (
        .clk(clk), .rst(clear), .push(close), .in_data(open_rows_next),
        .full(unused_full), .half_full(many_closed),
        .out_valid(any_closed), .out_ready(skip), .out_data(oldest_rows),
        .hold(1'b0), .skip_rows({MARKS_LOG2{1'b0}})
    );

    always @(posedge clk) begin
        was_armed  <= armed;
        kept       <= keep && !clear;
        open_rows  <= close || clear ? 0 : open_rows_next;
        all_rows   <= clear ? 0 : all_rows - skip_rows + {{ROWS_LOG2-1{1'b0}}, kept};
        later_rows <= all_rows - oldest_rows;
        surplus    <= any_closed && (many_closed || later_rows >= ENOUGH);
        resting    <= clear || !any_closed ? 3'b111 : {resting[1:0], forget};
        skip       <= forget;
        skip_rows  <= forget ? oldest_rows : 0;
    end
endmodule

`default_nettype wire
