// A writer, and a memory that now and then stalls it. Nothing here knows of hwtrace.

`default_nettype none

module stall_system (
    input  wire clk,
    output wire led
);
    // An iCE40's block RAM needs some microseconds after configuration.
    reg  [7:0] since_power_up = 8'd0;
    wire       rst = !since_power_up[7];

    always @(posedge clk) if (rst) since_power_up <= since_power_up + 8'd1;

    wire       valid, ready;
    wire [7:0] address;

    stall_writer writer (.clk(clk), .rst(rst), .valid(valid), .ready(ready), .address(address), .starts());
    stall_memory memory (.clk(clk), .rst(rst), .valid(valid), .ready(ready), .power(), .refresh());

    assign led = address[7];
endmodule

`default_nettype wire
