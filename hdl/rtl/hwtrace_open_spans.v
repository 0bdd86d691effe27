// Counts the open spans of each tag. Each begin carries its tag's count, so that a reader
// who has missed events knows how many of the next ends belong to older spans.
//
// A begin adds one. An end and a cancel each take one away, if there is one, counting a
// begin of the same cycle. A count of all ones means "too many", and stays until reset.
//
// Like every source, it shows what happened in one cycle during the next.

`default_nettype none

module hwtrace_open_spans #(
    // The width of a tag. With 0 there is one count, and the tags must be tied low.
    parameter TAG_BITS = 4,
    // The width of a count; at least 2.
    parameter BITS = 6
) (
    input  wire                                       clk,
    input  wire                                       rst,
    input  wire                                       begin_valid,
    input  wire [(TAG_BITS > 0 ? TAG_BITS : 1) - 1:0] begin_tag,
    input  wire                                       end_valid,
    input  wire [(TAG_BITS > 0 ? TAG_BITS : 1) - 1:0] end_tag,
    input  wire                                       cancel_valid,
    input  wire [(TAG_BITS > 0 ? TAG_BITS : 1) - 1:0] cancel_tag,
    output wire [BITS-1:0]                            open  // before the begin's cycle
);
    localparam TAGS = 1 << TAG_BITS, INDEX_BITS = TAG_BITS > 0 ? TAG_BITS : 1;

    // Synthesis shares these with the registers of the span's events.
    reg                  began, ended, cancelled, was_reset;
    reg [INDEX_BITS-1:0] began_tag, ended_tag, cancelled_tag;

    always @(posedge clk) begin
        {began, ended, cancelled}             <= {begin_valid, end_valid, cancel_valid} & {3{!rst}};
        {began_tag, ended_tag, cancelled_tag} <= {begin_tag, end_tag, cancel_tag};
        was_reset                             <= rst;
    end

    wire [BITS-1:0] counts [0:TAGS-1];

    assign open = counts[began_tag];

    genvar tag;
    generate
        for (tag = 0; tag < TAGS; tag = tag + 1) begin : of_tag
            localparam [INDEX_BITS-1:0] TAG = tag;

            wire begins  = began && began_tag == TAG;
            wire ends    = ended && ended_tag == TAG;
            wire cancels = cancelled && cancelled_tag == TAG;

            wire rises        = begins && !ends && !cancels;
            wire falls        = begins ? ends && cancels : ends || cancels;
            wire falls_by_two = !begins && ends && cancels;

            reg [BITS-1:0] count;

            assign counts[tag] = count;

            // The step is 1, -1 or -2, so one adder serves, and no test of the count precedes it.
            always @(posedge clk)
                if (was_reset || (falls && count[BITS-1:1] == 0)) count <= 0;
                else if ((rises || falls) && !(&count)) count <= count + {{BITS-1{falls}}, !falls_by_two};
        end
    endgenerate
endmodule

`default_nettype wire
