// Reads bytes from an FT232H or FT2232H in synchronous 245 FIFO mode, one at a time,
// between the writes of hwtrace_ft245_sync.
//
//     ft_drive   ---\____________/---     a clock is left on each side for the bus to turn
//     ft_oe_n    ------\______/------
//     ft_rd_n    ---------\___/------     the byte is taken on the edge that ends this
//
// There is no reset to cut a read short.

`default_nettype none

module hwtrace_ft245_sync_rx (
    input  wire       clk,
    output wire       out_valid,
    input  wire       out_ready,
    output wire [7:0] out_data,

    // With the writer, on `ft_clk`.
    output reg        pause,
    input  wire       paused,

    input  wire       ft_clk,
    input  wire [7:0] ft_data,
    output reg        ft_drive,  // the bus is ours
    input  wire       ft_rxf_n,
    (* IOB = "TRUE", syn_useioff, useioff *)
    output reg        ft_rd_n,
    (* IOB = "TRUE", syn_useioff, useioff *)
    output reg        ft_oe_n
);
    initial {pause, ft_drive, ft_rd_n, ft_oe_n} = 4'b0111;

    reg [3:0] step = 4'd0;  // one-hot during a read, or zero
    reg       waiting = 1'b0, valid = 1'b0;
    reg [7:0] data;
    wire      room, unused_rst;

    wire start = pause && paused && step == 0;

    always @(posedge ft_clk) begin
        waiting  <= !ft_rxf_n;
        pause    <= pause ? !step[3] : waiting && room;
        step     <= {step[2:0], start};
        ft_drive <= !start && step[2:0] == 0;
        ft_oe_n  <= step[1:0] == 0;
        ft_rd_n  <= !step[1];
        data     <= ft_data;
        valid    <= step[2] && !ft_rxf_n;
    end

    hwtrace_crossing #(.WIDTH(8)) crossing (
        .clk(ft_clk), .rst(1'b0), .in_valid(valid), .in_ready(room), .in_data(data),
        .out_clk(clk), .out_rst(unused_rst),
        .out_valid(out_valid), .out_ready(out_ready), .out_data(out_data)
    );
endmodule

`default_nettype wire
