// Watches one valid/ready channel of a bus. All outputs are those of the cycle before last.

`default_nettype none

module hwtrace_channel #(
    // The width of all that must stay as it is during a stall, but for the data.
    parameter BITS = 32,
    // The bytes of data. Only those whose lane is in use must stay.
    parameter LANES = 4
) (
    input  wire               clk,
    input  wire               is_reset,  // the bus's own
    input  wire               valid,
    input  wire               ready,
    input  wire [BITS-1:0]    payload,
    input  wire [8*LANES-1:0] data,
    input  wire [LANES-1:0]   lanes,

    output reg                in_reset = 1'b0,
    output reg                offered = 1'b0,
    output reg                first = 1'b0,      // it was not offered before
    output reg                taken = 1'b0,
    output reg                stalled = 1'b0,
    output reg                withdrawn = 1'b0,
    output reg                altered = 1'b0,    // its payload has changed,
    output wire               changed,           // or its data has
    output reg  [BITS-1:0]    its_payload = 0,
    output wire [$clog2(LANES):0] bytes          // the lanes in use
);
    reg               was_reset = 1'b0, was_valid = 1'b0, was_ready = 1'b0;
    reg [BITS-1:0]    new_payload = 0;
    reg [8*LANES-1:0] new_data, its_data;
    reg [LANES-1:0]   new_lanes = 0, its_lanes = 0, lane_changed = 0;

    always @(posedge clk)
        {was_reset, was_valid, was_ready, new_payload, new_data, new_lanes} <= {is_reset, valid, ready, payload, data, lanes};

    wire is_offered = was_valid && !was_reset;
    wire is_again   = is_offered && stalled;

    integer i;
    always @(posedge clk) begin
        {in_reset, offered} <= {was_reset, is_offered};
        first     <= is_offered && !stalled;
        taken     <= is_offered && was_ready;
        stalled   <= is_offered && !was_ready;
        withdrawn <= stalled && !was_valid && !was_reset;
        altered   <= is_again && {new_payload, new_lanes} != {its_payload, its_lanes};
        {its_payload, its_data, its_lanes} <= {new_payload, new_data, new_lanes};
        for (i = 0; i < LANES; i = i + 1)
            lane_changed[i] <= is_again && its_lanes[i] && new_data[8*i +: 8] != its_data[8*i +: 8];
    end

    wire [$clog2(LANES):0] new_bytes;

    hwtrace_ones #(.BITS(LANES)) in_use (.bits(new_lanes), .ones(new_bytes));
    hwtrace_delay #(.BITS($clog2(LANES) + 1), .CYCLES(1)) counted (.clk(clk), .in(new_bytes), .out(bytes));

    assign changed = altered || |lane_changed;
endmodule

`default_nettype wire
