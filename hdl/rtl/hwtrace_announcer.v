// Sends the metadata's packets from a ROM: out of reset, every PERIOD cycles, and on `request`.
// Announcements that fall due while one is waiting or under way are left out.

`default_nettype none

module hwtrace_announcer #(
    // Bits in a beat.
    parameter WIDTH = 8,
    // How many beats the ROM has; at least 2.
    parameter ROM_BEATS = 512,
    // How many packets there are, and the beats of each. Those past the ROM's end are zero.
    parameter PACKETS = 1,
    parameter PACKET_BEATS = ROM_BEATS,
    // Cycles from one announcement to the next.
    parameter [63:0] PERIOD = 100000000
) (
    input  wire                         clk,
    input  wire                         rst,
    input  wire                         request,

    output wire                         rom_read,  // `rom_data` follows a cycle later, and holds
    output wire [$clog2(ROM_BEATS)-1:0] rom_address,
    input  wire [WIDTH-1:0]             rom_data,

    output reg                          out_valid,
    input  wire                         out_ready,
    output wire [WIDTH-1:0]             out_data,
    output reg                          out_last
);
    localparam        BEATS = PACKETS * PACKET_BEATS, BITS = $clog2(BEATS);
    localparam [31:0] LAST = BEATS - 1, LAST_IN_PACKET = PACKET_BEATS - 1, LAST_IN_ROM = ROM_BEATS - 1;

    wire           tick;
    reg            sending, past_rom, is_zero;
    reg [BITS-1:0] position, in_packet;
    wire           at_last     = position == LAST[BITS-1:0];
    wire           ends_packet = PACKETS == 1 ? at_last : in_packet == LAST_IN_PACKET[BITS-1:0];

    hwtrace_timer #(.PERIOD(PERIOD)) timer (.clk(clk), .rst(rst), .tick(tick));

    assign rom_read    = !out_valid || out_ready;
    assign rom_address = position[$clog2(ROM_BEATS)-1:0];
    assign out_data    = BEATS != ROM_BEATS && is_zero ? 0 : rom_data;

    always @(posedge clk) begin
        if (rom_read) {out_last, is_zero} <= {ends_packet, past_rom};
        if (rst) begin
            sending <= 1'b1;
            {position, in_packet, past_rom, out_valid} <= 0;
        end else begin
            sending <= sending ? !(rom_read && at_last) : tick || request;
            if (rom_read) out_valid <= sending;
            if (rom_read && sending) begin
                position  <= at_last ? 0 : position + 1'b1;
                in_packet <= ends_packet ? 0 : in_packet + 1'b1;
                past_rom  <= !at_last && (past_rom || position == LAST_IN_ROM[BITS-1:0]);
            end
        end
    end
endmodule

`default_nettype wire
