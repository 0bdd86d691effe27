// Joins 32-bit words into 64-bit beats, the first word lowest. Each packet begins
// a new beat; where its last beat is half full, the upper half is zero and not kept.

`default_nettype none

module hwtrace_widen (
    input  wire        clk,
    input  wire        rst,
    input  wire        in_valid,
    output wire        in_ready,
    input  wire [31:0] in_data,
    input  wire        in_last,
    output reg         out_valid,
    input  wire        out_ready,
    output reg  [63:0] out_data,
    output wire [7:0]  out_keep,
    output reg         out_last
);
    reg has_low, has_high;

    assign in_ready = !out_valid || out_ready;
    assign out_keep = {{4{has_high}}, 4'hF};

    always @(posedge clk) begin
        if (in_ready) begin
            out_data <= has_low ? {in_data, out_data[31:0]} : {32'd0, in_data};
            has_high <= has_low;
            out_last <= in_last;
        end
        if (rst) begin
            has_low   <= 1'b0;
            out_valid <= 1'b0;
        end else if (in_ready) begin
            if (in_valid) has_low <= !has_low && !in_last;
            out_valid <= in_valid && (has_low || in_last);
        end
    end
endmodule

`default_nettype wire
