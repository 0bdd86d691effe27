// Holds four descriptors, first in, first out. A push while `in_ready` is low is ignored.
`default_nettype none

module dma_queue #(
    parameter WIDTH = 8  // bits in a descriptor
) (
    input  wire             clk,
    input  wire             rst,
    input  wire             in_valid,
    output wire             in_ready,
    input  wire [WIDTH-1:0] in_data,
    output wire             out_valid,
    input  wire             out_ready,
    output wire [WIDTH-1:0] out_data,
    output wire [      2:0] level
);
    reg [WIDTH-1:0] slots[0:3];
    reg [2:0] pushed, popped;

    assign level     = pushed - popped;
    assign in_ready  = level != 3'd4;
    assign out_valid = level != 3'd0;
    assign out_data  = slots[popped[1:0]];

    always @(posedge clk) begin
        if (in_valid && in_ready) begin
            slots[pushed[1:0]] <= in_data;
            pushed <= pushed + 1'b1;
        end
        if (out_valid && out_ready) popped <= popped + 1'b1;
        if (rst) begin
            pushed <= 3'd0;
            popped <= 3'd0;
        end
    end
endmodule

`default_nettype wire
