// Reports the rules that a bus breaks, one in each cycle, the lowest first. If one is broken again
// while it waits for its turn, that report is `lost`.
//
// Like every source, it shows what happened in one cycle during the next.

`default_nettype none

module hwtrace_violation #(
    parameter RULES = 2,
    // The event's fields for each of those, and their width; the first is lowest.
    parameter BITS = 6,
    parameter [RULES*BITS-1:0] PAYLOADS = 1
) (
    input  wire             clk,
    input  wire             rst,
    input  wire [RULES-1:0] broken,
    output reg              fired,
    output reg  [BITS-1:0]  payload,
    output reg              lost
);
    reg [RULES-1:0] due, later, again;
    reg [BITS-1:0]  chosen;

    integer i;
    always @* begin
        chosen = 0;
        for (i = 0; i < RULES; i = i + 1) begin
            later[i] = due[i] && (due & ~({RULES{1'b1}} << i)) != 0;
            chosen   = chosen | PAYLOADS[BITS*i +: BITS] & {BITS{due[i] && !later[i]}};
        end
    end

    always @(posedge clk) begin
        {due, again, fired, lost} <= rst ? 0 : {broken | later, broken & later, |due, |again};
        payload <= chosen;
    end
endmodule

`default_nettype wire
