// Reads bytes from an FT232H or FT2232H in asynchronous 245 FIFO mode, between the writes
// of hwtrace_ft245_async.
//
//     ft_drive   ---\_______________________/---
//     ft_rd_n    ---------\________/------------     the byte is taken as RD# rises
//                    SETUP  STROBE  RECOVERY
//
// There is no reset to cut a read short.

`default_nettype none

module hwtrace_ft245_async_rx #(
    // Cycles for which the bus is free before RD# falls; at least 1.
    parameter SETUP_CYCLES = 1,
    // Cycles for which RD# is low; at least 1.
    parameter STROBE_CYCLES = 4,
    // Cycles until the chip has left the bus and the synchronised RXF# is news; at least 1.
    parameter RECOVERY_CYCLES = 6
) (
    input  wire       clk,
    output reg        out_valid,
    input  wire       out_ready,
    output reg  [7:0] out_data,

    // With the writer.
    output reg        pause,
    input  wire       paused,

    input  wire [7:0] ft_data,
    output reg        ft_drive,  // the bus is ours
    input  wire       ft_rxf_n,
    output reg        ft_rd_n
);
    localparam STEPS = SETUP_CYCLES + STROBE_CYCLES + RECOVERY_CYCLES;

    initial {out_valid, pause, ft_drive, ft_rd_n} = 4'b0011;

    wire            rxf_n;
    reg [STEPS-1:0] step = 0;  // one-hot during a read, or zero

    wire start = pause && paused && ft_drive;
    wire ends  = step[STEPS-1];
    wire takes = step[SETUP_CYCLES+STROBE_CYCLES-1];

    hwtrace_synchronizer #(.AT_POWER_UP(1'b1)) waiting (.clk(clk), .in(ft_rxf_n), .out(rxf_n));

    always @(posedge clk) begin
        pause     <= pause ? !ends : !rxf_n && !out_valid;
        step      <= {step[STEPS-2:0], start};
        ft_drive  <= ft_drive ? !start : ends;
        ft_rd_n   <= !(|step[SETUP_CYCLES-1 +: STROBE_CYCLES]);
        out_valid <= takes || (out_valid && !out_ready);
        if (takes) out_data <= ft_data;
    end
endmodule

`default_nettype wire
