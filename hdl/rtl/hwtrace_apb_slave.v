// Takes APB's writes for a mailbox. It adds no wait state.

`default_nettype none

module hwtrace_apb_slave (
    input  wire presetn,
    input  wire psel,
    input  wire penable,
    input  wire pwrite,
    output wire pready,
    output wire is_reset,
    output wire strobe
);
    assign pready   = 1'b1;
    assign is_reset = !presetn;
    assign strobe   = psel && penable && pwrite && presetn;
endmodule

`default_nettype wire
