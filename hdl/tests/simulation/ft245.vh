// An FT232H's pins in either 245 FIFO mode, with the data sheet's times in picoseconds.
// It has room when `m_axis_tready` says so.

reg ft_clk = 0, ft_clk_runs = 1, ft_txe_n = 1;
wire [7:0] ft_data;
wire ft_wr_n, ft_rd_n, ft_oe_n, ft_siwu_n;
time data_changed = 0, wr_fell = 0, wr_rose = 0, siwu_fell = 0;

if (FT245_SYNC) begin
    always #8333 ft_clk = ft_clk_runs && !ft_clk;

    always @(posedge ft_clk) begin
        if (ft_wr_n === 1'bx) $display("fault: WR# is unknown");
        if ({ft_rd_n, ft_oe_n} !== 2'b11) $display("fault: the chip may drive the bus");
        if (!ft_wr_n && !ft_siwu_n) $display("fault: a write during SIWU#");
        if (!ft_wr_n && !ft_txe_n) $display("byte %h", ft_data);
        ft_txe_n <= #7000 !m_axis_tready;
    end
end

if (FT245_ASYNC) begin
    initial forever begin
        wait (m_axis_tready) ft_txe_n = 0;
        @(negedge ft_wr_n) #14000 ft_txe_n = 1;
        #49000;
    end

    always @(negedge ft_wr_n) begin
        if (ft_txe_n || (wr_fell && $time - wr_fell < 63000)) $display("fault: a write without room");
        if (ft_rd_n !== 1 || ft_siwu_n !== 1) $display("fault: a write during RD# or SIWU#");
        if ($time - data_changed < 5000) $display("fault: set-up time");
        $display("byte %h", ft_data);
        wr_fell = $time;
        @(posedge ft_wr_n) wr_rose = $time;
        if (wr_rose - wr_fell < 30000) $display("fault: a short pulse on WR#");
    end

    always @(ft_data) begin
        if (wr_fell && (!ft_wr_n || $time - wr_rose < 5000)) $display("fault: hold time");
        data_changed = $time;
    end
end

always @(negedge ft_siwu_n) begin
    siwu_fell = $time;
    @(posedge ft_siwu_n) $display("siwu");
    if ($time - siwu_fell < 250000) $display("fault: a short pulse on SIWU#");
end
