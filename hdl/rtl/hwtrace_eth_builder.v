// Makes the frames that we send, each from a template. Most of a header is copied from the frame that asked for it,
// or for a trace from the subscriber's last message. Its last beat stands for the checksum.

`default_nettype none

module hwtrace_eth_builder #(
    parameter [47:0] MAC  = 48'h0268_C0A8_0132,
    parameter [31:0] IP   = 32'hC0A8_0132,
    parameter [15:0] PORT = 16'd27700
) (
    input  wire        clk,

    // From the parser and the subscription.
    output wire        is_busy,
    input  wire        writes,
    input  wire  [8:0] write_place,
    input  wire  [7:0] write_data,
    input  wire        is_arp,
    input  wire        is_ping,
    input  wire        is_message,
    input  wire  [8:0] request_length,
    input  wire [15:0] request_sum,
    input  wire        is_subscribed,
    input  wire        is_accepted,
    input  wire        is_refused,
    input  wire [31:0] cookie,

    input  wire        has_packet,
    input  wire [10:0] packet_length,
    output reg         takes_packet,
    output wire        reads_packet,
    input  wire  [7:0] packet_data,

    output reg         out_valid,
    input  wire        out_ready,
    output reg   [7:0] out_data,
    output reg         out_last
);
    localparam [1:0] ARP = 0, PING = 1, STATUS = 2, TRACE = 3;
    // Where a byte comes from: the template's value, the kept frame at that place or at its own, a field, or the packet.
    localparam [2:0] FIXED = 0, COPY = 1, SAME = 2, FIELD = 3, PACKET = 4;
    // The places of the fields. The IP header's id follows its length, and the answer the cookie.
    localparam [7:0] IP_LENGTH = 0, SUM = 4, UDP_LENGTH = 6, COOKIE = 8;
    localparam [8*34-1:0] IP_HEADER  = {48'd0, MAC, 96'h0800_4500_0000_0000_4000_4011, 16'd0, IP, 32'd0};
    localparam [8*46-1:0] UDP_HEADER = {IP_HEADER, PORT, 48'd0, "hwt1"};
    localparam [8*32-1:0] ARP_HEADER = {48'd0, MAC, 80'h0806_0001_0800_0604_0002, MAC, IP};

    // A top-level port may have the name of a function's variable.
    /* verilator lint_off VARHIDDEN */
    function [10:0] entry(input [1:0] of, input [7:0] at);
        if (at < 6) entry = {COPY, at + 8'd6};
        else if (of == ARP && at < 32) entry = {FIXED, ARP_HEADER[8*(31-at) +: 8]};
        else if (of == ARP) entry = at < 42 ? {COPY, at - 8'd10} : {FIXED, 8'd0};
        else if (at >= 30 && at < 34) entry = {COPY, at - 8'd4};
        else if (of == PING && (at == 36 || at == 37)) entry = {FIELD, SUM + at - 8'd36};
        else if (of == PING && (at >= 14 && at < 26 || at >= 38)) entry = {SAME, 8'd0};
        else if (of == PING && at >= 34) entry = {FIXED, 8'd0};
        else if (at >= 16 && at < 20) entry = {FIELD, IP_LENGTH + at - 8'd16};
        else if (at == 24 || at == 25) entry = {FIELD, SUM + at - 8'd24};
        else if (at == 36 || at == 37) entry = {COPY, at - 8'd2};
        else if (at == 38 || at == 39) entry = {FIELD, UDP_LENGTH + at - 8'd38};
        else if (of == TRACE && at >= 42) entry = {PACKET, 8'd0};
        else if (at < 46) entry = {FIXED, UDP_HEADER[8*(45-at) +: 8]};
        else entry = at < 51 ? {FIELD, COOKIE + at - 8'd46} : {FIXED, 8'd0};
    endfunction
    /* verilator lint_on VARHIDDEN */

    reg [10:0] template [0:255];
    reg  [7:0] frames [0:1023];  // two pages: the subscriber's last message, and the frame that came last
    reg        host_page = 1'b0;

    integer i;
    initial for (i = 0; i < 256; i = i + 1) template[i] = entry(i[7:6], {2'd0, i[5:0]});

    reg  [1:0] request, kind;
    reg [10:0] ip_length, udp_length;
    reg [11:0] left;  // of the bytes that the IP header counts, less one
    reg  [8:0] place, last_place;
    reg  [5:0] index;
    reg [15:0] host_sum, sum;
    reg        is_asked = 1'b0, is_replying = 1'b0, is_sending = 1'b0, is_full_size;
    reg  [3:0] valid = 4'd0, last;

    initial {takes_packet, out_valid} = 2'b00;

    wire advance = !out_valid || out_ready;
    wire is_idle = !is_sending && valid == 0;
    wire ends    = left[11] && is_full_size;

    assign is_busy = is_asked || is_replying;

    always @(posedge clk) begin
        if (writes) frames[{!host_page, write_place}] <= write_data;

        takes_packet <= 1'b0;
        if (is_idle && is_replying) begin
            is_replying <= 1'b0;
            if (kind == STATUS && is_accepted) {host_page, host_sum} <= {!host_page, request_sum};
        end else if (is_idle) begin
            {is_asked, is_replying} <= {1'b0, is_asked};
            kind         <= is_asked ? request : TRACE;
            is_sending   <= is_asked || (has_packet && is_subscribed);
            takes_packet <= !is_asked && has_packet && is_subscribed;
            ip_length    <= !is_asked ? packet_length + 11'd28 : request == PING ? {2'd0, request_length} : 11'd37;
        end else if (advance && ends) begin
            is_sending <= 1'b0;
        end
        if (is_arp || is_ping || is_message) {is_asked, request} <= {1'b1, is_arp ? ARP : is_ping ? PING : STATUS};

        udp_length <= ip_length - 11'd20;
        sum        <= kind == PING ? request_sum : kind == STATUS ? ~request_sum : ~host_sum;

        if (!is_sending) begin
            {place, index, left, is_full_size} <= 0;
        end else if (advance) begin
            place <= place + 9'd1;
            index <= index + {5'd0, !(&index)};
            if (index < 6'd13) left <= {1'b0, ip_length};
            else if (!left[11]) left <= left - 12'd1;
            if (index == 6'd59) is_full_size <= 1'b1;
        end
    end

    // The template is read, then what it names, and then that is chosen. Each memory's output has a register after it.
    reg [10:0] looked_up, named;
    reg  [8:0] copied_place;
    reg  [7:0] copied, fixed, field, chosen;
    reg  [2:0] source;
    reg        is_copied, is_packets;

    wire [2:0]      looked_up_source = looked_up[10:8];
    wire [31:0]     shown  = is_refused ? 32'd0 : cookie;
    wire [8*16-1:0] fields = {5'd0, ip_length, ~{5'd0, ip_length}, sum, 5'd0, udp_length, shown, 6'd0, is_refused, is_accepted, 24'd0};

    assign reads_packet = advance && valid[1] && !last[1] && named[10];

    always @(posedge clk) if (advance) begin
        {valid, last} <= {valid[2:0], is_sending, last[2:0], ends};

        {looked_up, last_place} <= {template[{kind, index}], place};

        named        <= looked_up;
        copied_place <= looked_up_source == SAME ? last_place : {1'b0, looked_up[7:0]};

        copied                  <= frames[{host_page ^ is_replying, copied_place}];
        field                   <= fields[8*(15-named[3:0]) +: 8];
        {source, fixed}         <= named;
        {is_copied, is_packets} <= {named[10:8] == COPY || named[10:8] == SAME, named[10]};

        chosen <= is_packets ? packet_data : is_copied ? copied : source == FIELD ? field : fixed;

        {out_valid, out_data, out_last} <= {valid[3], chosen, last[3]};
    end
endmodule

`default_nettype wire
