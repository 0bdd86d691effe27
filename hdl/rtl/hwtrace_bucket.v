// The bucket of a duration, two cycles later. Below 8, each duration has its own. From there on, each
// power of two has four: 2^e <= duration < 2^(e+1) lies in 4 (e - 1) + its next two bits.

`default_nettype none

module hwtrace_bucket (
    input  wire        clk,
    input  wire [31:0] duration,
    output reg  [6:0]  bucket
);
    // First the group of eight that has the highest bit, with the two bits below that group.
    wire [33:0] padded = {1'b0, duration, 1'b0};

    reg [1:0] group;
    reg [9:0] window;

    integer i;
    always @(posedge clk) begin
        {group, window} <= {2'd0, padded[9:0]};
        for (i = 1; i < 4; i = i + 1) if (padded[8*i+2 +: 8] != 0) {group, window} <= {i[1:0], padded[8*i +: 10]};

        bucket <= {group, 3'd0, group == 0 ? window[2:1] : window[1:0]};
        for (i = 1; i < 8; i = i + 1) if (window[i+2]) bucket <= {group, i[2:0], window[i +: 2]};
    end
endmodule

`default_nettype wire
