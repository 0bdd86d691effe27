// What a loaded condition is made of: comparators, and as many terms. A term holds while some
// comparators do and some others do not, and it names the events that it is about.
// The outputs follow `words` by two cycles.

`default_nettype none

module hwtrace_matcher #(
    // That of the first comparator. Each has 16 addresses, which it shares with a term.
    parameter ADDRESS = 0,
    // At most 16.
    parameter TERMS = 4,
    parameter WORDS = 1,
    // From 1 to 256.
    parameter EVENTS = 1
) (
    input  wire                    clk,
    input  wire [44:0]             writes,
    input  wire [32*WORDS-1:0]     words,
    output wire [TERMS-1:0]        moved,  // each comparator's
    output wire [TERMS-1:0]        truth,
    output wire [TERMS*EVENTS-1:0] events  // term 0's are lowest
);
    localparam EVENT_WORDS = (EVENTS + 31) / 32;

    wire [TERMS-1:0] holds;

    genvar t;
    generate
        for (t = 0; t < TERMS; t = t + 1) begin : term
            wire [15:0]               wanted, unwanted;
            wire [32*EVENT_WORDS-1:0] named;

            hwtrace_comparator #(.ADDRESS(ADDRESS + 16 * t), .WORDS(WORDS)) comparator (
                .clk(clk), .writes(writes), .words(words), .holds(holds[t]), .moved(moved[t])
            );
            hwtrace_register #(.ADDRESS(ADDRESS + 16 * t + 3)) outcomes (
                .clk(clk), .rst(1'b0), .writes(writes), .out({unwanted, wanted})
            );
            hwtrace_register #(.ADDRESS(ADDRESS + 16 * t + 8), .WORDS(EVENT_WORDS)) subjects (
                .clk(clk), .rst(1'b0), .writes(writes), .out(named)
            );
            assign truth[t] = !(|(wanted[TERMS-1:0] & ~holds | unwanted[TERMS-1:0] & holds));
            assign events[EVENTS*t +: EVENTS] = named[EVENTS-1:0];
            wire unused_bits = |{wanted, unwanted, named};
        end
    endgenerate
endmodule

`default_nettype wire
