// Tells whether the start of a frame has had certain bits.

`default_nettype none

module hwtrace_eth_pattern #(
    // How many bytes are looked at; at most 64.
    parameter BYTES = 1,
    // The bits that matter and their values, with the frame's first byte highest.
    parameter [8*BYTES-1:0] MASK = 0, VALUE = 0
) (
    input  wire       clk,
    input  wire       restart,
    input  wire [5:0] next_place,  // that of the byte which `data` has in the next cycle
    input  wire       valid,
    input  wire [7:0] data,
    output reg        fits
);
    reg [7:0] mask, value;

    initial fits = 1'b1;

    integer i;
    always @(posedge clk) begin
        {mask, value} <= 16'd0;
        for (i = 0; i < BYTES; i = i + 1)
            if (next_place == i[5:0]) {mask, value} <= {MASK[8*(BYTES-1-i) +: 8], VALUE[8*(BYTES-1-i) +: 8]};
        fits <= restart || (fits && !(valid && (data & mask) != value));
    end
endmodule

`default_nettype wire
