// Sums up a stopwatch's results. After each `tick` it sends a summary of all since the last one, and then
// the count of each bucket that has any. Both wait for room, so a stalled link only makes a period longer.
//
// There are two sets of counts: one fills while the other is sent and cleared. Each region has its own
// buckets 0 to 63, and all share those from 64 on. Bucket 127 has the spans that were not measured.
//
// Like every source, it shows what happened in one cycle during the next.

`default_nettype none

module hwtrace_histogram #(
    // These two are hwtrace_stopwatch's.
    parameter BITS = 24,
    parameter OPEN_BITS = 10,
    // The widths of the count and the sum, which are hwtrace_total's.
    parameter COUNT_BITS = 32,
    parameter SUM_BITS = 36,
    // How many values `region` has, and a width that holds that number.
    parameter REGIONS = 1,
    parameter REGION_BITS = $clog2(REGIONS + 1)
) (
    input  wire                   clk,
    input  wire                   rst,
    input  wire                   tick,

    input  wire                   over,
    input  wire                   measured,
    input  wire [BITS-1:0]        duration,
    input  wire [REGION_BITS-1:0] region,
    input  wire [OPEN_BITS-1:0]   open,
    input  wire                   is_swamped,
    input  wire                   is_stuck,

    input  wire                   summary_has_room,
    output reg                    summary_fired = 1'b0,
    // serial, count, sum, min, max, open, most_open, stuck
    output wire [COUNT_BITS+SUM_BITS+2*BITS+2*OPEN_BITS+4:0] summary,

    input  wire                   bucket_has_room,
    output reg                    bucket_fired = 1'b0,
    // bucket, count, region. That of a shared bucket is REGIONS.
    output wire [COUNT_BITS+REGION_BITS+6:0] bucket
);
    localparam        KEY_BITS = REGION_BITS + 6;
    localparam [31:0] SHARED   = REGIONS;
    localparam [KEY_BITS-1:0] LAST = {SHARED[REGION_BITS-1:0], 6'd63};

    // The summary. A span that is not measured changes no figure but the count.
    reg                   is_over = 1'b0, is_measured = 1'b0, afresh = 1'b0;
    reg  [BITS-1:0]       not_least, not_most, least, most;
    reg  [OPEN_BITS-1:0]  most_open;
    reg  [3:0]            serial;  // 0 after a reset, and then 1 to 15, 8 to 15, and so on
    wire [COUNT_BITS-1:0] count;
    wire [SUM_BITS-1:0]   sum;

    hwtrace_total #(.STEP_BITS(1), .BITS(COUNT_BITS)) counter (
        .clk(clk), .rst(rst), .restart(summary_fired), .step(over), .total(count)
    );
    hwtrace_total #(.STEP_BITS(BITS), .BITS(SUM_BITS)) adder (
        .clk(clk), .rst(rst), .restart(summary_fired), .step(measured ? duration : {BITS{1'b0}}), .total(sum)
    );

    assign summary = {is_stuck, most_open, open, most, least, sum, count, serial};

    // A candidate is kept inverted, so that a sum's carry says whether it lies below. That drives gates,
    // since the way to an enable is longer.
    wire [BITS:0]        to_least = {1'b0, least} + {1'b0, not_least}, to_most = {1'b0, most} + {1'b0, not_most};
    wire [BITS-1:0]      is_less = {BITS{to_least[BITS]}}, is_more = {BITS{!to_most[BITS]}};
    wire [OPEN_BITS-1:0] is_fuller = {OPEN_BITS{open > most_open}};
    wire                 unused_sums = |{to_least, to_most};

    always @(posedge clk) begin
        {is_over, is_measured} <= {over && !rst, measured};
        not_least <= measured && !rst ? ~duration : {BITS{1'b0}};
        not_most  <= measured && !rst ? ~duration : {BITS{1'b1}};
        least     <= afresh ? ~not_least : is_less & ~not_least | ~is_less & least;
        most      <= afresh ? ~not_most : is_more & ~not_most | ~is_more & most;
        most_open <= afresh ? open : is_fuller & open | ~is_fuller & most_open;
        if (is_swamped) most_open[OPEN_BITS-1] <= 1'b1;
        if (rst) serial <= 4'd0;
        else if (summary_fired) serial <= serial + 4'd1 | serial & 4'd8;
    end

    // The way to the counts takes three cycles, and the change of sets keeps step with it.
    wire [32:0]            padded = {{33-BITS{1'b0}}, ~not_most};
    wire [6:0]             bucket_2;
    wire [REGION_BITS-1:0] region_2;
    reg  [3:1]             adds_in = 3'd0;
    reg  [2:1]             measured_in = 2'd0, cuts_in = 2'd0;
    reg  [KEY_BITS-1:0]    key_3 = 0;
    wire                   unused_padded = padded[32];

    hwtrace_bucket sorter (.clk(clk), .duration(padded[31:0]), .bucket(bucket_2));
    hwtrace_delay #(.BITS(REGION_BITS), .CYCLES(3)) region_to_2 (.clk(clk), .in(region), .out(region_2));

    always @(posedge clk) begin
        adds_in     <= rst ? 3'd0 : {adds_in[2:1], is_over};
        cuts_in     <= rst ? 2'd0 : {cuts_in[1], summary_fired};
        measured_in <= {measured_in[1], is_measured};
        key_3       <= !measured_in[2] ? LAST : {bucket_2[6] ? SHARED[REGION_BITS-1:0] : region_2, bucket_2[5:0]};
    end

    // A reset cannot clear a RAM. What it leaves there is `stale`, and is swept out in silence.
    reg                 set = 1'b0, is_used = 1'b0, is_stale = 1'b0, is_silent = 1'b0, is_due = 1'b0;
    reg                 is_sweeping = 1'b0, is_holding = 1'b0, is_sent = 1'b0, must_clear = 1'b0;
    reg  [2:0]          settles = 3'd0;
    reg  [KEY_BITS-1:0] next = 0, held_key;
    reg  [COUNT_BITS-1:0] held_count;

    wire                  has_time, looked, cleared, unused_set;
    wire [KEY_BITS-1:0]   seen_key;
    wire [COUNT_BITS-1:0] seen_count;

    wire is_busy = is_sweeping || |settles;
    wire purges  = is_stale && !is_busy && !rst;
    wire swaps   = purges || (cuts_in[2] && (is_used || adds_in[3]));
    wire looks   = is_sweeping && !is_holding;
    wire sends   = is_holding && !is_sent && (bucket_has_room || is_silent);

    hwtrace_bins #(.BINS(128 * (REGIONS + 1)), .BITS(COUNT_BITS)) both_sets (
        .clk(clk), .adds(adds_in[3]), .add_at({key_3, set}),
        .looks(looks), .clears(must_clear), .look_at({next, !set}), .has_time(has_time),
        .looked(looked), .cleared(cleared), .at({seen_key, unused_set}), .count(seen_count)
    );

    assign bucket = {held_key[KEY_BITS-1:6], held_count, held_key[KEY_BITS-1:6] == SHARED[REGION_BITS-1:0], held_key[5:0]};

    wire cuts = is_due && summary_has_room && !is_busy && !is_stale && !summary_fired && cuts_in == 0;

    always @(posedge clk) begin
        summary_fired <= cuts && !rst;
        afresh        <= cuts || rst;
        is_due        <= !rst && (tick || (is_due && !cuts));
        set           <= set ^ swaps;
        is_used       <= !swaps && (is_used || adds_in[3]);
        is_stale      <= !swaps && (is_stale || (rst && (is_used || adds_in[3])));
        is_silent     <= rst || (swaps ? purges : is_silent);
        settles       <= {settles[1:0], swaps};

        // The sweep stops at each count that is not zero, sends and clears it, and goes on from there.
        if (!is_holding) {held_key, held_count} <= {seen_key, seen_count};
        is_holding   <= is_holding ? !cleared : is_sweeping && looked && seen_count != 0;
        is_sent      <= is_holding && (is_sent || sends);
        must_clear   <= sends || (must_clear && !has_time);
        bucket_fired <= sends && !is_silent && !rst;
        is_sweeping  <= settles[2] || (is_sweeping && !(looks && looked && seen_key == LAST && seen_count == 0));
        if (!is_sweeping) next <= 0;
        else if (is_holding) next <= held_key;
        else if (has_time) next <= next + 1'b1;
    end
endmodule

`default_nettype wire
