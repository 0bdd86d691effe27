// Numbers the events of each tag from 0, modulo 2^BITS. A span whose ends are on different
// clocks has one of these for its begins, and one for its ends and cancels. The difference
// between the two tells a reader who has missed events how many spans are open.
//
// Two events may come in one cycle, and `first` is then numbered before `second`.
//
// Like every source, it shows what happened in one cycle during the next.

`default_nettype none

module hwtrace_serials #(
    // The width of a tag. With 0 there is one count, and the tags must be tied low.
    parameter TAG_BITS = 4,
    // The width of a serial; at least 3.
    parameter BITS = 7
) (
    input  wire                                       clk,
    input  wire                                       rst,
    input  wire                                       first_valid,
    input  wire [(TAG_BITS > 0 ? TAG_BITS : 1) - 1:0] first_tag,
    output wire [BITS-1:0]                            first_serial,
    input  wire                                       second_valid,
    input  wire [(TAG_BITS > 0 ? TAG_BITS : 1) - 1:0] second_tag,
    output wire [BITS-1:0]                            second_serial
);
    localparam TAGS = 1 << TAG_BITS, INDEX_BITS = TAG_BITS > 0 ? TAG_BITS : 1;

    // Synthesis shares these with the registers of the span's events.
    reg                  first, second, was_reset;
    reg [INDEX_BITS-1:0] first_index, second_index;

    always @(posedge clk) begin
        {first, second}             <= {first_valid, second_valid} & {2{!rst}};
        {first_index, second_index} <= {first_tag, second_tag};
        was_reset                   <= rst;
    end

    wire [BITS-1:0] counts [0:TAGS-1];
    wire            follows_first = first && first_index == second_index;

    assign first_serial  = counts[first_index];
    assign second_serial = counts[second_index] + {{BITS-1{1'b0}}, follows_first};

    genvar tag;
    generate
        for (tag = 0; tag < TAGS; tag = tag + 1) begin : of_tag
            localparam [INDEX_BITS-1:0] TAG = tag;

            wire has_first  = first && first_index == TAG;
            wire has_second = second && second_index == TAG;
            wire has_both   = has_first && has_second;

            reg [BITS-1:0] count;

            assign counts[tag] = count;

            always @(posedge clk)
                if (was_reset) count <= 0;
                else if (has_first || has_second) count <= count + {{BITS-2{1'b0}}, has_both, !has_both};
        end
    endgenerate
endmodule

`default_nettype wire
