// An FT232H's pins in either 245 FIFO mode, with the data sheet's times in picoseconds.
// It has room when `m_axis_tready` says so, and holds the host's `unsent` bytes.

reg ft_clk = 0, ft_clk_runs = 1, ft_txe_n = 1, ft_rxf_n = 1;
reg [7:0] ft_driven = 8'bz;
wire [7:0] ft_data = ft_driven;
wire ft_wr_n, ft_rd_n, ft_oe_n, ft_siwu_n;
time data_changed = 0, wr_fell = 0, wr_rose = 0, rd_fell = 0, siwu_fell = 0;

if (FT245_SYNC) begin
    reg oe_was_low = 0;

    always @(ft_oe_n, taken) if (CONTROL) begin
        if (!ft_oe_n && !oe_was_low && ft_data !== 8'bz) $display("fault: both sides drive the bus");
        ft_driven <= #7000 ft_oe_n ? 8'bz : unsent[taken];
    end

    always #8333 ft_clk = ft_clk_runs && !ft_clk;

    always @(posedge ft_clk) begin
        if (ft_wr_n === 1'bx) $display("fault: WR# is unknown");
        if (!CONTROL && {ft_rd_n, ft_oe_n} !== 2'b11) $display("fault: the chip may drive the bus");
        if (!ft_wr_n && !ft_oe_n) $display("fault: a write during OE#");
        if (!ft_rd_n && (ft_oe_n || !oe_was_low)) $display("fault: a read too soon after OE#");
        if (!ft_rd_n && !ft_rxf_n) taken = taken + 1;
        oe_was_low = !ft_oe_n;
        ft_rxf_n <= #7000 taken == queued || chance(200);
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

    initial forever begin
        wait (taken < queued) ft_rxf_n = 0;
        @(negedge ft_rd_n) rd_fell = $time;
        if (ft_data !== 8'bz || !ft_wr_n) $display("fault: both sides drive the bus");
        ft_driven = 8'bx;
        #14000 ft_driven = unsent[taken];
        @(posedge ft_rd_n) taken = taken + 1;
        if ($time - rd_fell < 30000) $display("fault: a short pulse on RD#");
        #14000 if (ft_data !== ft_driven) $display("fault: both sides drive the bus");
        {ft_driven, ft_rxf_n} = {8'bz, 1'b1};
        #49000;
    end

    always @(negedge ft_rd_n) if (ft_rxf_n) $display("fault: a read without data");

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
