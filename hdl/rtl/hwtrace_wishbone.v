// Watches Wishbone B4, classic or pipelined. The outputs are hwtrace_stopwatch's inputs, for the cycle
// before last. Where they have two bits, the lower is for reads and the higher for writes.
//
// With more requests than it remembers, it cannot tell which direction an answer is for. Until the end of
// that bus cycle, it then ends one of each in every cycle, unmeasured. So each is still counted once, and
// none seems open for longer than it is.

`default_nettype none

module hwtrace_wishbone #(
    parameter ADDRESS_BITS = 32,
    parameter LANES = 4,
    parameter PIPELINED = 1,
    // It remembers the directions of 2^DEPTH_LOG2 - 1 requests.
    parameter DEPTH_LOG2 = 6
) (
    input  wire                       clk,
    input  wire                       rst_i,
    input  wire                       cyc,
    input  wire                       stb,
    input  wire                       we,
    input  wire [ADDRESS_BITS-1:0]    adr,
    input  wire [LANES-1:0]           sel,
    input  wire [8*LANES-1:0]         dat,
    input  wire                       ack,
    input  wire                       err,
    input  wire                       rty,
    input  wire                       stall,

    output wire [1:0]                 begins,
    output wire [ADDRESS_BITS-1:0]    address,
    output wire [$clog2(LANES):0]     bytes,
    output wire [1:0]                 waits,
    output wire [1:0]                 retracts,
    output wire [1:0]                 ends,
    output wire [1:0]                 response,
    output wire                       doubt,
    output wire                       flush,
    // High while the stopwatches' `open` may be too low for that reason.
    output wire                       is_swamped,
    output wire [1:0]                 stalled,
    output wire [2*$clog2(LANES)+1:0] moved,
    // Withdrawn, changed, and a response with no request.
    output wire [2:0]                 broken
);
    wire in_reset, first, taken, is_stalled, withdrawn, altered, is_write, unused_offered;

    hwtrace_channel #(.BITS(ADDRESS_BITS + 1), .LANES(LANES)) requests (
        .clk(clk), .is_reset(rst_i), .valid(cyc && stb), .ready(PIPELINED != 0 ? !stall : ack || err || rty),
        .payload({we, adr}), .data(we ? dat : {8*LANES{1'b0}}), .lanes(sel),
        .in_reset(in_reset), .offered(unused_offered), .first(first), .taken(taken), .stalled(is_stalled),
        .withdrawn(withdrawn), .altered(altered), .changed(broken[1]), .its_payload({is_write, address}), .bytes(bytes)
    );

    wire in_cycle, is_ack, is_err, is_rty;

    hwtrace_delay #(.BITS(4), .CYCLES(2)) answer (.clk(clk), .in({cyc, ack, err, rty}), .out({in_cycle, is_ack, is_err, is_rty}));

    // A request keeps the direction that it was first offered with. Bit n is that of the n-th latest taken.
    reg [(1 << DEPTH_LOG2)-1:1] were_writes = 0;
    reg [DEPTH_LOG2-1:0]        pending = 0;
    reg                         began_as_write = 1'b0, is_overrun = 1'b0, was_in_cycle = 1'b0, may_answer = 1'b1;

    wire                         writes      = first ? is_write : began_as_write;
    wire [(1 << DEPTH_LOG2)-1:0] directions  = {were_writes, writes};
    wire                         is_answered = is_ack || is_err || is_rty;
    wire                         has_request = taken || (PIPELINED != 0 && pending != 0);
    wire                         answers     = is_answered && has_request && !flush;
    wire                         was_write   = PIPELINED != 0 ? directions[pending] : writes;
    wire [1:0]                   side        = {writes, !writes};

    always @(posedge clk) begin
        if (taken) were_writes <= directions[(1 << DEPTH_LOG2)-2:0];
        if (flush) pending <= 0;
        else if (taken != answers) pending <= pending + {{DEPTH_LOG2-1{answers}}, 1'b1};
        is_overrun <= !flush && (is_overrun || &pending);
        {began_as_write, was_in_cycle} <= {writes, in_cycle};
        may_answer <= is_answered || in_reset;
    end

    hwtrace_delay #(.BITS(1), .CYCLES(3)) to_open (.clk(clk), .in(is_overrun), .out(is_swamped));

    assign begins   = side & {2{first}};
    assign waits    = side & {2{is_stalled || withdrawn}};
    assign retracts = side & {2{withdrawn && in_cycle}};
    assign ends     = {was_write, !was_write} & {2{answers}} | {2{PIPELINED != 0 && is_overrun}};
    assign response = {is_err || is_rty, is_rty};
    assign flush    = in_reset || !in_cycle;
    assign doubt    = withdrawn || altered || is_overrun || (PIPELINED != 0 && broken[2]);
    assign stalled  = side & {2{is_stalled}};
    assign moved    = {taken && writes ? bytes : {$clog2(LANES)+1{1'b0}}, taken && !writes ? bytes : {$clog2(LANES)+1{1'b0}}};

    // A classic slave may hold `ack` high. A pipelined one may answer once more as a cycle is aborted.
    assign broken[0] = withdrawn;
    assign broken[2] = is_answered && !answers && !in_reset && !is_overrun
                    && (PIPELINED != 0 ? in_cycle || !was_in_cycle : !may_answer);
endmodule

`default_nettype wire
