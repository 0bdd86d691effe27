// Watches APB. The outputs are hwtrace_stopwatch's inputs, for the cycle before last. Where they have
// two bits, the lower is for reads and the higher for writes.

`default_nettype none

module hwtrace_apb #(
    parameter ADDRESS_BITS = 32,
    parameter LANES = 4
) (
    input  wire                       clk,
    input  wire                       presetn,
    input  wire                       psel,
    input  wire                       penable,
    input  wire                       pwrite,
    input  wire [ADDRESS_BITS-1:0]    paddr,
    input  wire [2:0]                 pprot,
    input  wire [LANES-1:0]           pstrb,
    input  wire [8*LANES-1:0]         pwdata,
    input  wire                       pready,
    input  wire                       pslverr,

    output wire [1:0]                 begins,
    output wire [ADDRESS_BITS-1:0]    address,
    output wire [$clog2(LANES):0]     bytes,
    output wire [1:0]                 ends,
    output wire [1:0]                 response,
    output wire                       doubt,
    output wire                       flush,
    output wire [1:0]                 stalled,
    output wire [2*$clog2(LANES)+1:0] moved,
    // Withdrawn, changed, and a wrong phase.
    output wire [2:0]                 broken
);
    wire       in_reset, offered, first, taken, is_stalled, altered, is_write, is_enabled;
    wire [2:0] unused_protection;

    // A read has no strobes, and takes all lanes.
    hwtrace_channel #(.BITS(ADDRESS_BITS + 4), .LANES(LANES)) requests (
        .clk(clk), .is_reset(!presetn), .valid(psel), .ready(penable && pready), .payload({pprot, pwrite, paddr}),
        .data(pwrite ? pwdata : {8*LANES{1'b0}}), .lanes(pwrite ? pstrb : {LANES{1'b1}}),
        .in_reset(in_reset), .offered(offered), .first(first), .taken(taken), .stalled(is_stalled),
        .withdrawn(broken[0]), .altered(altered), .changed(broken[1]),
        .its_payload({unused_protection, is_write, address}), .bytes(bytes)
    );

    hwtrace_delay #(.BITS(3), .CYCLES(2)) phase (.clk(clk), .in({penable, pslverr, 1'b0}), .out({is_enabled, response}));

    // A transfer keeps the direction that it began with, and is reported only once.
    reg began_as_write = 1'b0, was_wrong = 1'b0;

    wire       writes   = first ? is_write : began_as_write;
    wire [1:0] side     = {writes, !writes};
    wire       is_wrong = offered && is_enabled == first;

    always @(posedge clk) {began_as_write, was_wrong} <= {writes, is_stalled && (was_wrong || is_wrong)};

    assign begins    = side & {2{first}};
    assign ends      = side & {2{taken}};
    assign flush     = in_reset || broken[0];
    assign doubt     = altered || is_wrong;
    assign stalled   = side & {2{is_stalled && is_enabled}};
    assign moved     = {taken && writes ? bytes : {$clog2(LANES)+1{1'b0}}, taken && !writes ? bytes : {$clog2(LANES)+1{1'b0}}};
    assign broken[2] = is_wrong && !was_wrong;
endmodule

`default_nettype wire
