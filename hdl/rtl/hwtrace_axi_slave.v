// Takes AXI4-Lite's writes for a mailbox, each in the cycle after both its halves are offered. A read gives zero.

`default_nettype none

module hwtrace_axi_slave (
    input  wire        clk,
    input  wire        aresetn,
    input  wire        awvalid,
    output wire        awready,
    input  wire        wvalid,
    output wire        wready,
    output reg         bvalid = 1'b0,
    input  wire        bready,
    output wire [1:0]  bresp,
    input  wire        arvalid,
    output wire        arready,
    output reg         rvalid = 1'b0,
    input  wire        rready,
    output wire [31:0] rdata,
    output wire [1:0]  rresp,
    output wire        is_reset,
    output wire        strobe
);
    // AXI allows no path from an input to an output without a register. So `is_ready` is one, and a
    // second response can wait behind the first.
    reg is_ready = 1'b0, owes_second = 1'b0;

    assign {awready, wready, strobe} = {3{is_ready}};
    assign arready  = !rvalid;
    assign is_reset = !aresetn;
    assign {bresp, rresp, rdata} = 36'd0;

    always @(posedge clk) begin
        is_ready    <= aresetn && awvalid && wvalid && !is_ready && !owes_second;
        owes_second <= aresetn && bvalid && !bready && (owes_second || is_ready);
        bvalid      <= aresetn && (is_ready || owes_second || (bvalid && !bready));
        rvalid      <= aresetn && (rvalid ? !rready : arvalid);
    end
endmodule

`default_nettype wire
