// Sends bytes to an FT232H or FT2232H in synchronous 245 FIFO mode.
//
// The chip takes a byte on each edge of `ft_clk` with TXE# and WR# both low, so a
// byte stays on the pins until then. While `ft_clk` is absent, the bytes wait.
// Every output is a register, and TXE# passes one gate.

`default_nettype none

module hwtrace_ft245_sync #(
    // These two are hwtrace_ft245_siwu's, in cycles of `ft_clk`.
    parameter QUIET_CYCLES = 30000,
    parameter PULSE_CYCLES = 16
) (
    input  wire       clk,
    input  wire       rst,
    input  wire       in_valid,
    output wire       in_ready,
    input  wire [7:0] in_data,

    // With hwtrace_ft245_sync_rx, on `ft_clk`.
    input  wire       pause,
    output wire       paused,  // with `pause`, the bus is not in use

    input  wire       ft_clk,
    output reg  [7:0] ft_data,
    input  wire       ft_txe_n,
    output reg        ft_wr_n,
    output wire       ft_siwu_n
);
    initial ft_wr_n = 1'b1;

    wire       ft_rst, valid;
    wire [7:0] data;
    reg        has_spare;  // `spare` holds the byte that follows the one on the pins
    reg  [7:0] spare;

    wire ready   = !has_spare && ft_siwu_n && !pause;
    wire offered = has_spare || (valid && ready);
    wire advance = ft_wr_n || !ft_txe_n;

    assign paused = ft_wr_n && !has_spare && ft_siwu_n;

    hwtrace_crossing #(.WIDTH(8)) crossing (
        .clk(clk), .rst(rst), .in_valid(in_valid), .in_ready(in_ready), .in_data(in_data),
        .out_clk(ft_clk), .out_rst(ft_rst), .out_valid(valid), .out_ready(ready), .out_data(data)
    );

    hwtrace_ft245_siwu #(.QUIET_CYCLES(QUIET_CYCLES), .PULSE_CYCLES(PULSE_CYCLES)) siwu (
        .clk(ft_clk), .busy(pause || (!ft_rst && (valid || !ft_wr_n))), .siwu_n(ft_siwu_n)
    );

    always @(posedge ft_clk) begin
        if (!has_spare) spare <= data;
        if (advance) ft_data <= has_spare ? spare : data;
        has_spare <= !ft_rst && offered && !advance;
        ft_wr_n   <= ft_rst || (advance && !offered);
    end
endmodule

`default_nettype wire
