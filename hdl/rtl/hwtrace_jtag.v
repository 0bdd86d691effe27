// Carries bytes both ways through a user's data register of a JTAG port.
//
//     tdi   ...0  KEY  ask    ask   ask   0 ...
//     tdo   ...0       HELLO  byte  byte  byte  0 ...
//
// The key tells our scans from any other tool's, and where the bytes begin. So neither end needs to
// know by how many cycles a chain or a vendor's port delays them. A byte leaves the queue only when
// it is asked for, and the host sends enough zeros after its last ask to fetch the answer.
// docs/jtag.md has the codes.

`default_nettype none

module hwtrace_jtag (
    input  wire       clk,
    input  wire       rst,
    input  wire       in_valid,
    output wire       in_ready,
    input  wire [7:0] in_data,

    // A byte waits until it is taken, or until the next one has come.
    output reg        out_valid,
    input  wire       out_ready,
    output reg  [7:0] out_data,

    input  wire       far_clk,  // TCK, which may stop at any time
    input  wire       shift,    // our register is being shifted
    input  wire       tdi,
    output wire       tdo
);
    localparam [31:0] KEY   = 32'hD5A3_68E9;
    localparam [7:0]  HELLO = 8'hC7, IDLE = 8'hB4, ESCAPE = 8'hB5;

    wire       valid, unused_rst, seen_toggle;
    wire [7:0] data;
    reg [31:0] heard = 32'd0;
    reg  [7:0] answer = 8'd0, command;
    reg  [2:0] place;
    reg        is_open = 1'b0, is_escaped = 1'b0, toggle = 1'b0, last_toggle = 1'b0;

    wire [3:0] nibble = heard[31:28];
    wire       ends_command = heard[26], has_nibble = heard[25], asks = heard[24];

    wire opens   = !is_open && heard == KEY;
    wire turns   = is_open && place == 3'd7;
    wire answers = shift && turns && asks;
    wire escapes = valid && (data == IDLE || data == ESCAPE) && !is_escaped;

    hwtrace_crossing #(.WIDTH(8)) crossing (
        .clk(clk), .rst(rst), .in_valid(in_valid), .in_ready(in_ready), .in_data(in_data),
        .out_clk(far_clk), .out_rst(unused_rst),
        .out_valid(valid), .out_ready(answers && !escapes), .out_data(data)
    );

    assign tdo = answer[0];

    always @(posedge far_clk) begin
        heard   <= shift ? {tdi, heard[31:1]} : 32'd0;
        is_open <= shift && (opens || (is_open && (asks || !turns)));
        place   <= is_open ? place + 3'd1 : 3'd0;

        if (!shift) answer <= 8'd0;
        else if (opens) answer <= HELLO;
        else if (!answers) answer <= answer >> 1;
        else if (!valid) answer <= IDLE;
        else answer <= escapes ? ESCAPE : {data[7] ^ is_escaped, data[6:0]};

        if (answers) begin
            is_escaped <= escapes;
            if (has_nibble) command <= {nibble, command[7:4]};
            if (ends_command) toggle <= !toggle;
        end
    end

    hwtrace_synchronizer there (.clk(clk), .in(toggle), .out(seen_toggle));

    wire arrives = seen_toggle != last_toggle;

    always @(posedge clk) begin
        last_toggle <= seen_toggle;
        out_valid   <= !rst && (arrives || (out_valid && !out_ready));
        if (arrives) out_data <= command;
    end
endmodule

`default_nettype wire
