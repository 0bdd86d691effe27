// One of the registers that the host can set. docs/wire-format.md lists them.

`default_nettype none

module hwtrace_register #(
    parameter ADDRESS = 0,
    // How many words it has, at that address and the next; the first is lowest.
    parameter WORDS = 1
) (
    input  wire                clk,
    input  wire                rst,     // clears it
    input  wire [44:0]         writes,  // from hwtrace_control
    output reg  [32*WORDS-1:0] out = 0
);
    wire        strobe;
    wire [11:0] address;
    wire [31:0] value;

    assign {strobe, address, value} = writes;

    integer i;
    always @(posedge clk)
        for (i = 0; i < WORDS; i = i + 1)
            if (rst) out[32*i +: 32] <= 32'd0;
            else if (strobe && address == ADDRESS[11:0] + i[11:0]) out[32*i +: 32] <= value;
endmodule

`default_nettype wire
