// Reports the overdue spans of two stopwatches, the first before the second, as there is room.
//
// Like every source, it shows what happened in one cycle during the next.

`default_nettype none

module hwtrace_stuck #(
    // The width of the event's fields.
    parameter BITS = 32,
    // So many of their lowest bits are shown even of the second while it is `blank`.
    parameter KEPT_BITS = 1
) (
    input  wire            clk,
    input  wire            rst,
    input  wire            has_room,
    input  wire [1:0]      overdue,
    input  wire [BITS-1:0] first_fields,
    input  wire [BITS-1:0] second_fields,
    input  wire            blank,
    output wire [1:0]      reported,
    output reg             fired = 1'b0,
    output reg  [BITS-1:0] payload
);
    reg is_free = 1'b0;

    assign reported = {overdue[1] && !overdue[0], overdue[0]} & {2{is_free && !rst}};

    always @(posedge clk) begin
        is_free <= has_room && !fired && reported == 0 && !rst;
        {fired, payload} <= {|reported, overdue[0] ? first_fields : second_fields};
        if (blank && !overdue[0]) payload[BITS-1:KEPT_BITS] <= 0;
    end
endmodule

`default_nettype wire
