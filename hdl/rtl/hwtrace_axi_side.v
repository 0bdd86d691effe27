// Watches one direction of AXI: a channel of requests, and that of their responses. The outputs are
// hwtrace_stopwatch's inputs, for the cycle before last.

`default_nettype none

module hwtrace_axi_side #(
    parameter ADDRESS_BITS = 32,
    // At least 1.
    parameter ID_BITS = 4,
    parameter LANES = 4,
    // Without them it is AXI4-Lite.
    parameter BURSTS = 1,
    parameter BYTES_BITS = BURSTS != 0 ? 16 : $clog2(LANES) + 1
) (
    input  wire                    clk,
    input  wire                    aresetn,
    input  wire                    avalid,
    input  wire                    aready,
    input  wire [ADDRESS_BITS-1:0] aaddr,
    input  wire [ID_BITS-1:0]      aid,
    input  wire [7:0]              alen,
    input  wire [2:0]              asize,
    input  wire [1:0]              aburst,
    input  wire                    alock,
    input  wire [3:0]              acache,
    input  wire [2:0]              aprot,
    input  wire [3:0]              aqos,
    // R or B.
    input  wire                    valid,
    input  wire                    ready,
    input  wire [ID_BITS-1:0]      id,
    input  wire [1:0]              resp,
    input  wire                    is_last,
    input  wire [8*LANES-1:0]      data,

    output wire                    begins,
    output wire [ID_BITS-1:0]      begin_tag,
    output wire [ADDRESS_BITS-1:0] address,
    output wire [7:0]              length,
    output wire [BYTES_BITS-1:0]   bytes,
    output wire                    waits,
    output wire                    retracts,
    output wire                    accepted,
    output wire                    offered,
    output wire                    ends,
    output wire [ID_BITS-1:0]      end_tag,
    output wire [1:0]              response,
    output wire                    last,
    output wire                    doubt,
    output wire                    flush,
    output wire                    stalled,
    // The bytes that have been asked for or, without bursts, that have come; a cycle later.
    output reg  [BYTES_BITS-1:0]   moved = 0,

    // From hwtrace_stopwatch.
    input  wire                    stray,
    input  wire                    wrong_last,
    // Of the request: withdrawn, changed, across 4 KiB. Of the response: withdrawn, changed, stray, wrong last.
    output wire [6:0]              broken
);
    localparam [1:0]  INCR = 2'd1;
    localparam [31:0] WORD = LANES;

    wire        request_offered, request_first, request_stalled, request_withdrawn, request_changed;
    wire [2:0]  size;
    wire [1:0]  burst;
    wire [11:0] unused_attributes;
    wire        unused_altered, unused_bytes;

    hwtrace_channel #(.BITS(ADDRESS_BITS + ID_BITS + 25), .LANES(1)) requests (
        .clk(clk), .is_reset(!aresetn), .valid(avalid), .ready(aready), .data(8'd0), .lanes(1'b0),
        .payload({alock, acache, aprot, aqos, aburst, asize, alen, aid, aaddr}),
        .in_reset(flush), .offered(request_offered), .first(request_first), .taken(accepted),
        .stalled(request_stalled), .withdrawn(request_withdrawn), .altered(request_changed),
        .changed(unused_altered), .bytes(unused_bytes),
        .its_payload({unused_attributes, burst, size, length, begin_tag, address})
    );

    wire                   response_stalled, withdrawn, changed;
    wire                   unused_reset, unused_offered, unused_payload_altered;
    wire [$clog2(LANES):0] unused_lanes;

    hwtrace_channel #(.BITS(ID_BITS + 3), .LANES(LANES)) responses (
        .clk(clk), .is_reset(!aresetn), .valid(valid), .ready(ready), .payload({is_last, resp, id}),
        .data(data), .lanes({LANES{1'b1}}),
        .in_reset(unused_reset), .offered(unused_offered), .first(offered), .taken(ends),
        .stalled(response_stalled), .withdrawn(withdrawn), .altered(unused_payload_altered),
        .changed(changed), .its_payload({last, response, end_tag}), .bytes(unused_lanes)
    );

    // A burst whose id or length may have changed is another burst.
    wire is_replaced = BURSTS != 0 && request_changed;

    reg [7:0] new_length;
    reg [8:0] beats;

    always @(posedge clk) {new_length, beats} <= {alen, {1'b0, new_length} + 9'd1};

    wire [15:0] all_bytes = BURSTS != 0 ? {7'd0, beats} << size : WORD[15:0];

    assign begins   = request_first || is_replaced;
    assign retracts = request_withdrawn || is_replaced;
    assign waits    = request_offered || request_withdrawn;
    assign doubt    = request_withdrawn || request_changed || withdrawn || changed;
    assign stalled  = request_stalled || response_stalled;
    assign bytes    = all_bytes[BYTES_BITS-1:0];

    wire [ADDRESS_BITS+11:0] padded = {12'd0, address};
    wire                     unused_padded = |{padded, all_bytes};

    reg [11:0] offset = 12'd0;
    reg [14:0] reach = 15'd0;
    reg        is_checked = 1'b0, crosses = 1'b0;

    always @(posedge clk) begin
        moved <= (BURSTS != 0 ? accepted : ends) ? bytes : 0;
        {offset, reach, is_checked} <= {padded[11:0], {7'd0, length} << size, BURSTS != 0 && accepted && burst == INCR};
        crosses <= is_checked && {4'd0, offset} + {1'b0, reach} > 16'd4095;
    end

    assign broken = {wrong_last, stray, changed, withdrawn, crosses, request_changed, request_withdrawn};
endmodule

`default_nettype wire
