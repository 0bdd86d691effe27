// hwtrace_open_spans: a begin shows how many spans of its tag were open before its cycle. The
// harness counts one tag, which may be any, by taking a cycle's begin, end and cancel in turn.

module open_spans_proof (
    input wire       clk, rst, begin_valid, end_valid, cancel_valid,
    input wire [1:0] begin_tag, end_tag, cancel_tag
);
    localparam TOO_MANY = 7;

    wire [2:0] open;

    hwtrace_open_spans #(.TAG_BITS(2), .BITS(3)) dut (.*);

    (* anyconst *) reg [1:0] tag;

    wire begins  = begin_valid && begin_tag == tag;
    wire ends    = end_valid && end_tag == tag;
    wire cancels = cancel_valid && cancel_tag == tag;

    reg [2:0] spans, spans_before;
    reg       was_reset = 1'b0, just_reset, began;

    wire [2:0] after_begin  = spans + begins;
    wire [2:0] after_end    = after_begin - (ends && after_begin != 0);
    wire [2:0] after_cancel = after_end - (cancels && after_end != 0);

    always @(posedge clk) begin
        was_reset    <= was_reset || rst;
        just_reset   <= rst;
        began        <= begins && !rst;
        spans_before <= spans;
        spans        <= rst ? 0 : spans == TOO_MANY ? TOO_MANY : after_cancel;
    end

    always @* assume(was_reset || rst);

    always @* if (was_reset) begin
        if (began) assert(open == spans_before);

        cover(began && open == TOO_MANY);
        cover(!just_reset && spans_before == 5 && spans == 3);
        cover(spans == 1 && !begins && ends && cancels);
    end

    // What induction needs to know.
    (* hierconn *) wire [2:0] \dut.of_tag[0].count , \dut.of_tag[1].count ;
    (* hierconn *) wire [2:0] \dut.of_tag[2].count , \dut.of_tag[3].count ;

    wire [11:0] counts = {\dut.of_tag[3].count , \dut.of_tag[2].count , \dut.of_tag[1].count , \dut.of_tag[0].count };

    always @* if (was_reset && !just_reset) assert(counts[3*tag +: 3] == spans_before);
endmodule
