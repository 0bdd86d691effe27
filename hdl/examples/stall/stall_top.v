// A writer, a memory that now and then stalls it, and an emitter that is wired to them by hand.

`default_nettype none

module stall_top (
    input  wire clk,
    output wire uart_tx
);
    // An iCE40's block RAM needs some microseconds after configuration.
    reg  [7:0] since_power_up = 8'd0;
    wire       rst = !since_power_up[7];

    always @(posedge clk) if (rst) since_power_up <= since_power_up + 8'd1;

    wire       valid, ready, starts, refresh;
    wire [7:0] address;
    wire [1:0] power;

    stall_writer writer (
        .clk(clk), .rst(rst), .valid(valid), .ready(ready), .address(address), .starts(starts)
    );
    stall_memory memory (
        .clk(clk), .rst(rst), .valid(valid), .ready(ready), .power(power), .refresh(refresh)
    );

    wire unused_trigger_out;

    stall_trace u_stall_trace (
        .clk           (clk),
        .rst           (rst),
        .write_valid   (starts),
        .write_address (address),
        .power         (power),
        .refresh_valid (refresh),
        .bus_valid     (valid),
        .bus_ready     (ready),
        .trigger_in    (1'b0),
        .trigger_out   (unused_trigger_out),
        .uart_tx       (uart_tx)
    );
endmodule

`default_nettype wire
