// A queue from one clock to another, which moves a beat a cycle of the slower.
//
// Either clock may stop at any time. `rst` empties the queue: a few more of the
// old beats may come out, in order, and then `out_rst` rises. No new beat is
// taken until it has fallen again.

`default_nettype none

module hwtrace_crossing #(
    // Bits in a beat.
    parameter WIDTH = 8
) (
    input  wire             clk,
    input  wire             rst,
    input  wire             in_valid,
    output wire             in_ready,
    input  wire [WIDTH-1:0] in_data,

    input  wire             out_clk,
    output wire             out_rst,
    output reg              out_valid,
    input  wire             out_ready,
    output reg  [WIDTH-1:0] out_data
);
    // Sixteen places cover the pointers' round trip. A pointer's top bit counts laps.
    reg [WIDTH-1:0] beats [0:15];

    reg  [4:0] written, written_gray, read, read_gray;
    wire [4:0] seen_written_gray, seen_read_gray;
    wire       pending, cleared;

    hwtrace_reset_crossing reset (
        .clk(clk), .rst(rst), .pending(pending), .cleared(cleared),
        .far_clk(out_clk), .far_rst(out_rst)
    );
    hwtrace_synchronizer #(.WIDTH(5)) there (.clk(out_clk), .in(written_gray), .out(seen_written_gray));
    hwtrace_synchronizer #(.WIDTH(5)) back (.clk(clk), .in(read_gray), .out(seen_read_gray));

    wire [4:0] written_next = written + 5'd1;
    wire [4:0] read_next    = read + 5'd1;

    assign in_ready = !pending && written_gray != (seen_read_gray ^ 5'b11000);

    // Each pointer jumps to zero only while the other side does not look at it.
    always @(posedge clk) begin
        if (in_ready) beats[written[3:0]] <= in_data;
        if (cleared) {written, written_gray} <= 10'd0;
        else if (in_valid && in_ready) {written, written_gray} <= {written_next, written_next ^ (written_next >> 1)};
    end

    wire available = read_gray != seen_written_gray;
    wire advance   = !out_valid || out_ready;

    always @(posedge out_clk) begin
        if (advance) out_data <= beats[read[3:0]];
        if (out_rst) begin
            {read, read_gray} <= 10'd0;
            out_valid         <= 1'b0;
        end else if (advance) begin
            if (available) {read, read_gray} <= {read_next, read_next ^ (read_next >> 1)};
            out_valid <= available;
        end
    end
endmodule

`default_nettype wire
