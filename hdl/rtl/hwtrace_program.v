// The condition that the host loads into the trigger, and how long that then stays fired.
//
// A term hits in a cycle in which it holds and one of its events comes, one of its comparators has
// moved, or the condition has just begun to run. A step holds when one of its terms hits. Each step
// works a cycle behind the one before, so `fires` follows the sources by 4 + STEPS cycles.

`default_nettype none

module hwtrace_program #(
    // These three are hwtrace_matcher's.
    parameter TERMS = 4,
    parameter WORDS = 1,
    parameter EVENTS = 1,
    // From 1 to 16. A shorter sequence takes the last ones.
    parameter STEPS = 4
) (
    input  wire                clk,
    input  wire                rst,
    input  wire [44:0]         writes,

    // What the sources show now.
    input  wire [EVENTS-1:0]   fired,
    input  wire [32*WORDS-1:0] words,

    // With hwtrace_trigger.
    input  wire                armed,
    input  wire                arm,
    input  wire                trigger_out,
    output wire                is_loaded,  // in place of the described conditions
    output wire                is_deaf,    // to `trigger_in` too: while it is loaded, and once it is spent
    output wire                fires,
    output wire                has_after,  // in place of the described one
    output wire                is_over
);
    localparam MODE = 'h001, AFTER = 'h002, FIRST_STEP = 'h010, FIRST_TERM = 'h100;

    wire [31:0] negated;
    wire [25:0] unused_mode;
    wire        runs, once, is_endless, at_once, due;

    hwtrace_register #(.ADDRESS(MODE)) mode (
        .clk(clk), .rst(rst), .writes(writes),
        .out({unused_mode, is_endless, at_once, has_after, once, runs, is_loaded})
    );
    hwtrace_register #(.ADDRESS(AFTER)) after (.clk(clk), .rst(1'b0), .writes(writes), .out(negated));
    hwtrace_countdown countdown (
        .clk(clk), .load(!trigger_out), .step(1'b1), .negated(negated), .at_once(at_once), .due(due)
    );
    assign is_over = due && !is_endless;

    reg       is_spent, clear;
    reg [2:0] running;  // as it was one, two and three cycles ago

    wire is_start = !running[2];

    assign is_deaf = is_loaded && (!runs || is_spent);

    always @(posedge clk) begin
        is_spent <= runs && !arm && (is_spent || (once && fires));
        running  <= {running[1:0], runs && armed && !is_spent};
        clear    <= !running[0];
    end

    wire [TERMS-1:0]        moved, truth;
    wire [TERMS*EVENTS-1:0] events;
    wire [EVENTS-1:0]       came;

    hwtrace_matcher #(.ADDRESS(FIRST_TERM), .TERMS(TERMS), .WORDS(WORDS), .EVENTS(EVENTS)) matcher (
        .clk(clk), .writes(writes), .words(words), .moved(moved), .truth(truth), .events(events)
    );
    hwtrace_delay #(.BITS(EVENTS), .CYCLES(2)) beside (.clk(clk), .in(fired), .out(came));

    // For each step, the terms that are its own, and those that are its rivals'.
    wire [STEPS*TERMS-1:0] own, rivals;
    wire [STEPS:0]         happened;
    reg  [TERMS-1:0]       hits;

    assign {fires, happened[0]} = {happened[STEPS], 1'b0};

    genvar t, s;
    generate
        for (t = 0; t < TERMS; t = t + 1) begin : term
            wire [15:0] movers, steps, rival_of;
            wire [14:0] unused_setting;
            wire        at_start;

            hwtrace_register #(.ADDRESS(FIRST_TERM + 16 * t + 4), .WORDS(2)) setting (
                .clk(clk), .rst(1'b0), .writes(writes), .out({rival_of, steps, unused_setting, at_start, movers})
            );
            wire unused_bits = |{movers, steps, rival_of};
            wire is_tested = (is_start ? at_start : |(movers[TERMS-1:0] & moved)) || |(events[EVENTS*t +: EVENTS] & came);

            always @(posedge clk) hits[t] <= running[1] && truth[t] && is_tested;

            for (s = 0; s < STEPS; s = s + 1) begin : place
                assign {own[TERMS*s + t], rivals[TERMS*s + t]} = {steps[s], rival_of[s]};
            end
        end

        for (s = 0; s < STEPS; s = s + 1) begin : stage
            wire holds, has_rival;

            hwtrace_delay #(.BITS(2), .CYCLES(s + 1)) behind (
                .clk(clk), .in({|(hits & own[TERMS*s +: TERMS]), |(hits & rivals[TERMS*s +: TERMS])}),
                .out({holds, has_rival})
            );
            hwtrace_step #(.ADDRESS(FIRST_STEP + 2 * s)) step (
                .clk(clk), .clear(clear), .writes(writes), .opens(happened[s]), .holds(holds),
                .has_rival(has_rival), .happened(happened[s+1])
            );
        end
    endgenerate
endmodule

`default_nettype wire
