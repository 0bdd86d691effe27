// Tells a source on another clock whether its stream has room for one of its events. After each such
// event the answer is no, until the stream's own has had time to come.

`default_nettype none

module hwtrace_permit #(
    // That time, in cycles of `far_clk`.
    parameter [31:0] CYCLES = 24
) (
    input  wire clk,
    input  wire has_room,

    input  wire far_clk,
    input  wire far_fired,
    output wire far_has_room
);
    localparam BITS = $clog2(CYCLES);

    reg          room = 1'b0;
    reg [BITS:0] left = 0;  // counts down to -1
    wire         seen_room;

    hwtrace_synchronizer there (.clk(far_clk), .in(room), .out(seen_room));

    assign far_has_room = seen_room && left[BITS];

    always @(posedge clk) room <= has_room;

    always @(posedge far_clk)
        if (far_fired) left <= CYCLES[BITS:0] - 1'b1;
        else if (!left[BITS]) left <= left - 1'b1;
endmodule

`default_nettype wire
