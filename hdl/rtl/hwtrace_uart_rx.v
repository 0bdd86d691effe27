// Receives 8N1. A byte waits until it is taken, or until the next one begins to arrive.

`default_nettype none

module hwtrace_uart_rx #(
    // Cycles in one bit; at least 4.
    parameter [63:0] BIT_CYCLES = 16
) (
    input  wire       clk,
    input  wire       rst,
    input  wire       rx,
    output reg        out_valid,
    input  wire       out_ready,
    output reg  [7:0] out_data
);
    wire      level, middle;
    reg       busy;
    reg [3:0] index;  // the start bit is 0

    hwtrace_synchronizer #(.AT_POWER_UP(1'b1)) pin (.clk(clk), .in(rx), .out(level));

    // The start bit is seen half a cycle late on average, and the timer starts a cycle later.
    hwtrace_timer #(.PERIOD(BIT_CYCLES), .FIRST((BIT_CYCLES - 64'd1) / 2 - 64'd1)) baud (
        .clk(clk), .rst(!busy), .tick(middle)
    );

    wire sample   = busy && middle;
    wire in_start = index == 4'd0;
    wire in_stop  = index == 4'd9;

    always @(posedge clk) begin
        index <= !busy ? 4'd0 : middle ? index + 4'd1 : index;
        if (sample && !in_start && !in_stop) out_data <= {level, out_data[7:1]};
        if (rst) begin
            {busy, out_valid} <= 2'd0;
        end else begin
            busy      <= busy ? !(middle && (in_stop || (in_start && level))) : !level;
            out_valid <= sample && !in_start ? in_stop && level : out_valid && !out_ready;
        end
    end
endmodule

`default_nettype wire
