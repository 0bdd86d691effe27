// Watches AXI-Stream. A frame lasts from the first offer of its first beat until its last is taken, and
// those of different ids may interleave. The outputs are hwtrace_stopwatch's inputs, for the cycle before last.

`default_nettype none

module hwtrace_axi_stream #(
    // At least 1.
    parameter ID_BITS = 1,
    parameter LANES = 4,
    // The width of a frame's length.
    parameter BYTES_BITS = 27
) (
    input  wire                   clk,
    input  wire                   aresetn,
    input  wire                   tvalid,
    input  wire                   tready,
    input  wire [8*LANES-1:0]     tdata,
    input  wire [LANES-1:0]       tkeep,
    input  wire                   tlast,
    input  wire [ID_BITS-1:0]     tid,

    output wire                   begins,
    output wire [ID_BITS-1:0]     tag,
    output wire                   ends,
    output wire [BYTES_BITS-1:0]  bytes,
    output wire                   flush,
    output wire                   stalled,
    output wire [$clog2(LANES):0] moved,
    // Withdrawn, changed.
    output wire [1:0]             broken,
    output wire                   doubt
);
    wire                   offered, taken, last, altered, unused_first;
    wire [$clog2(LANES):0] kept;

    hwtrace_channel #(.BITS(ID_BITS + 1), .LANES(LANES)) beats (
        .clk(clk), .is_reset(!aresetn), .valid(tvalid), .ready(tready), .payload({tlast, tid}),
        .data(tdata), .lanes(tkeep),
        .in_reset(flush), .offered(offered), .first(unused_first), .taken(taken), .stalled(stalled),
        .withdrawn(broken[0]), .altered(altered), .changed(broken[1]), .its_payload({last, tag}), .bytes(kept)
    );

    // For each id: whether a frame is open, and its bytes.
    reg [(1 << ID_BITS)-1:0] is_open = 0;
    reg [BYTES_BITS-1:0]     so_far [0:(1 << ID_BITS)-1];

    wire [BYTES_BITS-1:0] earlier = is_open[tag] ? so_far[tag] : 0;

    assign begins = offered && !is_open[tag];
    assign ends   = taken && last;
    assign moved  = taken ? kept : 0;
    assign bytes  = earlier + {{BYTES_BITS-$clog2(LANES)-1{1'b0}}, moved};
    // The frame may never have begun, or have ended, as far as its sender is concerned.
    assign doubt  = broken[0] || altered;

    always @(posedge clk) begin
        if (offered) {so_far[tag], is_open[tag]} <= {bytes, !ends};
        if (flush) is_open <= 0;
    end
endmodule

`default_nettype wire
