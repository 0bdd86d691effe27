// hwtrace_serials: an event shows how many of its tag came before it, modulo 2^BITS. The harness
// counts one tag, which may be any.

module serials_proof (
    input wire       clk, rst, first_valid, second_valid,
    input wire [1:0] first_tag, second_tag
);
    wire [2:0] first_serial, second_serial;

    hwtrace_serials #(.TAG_BITS(2), .BITS(3)) dut (.*);

    (* anyconst *) reg [1:0] tag;

    wire has_first  = first_valid && first_tag == tag && !rst;
    wire has_second = second_valid && second_tag == tag && !rst;

    reg [2:0] events, before_first, before_second;
    reg       was_reset = 1'b0, just_reset, had_first, had_second;

    always @(posedge clk) begin
        was_reset               <= was_reset || rst;
        just_reset              <= rst;
        {had_first, had_second} <= {has_first, has_second};
        before_first            <= events;
        before_second           <= events + has_first;
        events                  <= rst ? 0 : events + has_first + has_second;
    end

    always @* assume(was_reset || rst);

    always @* if (was_reset) begin
        if (had_first) assert(first_serial == before_first);
        if (had_second) assert(second_serial == before_second);

        cover(had_first && had_second && first_serial == 7);
    end

    // What induction needs to know.
    (* hierconn *) wire [2:0] \dut.of_tag[0].count , \dut.of_tag[1].count ;
    (* hierconn *) wire [2:0] \dut.of_tag[2].count , \dut.of_tag[3].count ;

    wire [11:0] counts = {\dut.of_tag[3].count , \dut.of_tag[2].count , \dut.of_tag[1].count , \dut.of_tag[0].count };

    always @* if (was_reset && !just_reset) assert(counts[3*tag +: 3] == before_first);
endmodule
