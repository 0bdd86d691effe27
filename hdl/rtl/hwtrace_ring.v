// A wide counter for the price of one 16-bit adder. Its slices circulate, the
// least significant first, and each is updated as it leaves `slice`.
//
// `slice` shows the value from before the present lap. `addend` must be zero
// except beside the lowest slice.

`default_nettype none

module hwtrace_ring #(
    // How many 16-bit slices the counter has; at least 2.
    parameter SLICES = 4,
    // The value at reset.
    parameter [16*SLICES-1:0] AT_RESET = 0
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        turn,    // move on to the next slice
    input  wire        top,     // `slice` is the most significant one
    input  wire [15:0] addend,
    output wire [15:0] slice
);
    reg  [16*SLICES-1:0] ring;
    reg                  carry;
    wire [16:0]          sum = {1'b0, slice} + {1'b0, addend} + {16'd0, carry};

    assign slice = ring[15:0];

    always @(posedge clk)
        if (rst) begin
            ring  <= AT_RESET;
            carry <= 1'b0;
        end else if (turn) begin
            ring  <= {sum[15:0], ring[16*SLICES-1:16]};
            carry <= sum[16] && !top;
        end
endmodule

`default_nettype wire
