// Finds the frames that ask something of us: an ARP request, a ping, or a host's message. docs/ethernet.md has the last.
// Each frame's end makes it ready for the next, whatever came before.

`default_nettype none

module hwtrace_eth_parser #(
    parameter [47:0] MAC  = 48'h0268_C0A8_0132,
    parameter [31:0] IP   = 32'hC0A8_0132,
    parameter [15:0] PORT = 16'd27700
) (
    input  wire        clk,
    // A frame with its checksum, and then the checksum of all that.
    input  wire        in_valid,
    input  wire  [7:0] in_data,
    input  wire        in_last,

    // Each byte to keep. None is while `is_busy`, nor until the end of that frame.
    input  wire        is_busy,
    output wire        writes,
    output reg   [8:0] place,
    output reg   [7:0] data,

    // One of these pulses after a good frame. The rest holds until the next frame that is kept.
    output reg         is_arp,
    output reg         is_ping,
    output reg         is_message,
    output reg   [8:0] ip_length,
    output reg  [15:0] sum,     // a ping's reply's checksum, or the inverse of that of an IP header for the sender
    output reg  [79:0] claim,   // the sender's address and port, and the cookie that it shows
    output reg         leaves
);
    localparam [31:0] RESIDUE = 32'h1CDF_4421;
    localparam [47:0] GROUP   = 48'h0100_0000_0000;
    // What every IP header of ours adds up to, but for the destination: its length and its id cancel.
    localparam [31:0] WORDS  = 32'h4500 + 32'h4000 + 32'h4011 + {16'd0, IP[31:16]} + {16'd0, IP[15:0]};
    localparam [31:0] FOLDED = WORDS % 32'hFFFF;

    reg  [8:0] next_place = 9'd0;
    reg  [9:0] unpaid;  // how many more bytes the IP header's length asks for, or less than 0
    reg  [7:0] last_data;
    reg  [3:0] residue;
    reg [15:0] addend;
    reg [63:0] at;  // which byte `data` is, if one of the first
    reg valid = 1'b0, last, has_ended = 1'b0, is_skipped = 1'b0, is_long, is_udp, carry;
    wire to_us, to_all, is_ip, arp, ping, message;

    initial {is_arp, is_ping, is_message} = 3'b000;

    wire       restart = valid && last;
    wire [5:0] early   = next_place[8:6] == 0 ? next_place[5:0] : 6'd63;

    hwtrace_eth_pattern #(.BYTES(7), .MASK({{48{1'b1}}, GROUP[47:40]}), .VALUE({MAC, 8'd0})) own (
        .clk(clk), .restart(has_ended), .next_place(early), .valid(valid), .data(data), .fits(to_us)
    );
    hwtrace_eth_pattern #(.BYTES(7), .MASK({{48{1'b1}}, GROUP[47:40]}), .VALUE({{48{1'b1}}, 8'd0})) broadcast (
        .clk(clk), .restart(has_ended), .next_place(early), .valid(valid), .data(data), .fits(to_all)
    );
    hwtrace_eth_pattern #(
        .BYTES(42),
        .MASK ({96'd0, 80'hFFFF_FFFF_FFFF_FFFF_FFFF, GROUP, 80'd0, 32'hFFFF_FFFF}),
        .VALUE({96'd0, 80'h0806_0001_0800_0604_0001, 48'd0, 80'd0, IP})
    ) arp_request (
        .clk(clk), .restart(has_ended), .next_place(early), .valid(valid), .data(data), .fits(arp)
    );
    // It has no options, is short, and is no fragment.
    hwtrace_eth_pattern #(
        .BYTES(34),
        .MASK ({96'd0, 80'hFFFF_FF00_FE00_0000_3FFF, 64'd0, 32'hFFFF_FFFF}),
        .VALUE({96'd0, 80'h0800_4500_0000_0000_0000, 64'd0, IP})
    ) ip (
        .clk(clk), .restart(has_ended), .next_place(early), .valid(valid), .data(data), .fits(is_ip)
    );
    hwtrace_eth_pattern #(
        .BYTES(36), .MASK({184'd0, 8'hFF, 80'd0, 16'hFFFF}), .VALUE({184'd0, 8'd1, 80'd0, 16'h0800})
    ) echo_request (
        .clk(clk), .restart(has_ended), .next_place(early), .valid(valid), .data(data), .fits(ping)
    );
    hwtrace_eth_pattern #(
        .BYTES(46),
        .MASK ({184'd0, 8'hFF, 96'd0, 16'hFFFF, 32'd0, 32'hFFFF_FFFF}),
        .VALUE({184'd0, 8'd17, 96'd0, PORT, 32'd0, "hwt1"})
    ) udp (
        .clk(clk), .restart(has_ended), .next_place(early), .valid(valid), .data(data), .fits(message)
    );

    wire unused_at = |at;

    assign writes = valid && !is_skipped;

    reg is_good = 1'b0, holds_ping, holds_message;

    integer i;
    always @(posedge clk) begin
        {valid, data, last, place} <= {in_valid, in_data, in_last, next_place};
        for (i = 0; i < 64; i = i + 1) at[i] <= in_valid && early == i[5:0];
        if (in_valid) next_place <= in_last ? 9'd0 : next_place + {8'd0, !(&next_place)};

        if (valid) begin
            last_data <= data;
            for (i = 0; i < 4; i = i + 1) residue[i] <= data == RESIDUE[8*(3-i) +: 8] && (i == 0 || residue[(i+3)%4]);
            // The header counts from byte 14, and two checksums follow what it counts.
            if (at[21]) unpaid <= {1'b0, ip_length} - 10'd1;
            else if (!unpaid[9]) unpaid <= unpaid - 10'd1;
            is_long    <= place >= 9'd67;  // a whole frame has 64 bytes
            is_skipped <= is_skipped || is_busy || &place;
        end
        if (has_ended) is_skipped <= 1'b0;

        addend       <= 16'd0;
        {carry, sum} <= sum + addend + {16'd0, carry};
        if (writes) begin
            if (at[17]) ip_length <= {last_data[0], data};
            if (at[23]) is_udp <= data[4];
            if (at[24]) {carry, sum} <= is_udp ? FOLDED[16:0] : 17'h0800;
            if (is_udp ? at[27] || at[29] : at[37]) addend <= {last_data, data};
            if (|{at[29:26], at[35:34], at[49:46]}) claim <= {claim[71:0], data};
            if (at[50]) leaves <= data[0];
        end

        {holds_ping, holds_message} <= {ip_length >= 9'd28, ip_length >= 9'd37};
        has_ended  <= restart;
        is_good    <= restart && !is_skipped;
        is_arp     <= is_good && residue[3] && is_long && arp && (to_us || to_all);
        is_ping    <= is_good && residue[3] && is_long && to_us && is_ip && unpaid[9] && ping && holds_ping;
        is_message <= is_good && residue[3] && is_long && to_us && is_ip && unpaid[9] && message && holds_message;
    end
endmodule

`default_nettype wire
