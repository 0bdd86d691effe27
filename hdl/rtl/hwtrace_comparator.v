// Compares some bits of one of the `words` with a value, as the host has set. It takes two cycles.

`default_nettype none

module hwtrace_comparator #(
    // That of the first of its three registers.
    parameter ADDRESS = 0,
    parameter WORDS = 1
) (
    input  wire                clk,
    input  wire [44:0]         writes,
    input  wire [32*WORDS-1:0] words,
    output reg                 holds,
    output reg                 moved   // those bits differ from the cycle before
);
    localparam WORD_BITS = WORDS > 1 ? $clog2(WORDS) : 1;

    wire [31:0]           mask, inverted;
    wire [30-WORD_BITS:0] unused_setting;
    wire [WORD_BITS-1:0]  word;
    wire                  is_order;

    hwtrace_register #(.ADDRESS(ADDRESS), .WORDS(3)) setting (
        .clk(clk), .rst(1'b0), .writes(writes), .out({unused_setting, word, is_order, inverted, mask})
    );

    wire [31:0] options [0:(1 << WORD_BITS)-1];

    genvar w;
    generate
        for (w = 0; w < 1 << WORD_BITS; w = w + 1) begin : option
            assign options[w] = words[32*(w < WORDS ? w : w - (1 << (WORD_BITS - 1))) +: 32];
        end
    endgenerate

    reg  [31:0] bits, earlier;
    wire        is_greater;
    wire [31:0] unused_sum;

    assign {is_greater, unused_sum} = {1'b0, bits} + {1'b0, inverted};

    always @(posedge clk) begin
        {bits, earlier} <= {options[word] & mask, bits};
        holds           <= is_order ? is_greater : bits == ~inverted;
        moved           <= bits != earlier;
    end
endmodule

`default_nettype wire
