// The rule of a valid/ready handshake: a beat that was refused is offered again, unchanged.

module waiting #(parameter WIDTH = 8) (
    input  wire             clk,
    input  wire             rst,
    input  wire             valid,
    input  wire             ready,
    input  wire [WIDTH-1:0] data,
    output wire             obeyed
);
    reg             refused = 1'b0;
    reg [WIDTH-1:0] offer;

    always @(posedge clk) {refused, offer} <= {!rst && valid && !ready, data};

    assign obeyed = !refused || (valid && data == offer);
endmodule
