// A histogram's counts, in RAM. One may rise in every cycle, and another can be looked at or cleared in
// the cycles that are left. No reset touches them.
//
// A count takes three cycles to be read and written back. Additions to it in that time ride along, so
// they leave their own cycles free.

`default_nettype none

module hwtrace_bins #(
    parameter BINS = 256,
    parameter BITS = 32
) (
    input  wire                    clk,
    input  wire                    adds,
    input  wire [$clog2(BINS)-1:0] add_at,

    // These must keep four cycles away from any addition to the same count.
    input  wire                    looks,
    input  wire                    clears,
    input  wire [$clog2(BINS)-1:0] look_at,
    output reg                     has_time = 1'b1,

    // Three cycles later.
    output reg                     looked = 1'b0,
    output reg                     cleared = 1'b0,
    output reg  [$clog2(BINS)-1:0] at = 0,
    output reg  [BITS-1:0]         count
);
    (* no_rw_check *) reg [BITS-1:0] counts [0:BINS-1];

    integer i;
    initial for (i = 0; i < BINS; i = i + 1) counts[i] = 0;

    // An addition is compared with the last two on its way to cycle 0. The address is given in cycle 1,
    // the RAM answers in cycle 2, and it is written in cycle 3.
    reg [$clog2(BINS)-1:0] at_0 = 0, at_1 = 0, at_2 = 0;
    reg [2:1]              adds_in = 2'd0, looks_in = 2'd0, clears_in = 2'd0;
    reg [1:0]              step_2, step_3;
    reg [BITS-1:0]         count_2;
    reg                    writes = 1'b0, joins_1 = 1'b0, joins_2 = 1'b0;

    wire will_join_1 = adds && !has_time && add_at == at_0;
    wire will_join_2 = adds && adds_in[1] && add_at == at_1;

    always @(posedge clk) begin
        {joins_1, joins_2}   <= {will_join_1, will_join_2};
        {has_time, at_0}     <= {!adds || will_join_1 || will_join_2, add_at};
        {at, at_2, at_1}     <= {at_2, at_1, has_time ? look_at : at_0};
        adds_in              <= {adds_in[1], !has_time};
        {looked, looks_in}   <= {looks_in, looks && has_time};
        {cleared, clears_in} <= {clears_in, clears && has_time};
        writes               <= adds_in[2] || clears_in[2];
        step_2               <= {1'b0, adds_in[1]} + {1'b0, joins_1};
        step_3               <= step_2 + {1'b0, joins_2};
        count                <= clears_in[2] ? 0 : count_2;
    end

    always @(posedge clk) begin
        count_2 <= counts[at_1];
        if (writes) counts[at] <= count + {{BITS-2{1'b0}}, step_3};
    end
endmodule

`default_nettype wire
