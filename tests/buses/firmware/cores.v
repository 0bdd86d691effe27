// Two PicoRV32 with a RAM each, which share a mailbox. It prints each store to that: its core and its address.

module cores;
    reg     clk = 0, rst = 1;
    integer cycle = 0;

    always #5 clk = !clk;
    always @(posedge clk) begin
        cycle <= cycle + 1;
        rst   <= cycle < 4;
        if (cycle == 15000) $finish;
    end

    wire [1:0]  wants;
    wire [63:0] addresses, words;
    wire        turn = !wants[0];
    wire        ack;

    genvar i;
    generate for (i = 0; i < 2; i = i + 1) begin : core
        reg  [31:0] ram [0:1023];
        wire        valid;
        wire [3:0]  strobes;
        wire [31:0] address = addresses[32*i +: 32];

        initial $readmemh("cores.hex", ram);

        picorv32 #(.ENABLE_IRQ(1), .REGS_INIT_ZERO(1), .BARREL_SHIFTER(1), .STACKADDR(4096 - 1024 * i)) cpu (
            .clk(clk), .resetn(!rst), .irq({cycle % (401 + 30 * i) == 300, 3'd0} | 32'd0),
            .mem_valid(valid), .mem_addr(addresses[32*i +: 32]), .mem_wdata(words[32*i +: 32]), .mem_wstrb(strobes),
            .mem_ready(!wants[i] || (ack && turn == i)), .mem_rdata(address[17] ? i : ram[address[11:2]])
        );

        assign wants[i] = valid && address[16];

        always @(posedge clk) if (valid && strobes != 0 && address < 4096) ram[address[11:2]] <= words[32*i +: 32];
    end endgenerate

    emitter emitter (
        .clk(clk), .rst(rst), .m_axis_tready(1'b1), .fw_rst(rst), .fw_cyc(|wants), .fw_stb(|wants), .fw_we(1'b1),
        .fw_adr(addresses[32*turn +: 10]), .fw_dat(words[32*turn +: 32]), .fw_ack(ack)
    );

    always @(posedge clk) if (ack) $display("store %0d %0d", turn, addresses[32*turn +: 10]);
endmodule
