// The condition by which the host has events dropped. An event that a term names is kept only if one
// of those terms holds. `drops` follows `words` by three cycles, so the emitter lags its ports by two.

`default_nettype none

module hwtrace_filter #(
    // These are hwtrace_matcher's.
    parameter TERMS = 4,
    parameter WORDS = 1,
    parameter EVENTS = 1
) (
    input  wire                clk,
    input  wire                rst,
    input  wire [44:0]         writes,
    input  wire [32*WORDS-1:0] words,
    output wire                is_on,
    output wire [EVENTS-1:0]   drops
);
    localparam MODE = 'h003, FIRST_TERM = 'h200;

    wire [30:0]             unused_mode;
    wire [TERMS-1:0]        unused_moved, truth;
    wire [TERMS*EVENTS-1:0] events;

    hwtrace_register #(.ADDRESS(MODE)) mode (.clk(clk), .rst(rst), .writes(writes), .out({unused_mode, is_on}));
    hwtrace_matcher #(.ADDRESS(FIRST_TERM), .TERMS(TERMS), .WORDS(WORDS), .EVENTS(EVENTS)) matcher (
        .clk(clk), .writes(writes), .words(words), .moved(unused_moved), .truth(truth), .events(events)
    );

    reg [EVENTS-1:0] named, passed, failed;

    integer t;
    always @* begin
        {named, passed} = 0;
        for (t = 0; t < TERMS; t = t + 1) begin
            named  = named  | events[EVENTS*t +: EVENTS];
            passed = passed | events[EVENTS*t +: EVENTS] & {EVENTS{truth[t]}};
        end
    end

    always @(posedge clk) failed <= named & ~passed;

    assign drops = failed & {EVENTS{is_on}};
endmodule

`default_nettype wire
