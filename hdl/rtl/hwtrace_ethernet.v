// Sends each packet to a subscriber as a UDP datagram, takes its commands, and answers ARP and ping.
//
//     rxd -> bytes => checksum -> parser -> subscription -> commands => out
//                                       \        |
//     in => whole packets -----------------> builder -> checksum -> txd
//
// All between the double arrows is on `far_clk`, and has no reset: a subscription outlasts `rst`.

`default_nettype none

module hwtrace_ethernet #(
    // Bits in a cycle of the PHY: 2 for RMII, 4 for MII, or 8.
    parameter WIDTH = 8,
    parameter [47:0] MAC  = 48'h0268_C0A8_0132,
    parameter [31:0] IP   = 32'hC0A8_0132,
    parameter [15:0] PORT = 16'd27700,
    // That of hwtrace_eth_subscription.
    parameter LEASE_LOG2 = 27
) (
    input  wire             clk,
    input  wire             rst,
    input  wire             in_valid,
    output wire             in_ready,
    input  wire       [7:0] in_data,
    input  wire             in_last,

    output wire             out_valid,
    input  wire             out_ready,
    output wire       [7:0] out_data,

    input  wire             rx_clk,
    input  wire             rx_dv,
    input  wire [WIDTH-1:0] rxd,

    input  wire             far_clk,  // that of the PHY's transmitter
    output wire             tx_en,
    output wire [WIDTH-1:0] txd
);
    reg is_waking = 1'b1, was_message = 1'b0;

    wire       heard_valid, heard_last, crossed_valid, crossed_ready, crossed_last, checked_valid, checked_last;
    wire [7:0] heard, crossed, checked;
    wire       is_rx_waking, unused_room, unused_rst;

    hwtrace_eth_rx #(.WIDTH(WIDTH)) rx (
        .clk(rx_clk), .rx_dv(rx_dv), .rxd(rxd), .out_valid(heard_valid), .out_data(heard), .out_last(heard_last)
    );
    hwtrace_crossing #(.WIDTH(9)) frames_in (
        .clk(rx_clk), .rst(1'b0), .in_valid(heard_valid), .in_ready(unused_room), .in_data({heard_last, heard}),
        .out_clk(far_clk), .out_rst(is_rx_waking),
        .out_valid(crossed_valid), .out_ready(crossed_ready), .out_data({crossed_last, crossed})
    );

    wire       staged_valid, staged_ready, staged_last;
    wire [7:0] staged;

    hwtrace_skid #(.WIDTH(8)) rx_stage (
        .clk(far_clk), .rst(is_rx_waking),
        .in_valid(crossed_valid), .in_ready(crossed_ready), .in_data(crossed), .in_last(crossed_last),
        .out_valid(staged_valid), .out_ready(staged_ready), .out_data(staged), .out_last(staged_last)
    );
    hwtrace_crc rx_crc (
        .clk(far_clk), .rst(is_waking),
        .in_valid(staged_valid), .in_ready(staged_ready), .in_data(staged), .in_last(staged_last),
        .out_valid(checked_valid), .out_ready(1'b1), .out_data(checked), .out_last(checked_last)
    );

    wire        is_busy, writes, is_arp, is_ping, is_message, leaves, is_subscribed, is_accepted, is_refused;
    wire  [8:0] place, ip_length;
    wire  [7:0] data;
    wire [15:0] sum;
    wire [79:0] claim;
    wire [31:0] cookie;

    hwtrace_eth_parser #(.MAC(MAC), .IP(IP), .PORT(PORT)) parser (
        .clk(far_clk), .in_valid(checked_valid && !is_waking), .in_data(checked), .in_last(checked_last),
        .is_busy(is_busy), .writes(writes), .place(place), .data(data),
        .is_arp(is_arp), .is_ping(is_ping), .is_message(is_message),
        .ip_length(ip_length), .sum(sum), .claim(claim), .leaves(leaves)
    );
    hwtrace_eth_subscription #(.LEASE_LOG2(LEASE_LOG2)) subscription (
        .clk(far_clk), .is_message(is_message), .claim(claim), .leaves(leaves),
        .is_subscribed(is_subscribed), .is_accepted(is_accepted), .is_refused(is_refused), .cookie(cookie)
    );

    wire       command_valid, command_ready;
    wire [7:0] command;

    hwtrace_eth_commands commands (
        .clk(far_clk), .writes(writes), .write_place(place), .write_data(data),
        .is_accepted(was_message && is_accepted), .ip_length(ip_length),
        .out_valid(command_valid), .out_ready(command_ready), .out_data(command)
    );
    hwtrace_crossing #(.WIDTH(8)) commands_out (
        .clk(far_clk), .rst(1'b0), .in_valid(command_valid), .in_ready(command_ready), .in_data(command),
        .out_clk(clk), .out_rst(unused_rst), .out_valid(out_valid), .out_ready(out_ready), .out_data(out_data)
    );

    wire        far_rst, trace_valid, trace_ready, trace_last, has_packet, takes_packet, reads_packet;
    wire  [7:0] trace, packet_data;
    wire [10:0] packet_length;

    hwtrace_crossing #(.WIDTH(9)) packets_in (
        .clk(clk), .rst(rst), .in_valid(in_valid), .in_ready(in_ready), .in_data({in_last, in_data}),
        .out_clk(far_clk), .out_rst(far_rst),
        .out_valid(trace_valid), .out_ready(trace_ready), .out_data({trace_last, trace})
    );
    hwtrace_eth_packets packets (
        .clk(far_clk), .rst(far_rst),
        .in_valid(trace_valid && !far_rst), .in_ready(trace_ready), .in_data(trace), .in_last(trace_last),
        .is_whole(has_packet), .length(packet_length), .taken(takes_packet), .reads(reads_packet), .data(packet_data)
    );

    wire       built_valid, built_ready, built_last, held_valid, held_ready, held_last, sent_valid, sent_ready, sent_last;
    wire [7:0] built, held, sent;

    hwtrace_eth_builder #(.MAC(MAC), .IP(IP), .PORT(PORT)) builder (
        .clk(far_clk), .is_busy(is_busy), .writes(writes), .write_place(place), .write_data(data),
        .is_arp(is_arp), .is_ping(is_ping), .is_message(is_message), .request_length(ip_length), .request_sum(sum),
        .is_subscribed(is_subscribed), .is_accepted(is_accepted), .is_refused(is_refused), .cookie(cookie),
        .has_packet(has_packet), .packet_length(packet_length), .takes_packet(takes_packet),
        .reads_packet(reads_packet), .packet_data(packet_data),
        .out_valid(built_valid), .out_ready(built_ready), .out_data(built), .out_last(built_last)
    );
    hwtrace_skid #(.WIDTH(8)) tx_stage (
        .clk(far_clk), .rst(is_waking),
        .in_valid(built_valid), .in_ready(built_ready), .in_data(built), .in_last(built_last),
        .out_valid(held_valid), .out_ready(held_ready), .out_data(held), .out_last(held_last)
    );
    hwtrace_crc tx_crc (
        .clk(far_clk), .rst(is_waking),
        .in_valid(held_valid), .in_ready(held_ready), .in_data(held), .in_last(held_last),
        .out_valid(sent_valid), .out_ready(sent_ready), .out_data(sent), .out_last(sent_last)
    );
    hwtrace_eth_tx #(.WIDTH(WIDTH)) tx (
        .clk(far_clk), .in_valid(sent_valid && !is_waking), .in_ready(sent_ready), .in_data(sent), .in_last(sent_last),
        .tx_en(tx_en), .txd(txd)
    );

    always @(posedge far_clk) {is_waking, was_message} <= {1'b0, is_message};
endmodule

`default_nettype wire
