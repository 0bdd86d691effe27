// Joins 32-bit words into wider beats, the first word lowest. A packet must fill whole beats.

`default_nettype none

module hwtrace_widen #(
    // Bits in a beat: 64 or 128.
    parameter WIDTH = 64
) (
    input  wire             clk,
    input  wire             rst,

    input  wire             in_valid,
    output wire             in_ready,
    input  wire [31:0]      in_data,
    input  wire             in_last,

    output reg              out_valid,
    input  wire             out_ready,
    output reg  [WIDTH-1:0] out_data,
    output reg              out_last
);
    reg [$clog2(WIDTH/32)-1:0] words;

    assign in_ready = !out_valid || out_ready;

    always @(posedge clk) begin
        if (in_ready && in_valid) {out_last, out_data} <= {in_last, in_data, out_data[WIDTH-1:32]};
        if (rst) begin
            words     <= 0;
            out_valid <= 1'b0;
        end else if (in_ready) begin
            if (in_valid) words <= words + 1'b1;
            out_valid <= in_valid && &words;
        end
    end
endmodule

`default_nettype wire
