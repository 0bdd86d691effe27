// Decides who gets the trace: a host that has sent back the cookie which went to its address, and goes on doing so.

`default_nettype none

module hwtrace_eth_subscription #(
    // A subscription lapses 2 to the power of this many cycles after its host's last message.
    parameter LEASE_LOG2 = 27
) (
    input  wire        clk,
    input  wire        is_message,
    input  wire [79:0] claim,  // steady for some cycles before
    input  wire        leaves,

    output reg         is_subscribed,
    // What to answer.
    output reg         is_accepted,
    output reg         is_refused,
    output wire [31:0] cookie
);
    reg [LEASE_LOG2:0] age = 0;
    reg         [31:0] noise = 32'd1;
    reg         [79:0] offer = 80'd0;  // an address, a port and their cookie
    reg          [4:0] equal;
    reg                is_offered = 1'b0, is_known, is_proved;

    initial {is_subscribed, is_accepted, is_refused} = 3'b000;

    assign cookie = offer[31:0];

    integer i;
    always @(posedge clk) begin
        // The cookie is as hard to guess as the cycle in which a message came.
        noise <= {noise[30:0], ^(noise & 32'h8020_0003)};
        for (i = 0; i < 5; i = i + 1) equal[i] <= claim[16*i +: 16] == offer[16*i +: 16];
        {is_known, is_proved} <= {is_offered && &equal[4:2], is_offered && &equal};

        age <= is_message && is_proved ? 0 : age + 1'b1;
        if (is_message && is_proved) is_subscribed <= !leaves;
        else if (age[LEASE_LOG2]) is_subscribed <= 1'b0;

        if (is_message) {is_accepted, is_refused} <= {is_proved, !is_proved && is_subscribed};
        // An address keeps its cookie, or each of two messages on their way would spoil the other's.
        if (is_message && !is_known && !is_subscribed) {is_offered, offer} <= {1'b1, claim[79:32], noise};
    end
endmodule

`default_nettype wire
