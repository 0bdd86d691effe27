// Numbers the beats that enter a queue and those that leave it, and follows one number, which
// the solver chooses. If that beat leaves as it entered, then none is lost, repeated or moved.

module order #(parameter WIDTH = 8, BITS = 5) (
    input  wire             in_clk,
    input  wire             in_rst,
    input  wire             enters,
    input  wire [WIDTH-1:0] in_data,

    input  wire             out_clk,
    input  wire             out_rst,
    input  wire [BITS-1:0]  leaving,  // how many leave in this cycle
    input  wire             out_valid,
    input  wire [WIDTH-1:0] out_data,

    output wire             obeyed,
    output reg  [BITS-1:0]  entered,
    output reg  [BITS-1:0]  left,
    output wire [BITS-1:0]  held,
    // The followed beat: its number, whether it is in the queue, how many are before it, its data.
    output wire [BITS-1:0]  number,
    output wire             present,
    output wire [BITS-1:0]  ahead,
    output reg  [WIDTH-1:0] data
);
    assign number  = $anyconst;
    assign held    = entered - left;
    assign ahead   = number - left;
    assign present = ahead < held;
    assign obeyed  = !out_valid || (held != 0 && (ahead != 0 || out_data == data));

    always @(posedge in_clk) begin
        entered <= in_rst ? 0 : entered + enters;
        if (enters && entered == number) data <= in_data;
    end

    always @(posedge out_clk) left <= out_rst ? 0 : left + leaving;
endmodule
