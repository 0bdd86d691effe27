// One step of a loaded sequence. It opens when the step before has happened, and then is one of these:
//
//     counted   happens once it has held so many times; a plain step needs one
//     timed     happens if it holds within so many cycles of the latest opening
//     absent    happens if it does not hold for so many cycles from the earliest
//
// All its inputs are of one cycle of the design, and `happened` follows them by one.

`default_nettype none

module hwtrace_step #(
    // That of the first of its two registers.
    parameter ADDRESS = 0
) (
    input  wire        clk,
    input  wire        clear,
    input  wire [44:0] writes,
    input  wire        opens,
    input  wire        holds,
    input  wire        has_rival,  // so it cannot follow the step before in this very cycle
    output reg         happened
);
    wire [31:0] negated;
    wire [27:0] unused_setting;
    wire        is_first, is_timed, is_absent, at_once, due;

    hwtrace_register #(.ADDRESS(ADDRESS), .WORDS(2)) setting (
        .clk(clk), .rst(1'b0), .writes(writes),
        .out({unused_setting, is_absent, is_timed, is_first, at_once, negated})
    );

    reg is_open;

    wire is_counted = !is_timed && !is_absent;
    wire still_open = is_open && !(is_timed && due);
    wire counts     = holds && (is_first || still_open || (opens && !has_rival));
    wire happens    = is_absent ? is_open && due && !holds : counts && (is_timed || due);
    wire closes     = is_counted ? happens : holds;

    hwtrace_countdown countdown (
        .clk(clk), .load(clear || (is_timed ? opens : closes || (is_absent && !is_open))),
        .step(counts || !is_counted), .negated(negated), .at_once(at_once), .due(due)
    );

    always @(posedge clk) begin
        is_open  <= !clear && (closes ? opens && has_rival : opens || still_open);
        happened <= !clear && happens;
    end
endmodule

`default_nettype wire
