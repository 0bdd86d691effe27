// Sends bytes to an FT232H or FT2232H in synchronous 245 FIFO mode.
//
// The chip takes a byte on each edge of `ft_clk` with TXE# and WR# both low, so a
// byte stays on the pins until then. While `ft_clk` is absent, the bytes wait.
// Every output is a register that nothing else reads, so that it can be the pad's own. TXE# passes one gate.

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
    (* IOB = "TRUE", syn_useioff, useioff *)
    output reg  [7:0] ft_data,
    input  wire       ft_txe_n,
    (* IOB = "TRUE", syn_useioff, useioff *)
    output reg        ft_wr_n,
    (* IOB = "TRUE", syn_useioff, useioff *)
    output reg        ft_siwu_n
);
    initial {ft_wr_n, ft_siwu_n} = 2'b11;

    wire       ft_rst, valid, siwu_n;
    wire [7:0] data;
    reg        is_writing = 1'b0, is_waking = 1'b0;
    reg        has_spare;  // `spare` holds the byte that follows the one on the pins
    reg  [7:0] spare;

    wire is_quiet = siwu_n && !is_waking;
    wire ready    = !has_spare && is_quiet && !pause;
    wire offered  = has_spare || (valid && ready);
    wire advance  = !is_writing || !ft_txe_n;
    wire rests    = ft_rst || (advance && !offered);

    assign paused = !is_writing && !has_spare && is_quiet;

    hwtrace_crossing #(.WIDTH(8)) crossing (
        .clk(clk), .rst(rst), .in_valid(in_valid), .in_ready(in_ready), .in_data(in_data),
        .out_clk(ft_clk), .out_rst(ft_rst), .out_valid(valid), .out_ready(ready), .out_data(data)
    );

    hwtrace_ft245_siwu #(.QUIET_CYCLES(QUIET_CYCLES), .PULSE_CYCLES(PULSE_CYCLES)) siwu (
        .clk(ft_clk), .busy(pause || (!ft_rst && (valid || is_writing))), .siwu_n(siwu_n)
    );

    always @(posedge ft_clk) begin
        if (!has_spare) spare <= data;
        if (advance) ft_data <= has_spare ? spare : data;
        has_spare <= !ft_rst && offered && !advance;
        {ft_wr_n, is_writing}  <= {rests, !rests};
        {ft_siwu_n, is_waking} <= {siwu_n, !siwu_n};
    end
endmodule

`default_nettype wire
