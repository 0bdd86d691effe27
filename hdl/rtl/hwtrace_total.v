// A sum that begins afresh at each `restart`. Its highest bit stays set until then, and means that the
// rest has overflowed. A step is in it two cycles later.

`default_nettype none

module hwtrace_total #(
    // The sum is wider than a step by at least 1.
    parameter STEP_BITS = 1,
    parameter BITS = 32
) (
    input  wire                 clk,
    input  wire                 rst,
    input  wire                 restart,
    input  wire [STEP_BITS-1:0] step,
    output wire [BITS-1:0]      total
);
    reg [STEP_BITS-1:0] last_step;
    reg [BITS-1:0]      latest;  // its highest bit is the last addition's carry
    reg                 had_carry;

    assign total = {had_carry || latest[BITS-1], latest[BITS-2:0]};

    wire [BITS-1:0] added = {{BITS-STEP_BITS{1'b0}}, last_step};
    wire [BITS-1:0] sum   = {1'b0, latest[BITS-2:0]} + added;

    // Gates, not a choice, as in hwtrace_timer.
    wire [BITS-1:0] afresh = {BITS{restart}};

    always @(posedge clk)
        {last_step, latest, had_carry} <= rst ? 0 : {step, afresh & added | ~afresh & sum, total[BITS-1] && !restart};
endmodule

`default_nettype wire
