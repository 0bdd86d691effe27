// Takes Wishbone's writes for a mailbox, classic or pipelined. It answers every request in the same cycle.

`default_nettype none

module hwtrace_wishbone_slave (
    input  wire rst_i,
    input  wire cyc,
    input  wire stb,
    input  wire we,
    output wire ack,
    output wire is_reset,
    output wire strobe
);
    assign ack      = cyc && stb;
    assign is_reset = rst_i;
    assign strobe   = ack && we && !rst_i;
endmodule

`default_nettype wire
