// The `counter` source: a 64-bit running sum, sampled at each `tick`.
// A sample holds what was added in all earlier cycles.
//
// Like every source, it shows what happened in one cycle during the next.

`default_nettype none

module hwtrace_counter #(
    // The width of what one cycle may add; 1 to 64.
    parameter STEP_BITS = 1,
    // For tests: the sum at reset.
    parameter [63:0] TOTAL_AT_RESET = 0
) (
    input  wire                 clk,
    input  wire                 rst,
    input  wire                 tick,
    input  wire [STEP_BITS-1:0] add,
    output wire                 fired,
    output wire [63:0]          payload
);
    localparam [STEP_BITS+65:0] AT_RESET = {{STEP_BITS+2{1'b0}}, TOTAL_AT_RESET};

    assign fired = tick;

    // Only `low` needs an adder; the bits above it count its carries, a cycle
    // later. `middle` lets a slice of `high` change every fourth cycle at most,
    // which leaves time to find out whether it is all ones.
    reg [STEP_BITS-1:0] low, low_q;
    reg                 carry;
    reg [1:0]           middle;
    reg [63:0]          high;
    reg [3:0]           ones_below;

    integer i;
    always @(posedge clk) begin
        low_q      <= low;
        ones_below <= {&high[47:0], &high[31:0], &high[15:0], 1'b1};
        if (rst) begin
            {high, middle, low} <= AT_RESET;
            carry               <= 1'b0;
        end else begin
            {carry, low} <= {1'b0, low} + {1'b0, add};
            if (carry) middle <= middle + 2'd1;
            for (i = 0; i < 4; i = i + 1)
                if (carry && &middle && ones_below[i]) high[16*i +: 16] <= high[16*i +: 16] + 16'd1;
        end
    end

    wire [STEP_BITS+1:0] unused_overflow;
    assign {unused_overflow, payload} = {high, middle, low_q};
endmodule

`default_nettype wire
