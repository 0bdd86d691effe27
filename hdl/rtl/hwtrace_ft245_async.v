// Sends bytes to an FT232H or FT2232H in asynchronous 245 FIFO mode.
//
//     ft_data    =X===================X=
//     ft_wr_n    ------\______/---------     the chip takes the byte as WR# falls
//                 SETUP STROBE RECOVERY
//
// A write that has begun runs to its end, even through a reset, so that the
// chip never sees a short pulse. Every output is a register.

`default_nettype none

module hwtrace_ft245_async #(
    // Cycles for which the data leads WR#; at least 1.
    parameter SETUP_CYCLES = 1,
    // Cycles for which WR# is low; at least 1.
    parameter STROBE_CYCLES = 4,
    // Cycles until the data may change and the synchronised TXE# is news; at least 1.
    parameter RECOVERY_CYCLES = 1,
    // These two are hwtrace_ft245_siwu's.
    parameter QUIET_CYCLES = 50000,
    parameter PULSE_CYCLES = 26
) (
    input  wire       clk,
    input  wire       rst,
    input  wire       in_valid,
    output reg        in_ready,
    input  wire [7:0] in_data,

    // With hwtrace_ft245_async_rx.
    input  wire       pause,
    output wire       paused,  // with `pause`, the bus is not in use

    output reg  [7:0] ft_data,
    input  wire       ft_txe_n,
    output reg        ft_wr_n,
    output wire       ft_siwu_n
);
    localparam STEPS = SETUP_CYCLES + STROBE_CYCLES + RECOVERY_CYCLES - 1;

    initial ft_wr_n = 1'b1;

    wire            txe_n;
    reg [STEPS-1:0] step = 0;  // one-hot during a write, or zero

    wire writing = |step;
    wire start   = !rst && in_valid && !writing && !txe_n && ft_siwu_n && !pause;

    assign paused = !writing && ft_siwu_n;

    hwtrace_synchronizer #(.AT_POWER_UP(1'b1)) room (.clk(clk), .in(ft_txe_n), .out(txe_n));

    hwtrace_ft245_siwu #(.QUIET_CYCLES(QUIET_CYCLES), .PULSE_CYCLES(PULSE_CYCLES)) siwu (
        .clk(clk), .busy(pause || writing || (!rst && in_valid)), .siwu_n(ft_siwu_n)
    );

    always @(posedge clk) begin
        if (start) ft_data <= in_data;
        // The byte is acknowledged a cycle after it was copied.
        in_ready <= start;
        step     <= {step[STEPS-2:0], start};
        ft_wr_n  <= !(|step[SETUP_CYCLES-1 +: STROBE_CYCLES]);
    end
endmodule

`default_nettype wire
