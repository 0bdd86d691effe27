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
    wire        is_last;
    wire [32:0] unused_sum;

    assign {is_last, unused_sum} = {1'b0, count, 1'b1} + {1'b0, negated, 1'b1};

    always @(posedge clk)
        if (load) {count, due} <= {32'd0, at_once};
        else if (step) {count, due} <= {count + 32'd1, is_last};
endmodule

`default_nettype wire
