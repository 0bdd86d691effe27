// Stands in for a driver: posts batches of 1 to 8 descriptors, one a clock, with pauses between.
// It does not wait for room, so a batch that favours one queue can overflow it.
`default_nettype none

module dma_workload (
    input  wire        clk,
    input  wire        rst,
    input  wire [31:0] seed,
    input  wire        overload,  // shortens the pauses from up to 32767 clocks to up to 511
    output wire        valid,
    output wire [ 1:0] queue,
    output reg  [ 7:0] tag,       // counts descriptors
    output wire [21:0] address,   // of the first word
    output wire [ 8:0] words      // 1 to 256
);
    wire [31:0] random;
    reg  [14:0] pause;
    reg  [ 2:0] remaining;

    dma_random #(.SALT(32'h9E37_79B9)) generator (.clk(clk), .rst(rst), .seed(seed), .value(random));

    assign valid   = !rst && pause == 0;
    assign queue   = random[31:30];
    assign address = random[29:8];
    assign words   = {1'b0, random[7:0]} + 9'd1;

    always @(posedge clk) begin
        if (rst) begin
            pause     <= 15'd16;
            remaining <= 3'd0;
            tag       <= 8'd0;
        end else if (!valid) begin
            pause <= pause - 1'b1;
        end else begin
            tag       <= tag + 1'b1;
            remaining <= remaining - 1'b1;
            if (remaining == 0) begin
                pause     <= overload ? {6'd0, random[16:8]} : random[22:8];
                remaining <= random[25:23];
            end
        end
    end
endmodule

`default_nettype wire
