// Watches AXI's channel of write data, which may run ahead of the addresses or behind them. The n-th
// burst belongs to the n-th address, and each response needs one of both.
//
// After a broken rule it checks no more until no address awaits its response, and then counts afresh.
// If it has more bursts than it can remember, it goes on counting them, but knows their lengths no more.
// With more than it can count, it checks no more until the bus's reset.

`default_nettype none

module hwtrace_axi_data #(
    parameter LANES = 4,
    // Without them it is AXI4-Lite.
    parameter BURSTS = 1,
    // It remembers 2^DEPTH_LOG2 bursts; at most 9.
    parameter DEPTH_LOG2 = 5,
    // Data is `orphaned` once it has had no address for so many cycles; at least 2.
    parameter [31:0] TIMEOUT = 1000
) (
    input  wire                   clk,
    input  wire                   rst,
    input  wire                   aresetn,
    input  wire                   wvalid,
    input  wire                   wready,
    input  wire [8*LANES-1:0]     wdata,
    input  wire [LANES-1:0]       wstrb,
    input  wire                   wlast,

    // From hwtrace_axi_side and hwtrace_stopwatch.
    input  wire                   side_waits,
    input  wire                   side_retracts,
    input  wire                   side_accepted,
    input  wire [7:0]             side_length,
    input  wire                   side_offered,
    input  wire                   side_ends,
    input  wire                   side_doubt,
    input  wire                   side_stalled,
    input  wire                   gives_up,

    // For the cycle before last.
    output wire                   doubt,
    output wire                   stalled,
    output wire [$clog2(LANES):0] moved,
    output wire [$clog2(LANES):0] bytes,     // without bursts, those of the write that ends
    // Withdrawn, changed, wrong last; and a response before its data.
    output wire [3:0]             broken,

    // With hwtrace_stopwatch and hwtrace_stuck, between which it stands.
    input  wire                   write_overdue,
    input  wire                   write_waits,
    input  wire                   write_is_stuck,
    output wire                   write_reported,
    output wire                   overdue,
    output wire                   orphaned,  // what is overdue is data with no address
    output wire [1:0]             channel,   // 0 for AW, 1 for W, and 2 for B
    output wire                   is_stuck,
    input  wire                   reported
);
    localparam BITS = 11, BYTES_BITS = $clog2(LANES) + 1;

    wire                  in_reset, offered, taken, data_stalled, withdrawn, changed, last, unused_first, unused_altered;
    wire [BYTES_BITS-1:0] strobed;

    hwtrace_channel #(.BITS(1), .LANES(LANES)) beats (
        .clk(clk), .is_reset(!aresetn), .valid(wvalid), .ready(wready), .payload(wlast), .data(wdata), .lanes(wstrb),
        .in_reset(in_reset), .offered(offered), .first(unused_first), .taken(taken), .stalled(data_stalled),
        .withdrawn(withdrawn), .altered(unused_altered), .changed(changed), .its_payload(last), .bytes(strobed)
    );

    // The addresses and the whole bursts that await a response, and the beats of the next burst.
    reg [BITS-1:0]       addresses = 0, bursts = 0;
    reg [DEPTH_LOG2-1:0] address_at = 0, burst_at = 0;
    reg [8:0]            so_far = 9'd0;
    reg                  is_lost = 1'b0, is_behind = 1'b0, is_swamped = 1'b0, has_address = 1'b0;
    reg [2:0]            was_early = 3'd0;
    wire                 is_wrong, is_overrun;

    wire completes = taken && last;
    wire answers   = side_ends && has_address;
    wire is_early  = side_offered && has_address && bursts == 0;
    wire restarts  = in_reset || gives_up || (is_lost && !has_address && !is_swamped);

    always @(posedge clk) begin
        if (side_accepted != answers) addresses <= addresses + {{BITS-1{answers}}, 1'b1};
        if (completes != answers) bursts <= bursts + {{BITS-1{answers}}, 1'b1};
        if (side_accepted) address_at <= address_at + 1'b1;
        if (completes) burst_at <= burst_at + 1'b1;
        if (taken) so_far <= last ? 9'd0 : so_far + 9'd1;
        has_address <= side_accepted || (has_address && !(answers && addresses[BITS-1:1] == 0));
        was_early   <= {was_early[1:0], is_early && !is_lost};
        is_lost     <= is_lost || is_wrong || is_early || side_retracts || is_swamped;
        is_swamped  <= is_swamped || addresses[BITS-1] || (bursts[BITS-1] && !is_lost);
        is_behind   <= is_overrun || (is_behind && (bursts != 0 || (BURSTS != 0 && has_address)));
        // What comes in this very cycle is the first of the new count.
        if (restarts) begin
            {addresses, address_at} <= {{BITS-1{1'b0}}, side_accepted, {DEPTH_LOG2-1{1'b0}}, side_accepted};
            {bursts, burst_at}      <= {{BITS-1{1'b0}}, completes, {DEPTH_LOG2-1{1'b0}}, completes};
            {so_far, has_address}   <= {8'd0, taken && !last, side_accepted};
            {is_lost, is_behind, is_swamped} <= 3'd0;
        end
    end

    wire [DEPTH_LOG2-1:0] new_burst_at = restarts ? 0 : burst_at;

    generate
        if (BURSTS != 0) begin : lengths
            // What each address announced, and what each burst had: beats less one.
            (* no_rw_check *) reg [7:0] announced [0:(1 << DEPTH_LOG2)-1];
            (* no_rw_check *) reg [8:0] counted   [0:(1 << DEPTH_LOG2)-1];

            reg [DEPTH_LOG2-1:0] check_at = 0;
            reg [7:0]            wanted;
            reg [8:0]            had, had_so_far;
            reg                  compares = 1'b0, awaits_last = 1'b0, differs = 1'b0, was_wrong = 1'b0;

            wire is_announced = check_at != address_at, is_counted = check_at != burst_at;
            wire checks       = !is_lost && !is_behind && !restarts;

            always @(posedge clk) begin
                if (side_accepted) announced[restarts ? 0 : address_at] <= side_length;
                if (completes) counted[new_burst_at] <= restarts ? 9'd0 : so_far;
                {wanted, had, had_so_far} <= {announced[check_at], counted[check_at], so_far};
                check_at    <= restarts ? 0 : is_behind ? address_at : check_at + {{DEPTH_LOG2-1{1'b0}}, is_announced && is_counted};
                compares    <= checks && is_announced && is_counted;
                awaits_last <= checks && is_announced && !is_counted;
                differs     <= compares ? had != {1'b0, wanted} : awaits_last && had_so_far > {1'b0, wanted};
                was_wrong   <= differs || (was_wrong && (compares || awaits_last || was_early != 0));
            end

            assign is_wrong   = differs && !was_wrong;
            assign is_overrun = !is_behind && (address_at + 1'b1 == check_at || burst_at + 1'b1 == check_at);
            assign bytes      = 0;
            // A response that seems early because a last beat was not marked is no further fault.
            assign broken[3]  = was_early[2] && !differs && !was_wrong;
        end else begin : strobes
            reg [BYTES_BITS-1:0] written [0:(1 << DEPTH_LOG2)-1];
            reg [DEPTH_LOG2-1:0] answer_at = 0;

            always @(posedge clk) begin
                if (completes) written[new_burst_at] <= strobed;
                answer_at <= restarts ? 0 : answer_at + {{DEPTH_LOG2-1{1'b0}}, answers};
            end

            assign bytes      = written[answer_at];
            assign is_wrong   = 1'b0;
            assign is_overrun = completes && bursts[DEPTH_LOG2];
            assign broken[3]  = was_early[2];
            wire unused_lengths = |{side_length, address_at};
        end
    endgenerate

    assign broken[2:0] = {is_wrong, changed, withdrawn};
    assign doubt       = side_doubt || is_early || (BURSTS == 0 && (is_lost || is_behind) && (has_address || is_swamped));
    assign stalled     = side_stalled || data_stalled;
    assign moved       = taken ? strobed : 0;

    // Data that no address follows is no write yet, so no stopwatch has it.
    localparam        TIMER_BITS = $clog2(TIMEOUT);
    localparam [31:0] START      = TIMEOUT - 2;

    reg [TIMER_BITS:0] left = 0;  // counts down to -1
    reg                is_alone = 1'b0, is_told = 1'b0;

    always @(posedge clk) begin
        is_alone <= (offered || bursts != 0 || so_far != 0) && !has_address && !side_waits;
        is_told  <= is_alone && !rst && (is_told || (orphaned && reported));
        if (!is_alone) left <= START[TIMER_BITS:0];
        else if (!left[TIMER_BITS]) left <= left - 1'b1;
    end

    assign orphaned       = left[TIMER_BITS] && is_alone && !is_told && !write_overdue;
    assign overdue        = write_overdue || orphaned;
    assign write_reported = reported && write_overdue;
    assign is_stuck       = write_is_stuck || is_told;
    assign channel        = !write_overdue ? {1'b0, data_stalled} : write_waits ? 2'd0 : bursts == 0 ? 2'd1 : 2'd2;
endmodule

`default_nettype wire
