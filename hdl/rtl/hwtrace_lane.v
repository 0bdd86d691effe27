// A lane of a wave: shows the bank of signals that the host has chosen, and says which that is.
// With a mask, the bank's other signals show as zeros, and so their changes cost nothing.

`default_nettype none

module hwtrace_lane #(
    // That of the choice. The mask's words follow it.
    parameter ADDRESS = 0,
    parameter BITS = 32,
    parameter BANKS = 2,
    // This follows from that.
    parameter BANK_BITS = BANKS > 1 ? $clog2(BANKS) : 1
) (
    input  wire                      clk,
    input  wire                      rst,    // brings back all of bank 0
    input  wire [44:0]               writes,
    input  wire [BANKS*BITS-1:0]     banks,  // bank 0 is lowest
    output wire [BITS+BANK_BITS+1:0] shown
);
    localparam MASK_WORDS = (BITS + 31) / 32;

    wire [29-BANK_BITS:0]    unused_choice;
    wire [BANK_BITS-1:0]     bank;
    wire                     is_masked, is_off;
    wire [32*MASK_WORDS-1:0] mask;

    hwtrace_register #(.ADDRESS(ADDRESS)) choice (
        .clk(clk), .rst(rst), .writes(writes), .out({unused_choice, bank, is_masked, is_off})
    );
    hwtrace_register #(.ADDRESS(ADDRESS + 1), .WORDS(MASK_WORDS)) masking (
        .clk(clk), .rst(1'b0), .writes(writes), .out(mask)
    );
    wire unused_mask = |mask;

    wire [BITS-1:0] options [0:(1 << BANK_BITS)-1];

    // A number with no bank of its own repeats another, which takes no logic.
    genvar b;
    generate
        for (b = 0; b < 1 << BANK_BITS; b = b + 1) begin : option
            assign options[b] = banks[BITS*(b < BANKS ? b : b - (1 << (BANK_BITS - 1))) +: BITS];
        end
    endgenerate

    wire [BITS-1:0] wanted = (mask[BITS-1:0] | {BITS{!is_masked}}) & {BITS{!is_off}};

    assign shown = {options[bank] & wanted, bank, is_masked, is_off};
endmodule

`default_nettype wire
