// A small system for docs/slow-read.md: PicoRV32 on Wishbone, with RAM, a table, a sensor and the mailbox.
// A watchdog answers what no slave does.

`default_nettype none

module soc_bench;
    parameter CYCLES = 75_500;

    localparam WATCHDOG_CYCLES = 64;

    reg clk = 1'b0, rst = 1'b1;

    always #10 clk = !clk;

    initial begin
        repeat (4) @(posedge clk);
        rst <= 1'b0;
        repeat (CYCLES) @(posedge clk);
        #1 $finish;
    end

    wire        cyc, stb, we, ack;
    wire [3:0]  sel;
    wire [31:0] adr, written;
    reg  [31:0] read;

    picorv32_wb #(.BARREL_SHIFTER(1), .REGS_INIT_ZERO(1)) cpu (
        .wb_clk_i(clk), .wb_rst_i(rst), .wbm_cyc_o(cyc), .wbm_stb_o(stb), .wbm_we_o(we), .wbm_adr_o(adr),
        .wbm_sel_o(sel), .wbm_dat_o(written), .wbm_dat_i(read), .wbm_ack_i(ack)
    );

    wire [31:0] pc = cpu.picorv32_core.reg_pc;

    wire in_ram     = adr < 32'h2000;
    wire in_gamma   = adr[31:8] == 24'h100;
    wire in_mailbox = adr[31:15] == 17'd4;
    wire in_sensor  = adr == 32'h28000;

    reg [31:0] ram [0:2047];
    reg [31:0] dice = 32'd1;
    reg [7:0]  waited = 8'd0;
    wire       mailbox_ack;
    integer    lane;

    initial $readmemh("firmware.hex", ram);

    wire [7:0] latency = in_ram ? 8'd1 : in_gamma ? 8'd2 : in_sensor ? 8'd3 + dice[31:30] : WATCHDOG_CYCLES;

    assign ack = mailbox_ack || (stb && waited == latency);

    always @(posedge clk) begin
        waited <= stb && !ack ? waited + 8'd1 : 8'd0;
        read   <= in_ram ? ram[adr[12:2]] : in_gamma ? adr[7:2] * adr[7:2] : in_sensor ? dice[25:16] : 32'd0;
        if (ack && in_sensor) dice <= dice * 32'd1664525 + 32'd1013904223;
        for (lane = 0; lane < 4; lane = lane + 1)
            if (ack && we && in_ram && sel[lane]) ram[adr[12:2]][8*lane +: 8] <= written[8*lane +: 8];
    end

    // PicoRV32 selects no lane for a read, which is always of a word.
    soc_trace trace (
        .clk(clk), .rst(rst),
        .mem_rst(rst), .mem_cyc(cyc), .mem_stb(stb), .mem_we(we), .mem_adr(adr), .mem_sel(we ? sel : 4'hF),
        .mem_dat(written), .mem_ack(ack), .mem_err(1'b0), .mem_rty(1'b0), .mem_begin_pc(pc),
        .fw_rst(rst), .fw_cyc(cyc), .fw_stb(stb && in_mailbox), .fw_we(we), .fw_adr(adr[10:0]), .fw_dat(written),
        .fw_ack(mailbox_ack),
        .pc(pc)
    );
endmodule

`default_nettype wire
