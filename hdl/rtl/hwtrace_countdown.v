// Tells when so many steps have come since the last `load`.

`default_nettype none

module hwtrace_countdown (
    input  wire        clk,
    input  wire        load,
    input  wire        step,
    input  wire [31:0] negated,  // 2^32 less their number, so that a carry chain alone compares
    input  wire        at_once,  // their number is 0
    output reg         due
);
    reg  [31:0] count;
    wire [1:0]  has_reached;
    wire [33:0] unused_sums;

    // The halves are compared apart, which is quicker. Both first hold at the last step.
    assign {has_reached[0], unused_sums[16:0]}  = {1'b0, count[15:0], 1'b1} + {1'b0, negated[15:0], 1'b1};
    assign {has_reached[1], unused_sums[33:17]} = {1'b0, count[31:16], 1'b1} + {1'b0, negated[31:16], 1'b1};

    wire if_stepped = &has_reached || (due && !at_once);

    always @(posedge clk) begin
        if (load) count <= 32'd0;
        else if (step) count <= count + 32'd1;
        // Gates, not a choice, as in hwtrace_timer.
        due <= load && at_once || !load && (step && if_stepped || !step && due);
    end
endmodule

`default_nettype wire
