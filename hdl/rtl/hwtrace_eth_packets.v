// Holds a packet until it is whole, since its length goes before it and a frame cannot pause.

`default_nettype none

module hwtrace_eth_packets (
    input  wire        clk,
    input  wire        rst,  // drops only a packet that is not whole
    input  wire        in_valid,
    output reg         in_ready,
    input  wire  [7:0] in_data,
    input  wire        in_last,

    output reg         is_whole,
    output reg  [10:0] length,
    input  wire        taken,  // the length has been
    input  wire        reads,
    output reg   [7:0] data    // from the cycle after `reads`
);
    reg  [7:0] bytes [0:2047];
    reg [10:0] written = 11'd0, start = 11'd0, read = 11'd0, used = 11'd0;

    initial {in_ready, is_whole, length} = 0;

    wire writes = in_valid && in_ready;
    wire ends   = writes && in_last;

    always @(posedge clk) begin
        if (in_ready) bytes[written] <= in_data;
        if (reads) {data, read} <= {bytes[read], read + 11'd1};

        if (writes) {written, length} <= {written + 11'd1, length + 11'd1};
        else if (rst && !is_whole) {written, length} <= {start, 11'd0};
        // A PHY's clock can glitch as its link comes up, so each packet is read from its own start.
        if (taken) {read, start, length} <= {start, written, 11'd0};
        is_whole <= ends || (is_whole && !taken);

        used     <= written - read;
        in_ready <= used < 11'd2040 && !ends && !is_whole;
    end
endmodule

`default_nettype wire
