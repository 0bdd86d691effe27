// Keeps the commands of a frame until that has proved to be the subscriber's, and then gives them.
// Those that come meanwhile are dropped, and the host repeats them.

`default_nettype none

module hwtrace_eth_commands (
    input  wire       clk,
    input  wire       writes,
    input  wire [8:0] write_place,
    input  wire [7:0] write_data,
    input  wire       is_accepted,  // a pulse
    input  wire [8:0] ip_length,

    output reg        out_valid,
    input  wire       out_ready,
    output reg  [7:0] out_data
);
    // Where they begin in the frame, and how many of the IP header's length come before them.
    localparam [8:0] FIRST = 51;
    localparam [9:0] HEADERS = 37;

    reg [7:0] frame [0:511];
    reg [8:0] place;
    reg [9:0] left = 10'h3FF;  // less one
    reg       is_kept = 1'b0;

    initial out_valid = 1'b0;

    wire is_free = left[9];

    always @(posedge clk) begin
        if (writes && is_free) frame[write_place] <= write_data;
        if (writes) is_kept <= is_free && (is_kept || write_place == 0);
        out_data <= frame[place];

        out_valid <= !is_free && !(out_valid && out_ready);
        if (is_accepted && is_kept) {place, left} <= {FIRST, {1'b0, ip_length} - HEADERS - 10'd1};
        else if (out_valid && out_ready) {place, left} <= {place + 9'd1, left - 10'd1};
    end
endmodule

`default_nettype wire
