// Merges packets from several inputs, each packet whole, taking the inputs in
// turn. An input that has nothing to send costs the others one cycle.

`default_nettype none

module hwtrace_arbiter #(
    // How many inputs there are; at least 2.
    parameter INPUTS = 2,
    // Bits in a beat.
    parameter WIDTH = 32
) (
    input  wire                    clk,
    input  wire                    rst,
    input  wire [INPUTS-1:0]       in_valid,
    output wire [INPUTS-1:0]       in_ready,
    input  wire [INPUTS*WIDTH-1:0] in_data,
    input  wire [INPUTS-1:0]       in_last,
    output wire                    out_valid,
    input  wire                    out_ready,
    output wire [WIDTH-1:0]        out_data,
    output wire                    out_last
);
    reg [INPUTS-1:0] turn;  // one-hot
    reg              in_packet;
    reg [WIDTH-1:0]  data;

    wire valid = |(turn & in_valid);
    wire last  = |(turn & in_last);
    wire ready;

    integer i;
    always @* begin
        data = 0;
        for (i = 0; i < INPUTS; i = i + 1)
            data = data | (in_data[WIDTH*i +: WIDTH] & {WIDTH{turn[i]}});
    end

    assign in_ready = turn & {INPUTS{ready}};

    always @(posedge clk)
        if (rst) begin
            turn      <= 1;
            in_packet <= 1'b0;
        end else if (ready) begin
            if (valid) in_packet <= !last;
            if (valid ? last : !in_packet) turn <= {turn[INPUTS-2:0], turn[INPUTS-1]};
        end

    hwtrace_skid #(.WIDTH(WIDTH)) stage (
        .clk(clk), .rst(rst),
        .in_valid(valid), .in_ready(ready), .in_data(data), .in_last(last),
        .out_valid(out_valid), .out_ready(out_ready), .out_data(out_data), .out_last(out_last)
    );
endmodule

`default_nettype wire
