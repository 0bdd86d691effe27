// Sends bytes as 8N1, with no pause between them.
//
// After reset the line rests for a whole frame, so that a receiver that was cut
// off in mid-byte finds the next start bit.

`default_nettype none

module hwtrace_uart_tx #(
    // Cycles in one bit; at least 1.
    parameter [63:0] BIT_CYCLES = 16
) (
    input  wire       clk,
    input  wire       rst,
    input  wire       in_valid,
    output reg        in_ready,
    input  wire [7:0] in_data,
    output reg        tx
);
    initial tx = 1'b1;

    wire      tick;
    reg [8:0] frame;      // the bits that are still to go; ones follow them
    reg [3:0] bits_left;
    reg       free;

    hwtrace_timer #(.PERIOD(BIT_CYCLES)) baud (.clk(clk), .rst(rst), .tick(tick));

    wire load = free && in_valid;

    always @(posedge clk)
        if (rst) begin
            {frame, tx} <= 10'h3FF;
            bits_left   <= 4'd9;
            free        <= 1'b0;
            in_ready    <= 1'b0;
        end else begin
            // The byte is acknowledged a cycle after it was copied.
            in_ready <= tick && load;
            if (tick) begin
                {frame, tx} <= {load ? {in_data, 1'b0} : {1'b1, frame[8:1]}, frame[0]};
                bits_left   <= free ? 4'd9 : bits_left - 4'd1;
                free        <= free ? !in_valid : bits_left == 4'd1;
            end
        end
endmodule

`default_nettype wire
