// Sends the metadata packet from a ROM: out of reset, every PERIOD cycles, and on `request`.
// Announcements that fall due while one is waiting or under way are left out.

`default_nettype none

module hwtrace_announcer #(
    // Bits in a beat.
    parameter WIDTH = 8,
    // The packet's length in beats; at least 2.
    parameter BEATS = 512,
    // Cycles from one announcement to the next.
    parameter [63:0] PERIOD = 100000000
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire                     request,
    output wire                     rom_read,  // `rom_data` follows a cycle later, and holds
    output reg  [$clog2(BEATS)-1:0] rom_address,
    input  wire [WIDTH-1:0]         rom_data,
    output reg                      out_valid,
    input  wire                     out_ready,
    output wire [WIDTH-1:0]         out_data,
    output reg                      out_last
);
    localparam [31:0] LAST = BEATS - 1;

    wire tick;
    reg  sending;

    wire at_last = rom_address == LAST[$clog2(BEATS)-1:0];

    hwtrace_timer #(.PERIOD(PERIOD)) timer (.clk(clk), .rst(rst), .tick(tick));

    assign rom_read = !out_valid || out_ready;
    assign out_data = rom_data;

    always @(posedge clk) begin
        if (rom_read) out_last <= at_last;
        if (rst) begin
            sending     <= 1'b1;
            rom_address <= 0;
            out_valid   <= 1'b0;
        end else begin
            sending <= sending ? !(rom_read && at_last) : tick || request;
            if (rom_read) out_valid <= sending;
            if (rom_read && sending) rom_address <= at_last ? 0 : rom_address + 1'b1;
        end
    end
endmodule

`default_nettype wire
