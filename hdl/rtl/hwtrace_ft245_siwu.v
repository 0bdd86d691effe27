// Pulses an FTDI bridge's SIWU# once the link has fallen quiet, so that the last
// bytes need not wait for the chip's latency timer. A busy link gets no pulse,
// since each one cuts a USB transfer short.
//
// No write may begin while `siwu_n` is low. There is no reset to cut a pulse short.

`default_nettype none

module hwtrace_ft245_siwu #(
    // Cycles from the last write to the pulse; at least 1.
    parameter QUIET_CYCLES = 30000,
    // Cycles in the pulse; at least 1.
    parameter PULSE_CYCLES = 16
) (
    input  wire clk,
    input  wire busy,  // a byte is waiting, or being written
    output reg  siwu_n
);
    localparam        BITS  = $clog2(QUIET_CYCLES + PULSE_CYCLES);
    localparam [31:0] QUIET = QUIET_CYCLES - 1, PULSE = PULSE_CYCLES - 2;

    // Counts down to -1, first through the quiet time and then through the pulse.
    reg [BITS:0] left   = 0;
    reg          unsent = 1'b0;

    initial siwu_n = 1'b1;

    always @(posedge clk)
        if (siwu_n && busy) begin
            left   <= QUIET[BITS:0];
            unsent <= 1'b1;
        end else if (!left[BITS]) begin
            left <= left - 1'b1;
        end else begin
            if (unsent) left <= PULSE[BITS:0];
            siwu_n <= !unsent;
            unsent <= 1'b0;
        end
endmodule

`default_nettype wire
