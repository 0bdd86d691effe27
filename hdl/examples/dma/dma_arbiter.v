// Chooses among four requests in turn, starting after the one that was last taken.
`default_nettype none

module dma_arbiter (
    input  wire       clk,
    input  wire       rst,
    input  wire [3:0] requests,
    output wire       valid,
    input  wire       ready,
    output wire [1:0] choice
);
    reg  [1:0] last;
    wire [1:0] first = last + 2'd1;
    wire [1:0] second = last + 2'd2;
    wire [1:0] third = last + 2'd3;

    assign valid  = |requests;
    assign choice = requests[first] ? first : requests[second] ? second : requests[third] ? third : last;

    always @(posedge clk)
        if (rst) last <= 2'd0;
        else if (valid && ready) last <= choice;
endmodule

`default_nettype wire
