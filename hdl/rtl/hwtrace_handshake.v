// The `handshake` source: watches a valid/ready pair. A beat is a cycle with both
// high, and a stall is a row of cycles with `valid` alone.
//
// Each `tick` brings a sample, which counts the beats and the stalled cycles
// of the period that has ended with it. Its longest stall goes back to the
// last sample that was kept, and is measured from that stall's own beginning.
//
// Like every source, it shows what happened in one cycle during the next.

`default_nettype none

module hwtrace_handshake #(
    // The width of a count; enough for the cycles from one `tick` to the next.
    parameter COUNT_BITS = 10,
    // `stuck` fires in this cycle of a stall; at least 1.
    parameter [31:0] TIMEOUT = 1000
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire                     tick,
    input  wire                     valid,
    input  wire                     ready,
    input  wire                     accepting,  // the stream keeps what is fired now
    output wire                     fired,
    output wire [2*COUNT_BITS+31:0] payload,
    output wire                     stuck
);
    localparam [COUNT_BITS-1:0] NONE = 0, ONE = 1;

    assign fired = tick;

    reg                  beat, stalled;
    reg [COUNT_BITS-1:0] beats, stalls;
    reg [31:0]           length, longest;  // they stop at all ones
    reg                  saturated, times_out;

    wire [31:0] length_next = !stalled ? 32'd0 : saturated ? length : length + 32'd1;

    assign payload = {longest, stalls, beats};
    assign stuck   = stalled && times_out;

    always @(posedge clk)
        if (rst) begin
            {beat, stalled, saturated, times_out} <= 4'd0;
            {beats, stalls, length, longest}      <= 0;
        end else begin
            beat      <= valid && ready;
            stalled   <= valid && !ready;
            beats     <= fired ? (beat ? ONE : NONE) : beat ? beats + ONE : beats;
            stalls    <= fired ? (stalled ? ONE : NONE) : stalled ? stalls + ONE : stalls;
            length    <= length_next;
            saturated <= stalled && &length[31:1];
            times_out <= TIMEOUT == 1 ? !stalled : stalled && length == TIMEOUT - 32'd2;
            // `length` never passes `longest`, so the two need only be tested for equality.
            if ((fired && accepting) || (stalled && length == longest)) longest <= length_next;
        end
endmodule

`default_nettype wire
