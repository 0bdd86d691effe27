// Splits 32-bit words into bytes, the lowest first, at one byte a cycle.
//
// Bytes are taken from the word while it waits at the input. Only the last one
// is copied, which gives `in_ready` a cycle to be a register.

`default_nettype none

module hwtrace_narrow (
    input  wire        clk,
    input  wire        rst,
    input  wire        in_valid,
    output reg         in_ready,
    input  wire [31:0] in_data,
    input  wire        in_last,
    output reg         out_valid,
    input  wire        out_ready,
    output reg  [7:0]  out_data,
    output reg         out_last
);
    reg [1:0] index;
    reg [7:0] top_byte;
    reg       top_is_last;

    wire        advance = !out_valid || out_ready;
    wire        offered = in_valid || index != 2'd0;
    wire [31:0] bytes   = {top_byte, in_data[23:0]};

    always @(posedge clk) begin
        if (advance) begin
            {top_is_last, top_byte} <= {in_last, in_data[31:24]};
            out_data <= bytes[8*index +: 8];
            out_last <= index == 2'd3 && top_is_last;
        end
        in_ready <= !rst && advance && index == 2'd2;
        if (rst) begin
            index     <= 2'd0;
            out_valid <= 1'b0;
        end else if (advance) begin
            index     <= index + {1'b0, offered};
            out_valid <= offered;
        end
    end
endmodule

`default_nettype wire
