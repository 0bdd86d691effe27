// hwtrace_stream: offered = accepted + discarded, in all 64 bits, however full its queues are.
// An event is accepted when its row enters the buffer, which is then not full. Every other one
// reaches, within 35 cycles, the count that the marks copy into `events_discarded`.

module accounting_proof (
    input wire       clk, rst, flush_tick, idle_tick, age_tick, out_ready,
    input wire [2:0] fired, payloads
);
    localparam [63:0] AT_RESET = 64'hFFFF_FFFF_FFFE;  // so that a cover sees every carry

    wire [26:0] stamp;
    wire [15:0] time_slice;
    wire [4:0]  elapsed;
    wire [3:0]  step;
    wire        was_reset, window_end, settle, started;

    rhythm rhythm (.*);
    hwtrace_stream #(
        .SOURCES(3), .PAYLOAD_BITS({3{16'd1}}), .PAYLOADS_WIDTH(3), .ROWS_LOG2(6), .PACKET_WORDS(16),
        .DISCARDED_AT_RESET(AT_RESET)
    ) dut (
        .armed(1'b0), .draining(1'b0), .drained(), .accepting(), .resumed(),
        .out_valid(), .out_data(), .out_last(), .*
    );

    (* hierconn, free *) wire \dut.buffer.full , \dut.buffer.half_full , \dut.packet_full ;
    (* hierconn, free *) wire \dut.marks.empty , \dut.marks.half_full , \dut.marks.scarce ;

    (* hierconn *) wire        \dut.buffer.push , \dut.gate.in_gap , \dut.tally.discarded.carry ;
    (* hierconn *) wire [6:0]  \dut.tally.dropped , \dut.tally.recent_drops , \dut.tally.settled_drops ;
    (* hierconn *) wire [15:0] \dut.marks.discarded_slice ;
    (* hierconn *) wire [63:0] \dut.tally.discarded.ring ;

    wire [1:0]  offered  = fired[0] + fired[1] + fired[2];
    wire [1:0]  accepted = dut.buffer.push ? offered : 0;
    reg  [63:0] missing;  // all that were offered, less all that were accepted
    reg  [5:0]  quiet;    // the cycles since that last grew

    always @(posedge clk) begin
        missing <= rst ? AT_RESET : missing + 2'(offered - accepted);
        quiet   <= rst || offered != accepted ? 0 : quiet + !(&quiet);
    end

    // The ring turns by a slice a step, and a carry belongs to the slice that is in front.
    wire [1:0]   front     = started ? step[1:0] : 0;
    wire [127:0] turned    = {2{dut.tally.discarded.ring}} << 16 * front;
    wire [63:0]  discarded = turned[127:64] + (64'(dut.tally.discarded.carry) << 16 * front);
    wire [8:0]   under_way = dut.tally.dropped + dut.tally.recent_drops + (started ? dut.tally.settled_drops : 0);

    always @* if (was_reset) begin
        assert(missing == discarded + under_way);
        assert(quiet < 35 || under_way == 0);
        assert(!(dut.buffer.push && dut.buffer.full));
        if (started && step >= 4) assert(dut.marks.discarded_slice == discarded[16*front +: 16]);

        cover(dut.tally.discarded.carry && step == 3);
        cover(dut.gate.in_gap && dut.buffer.push);
    end

    // What induction needs to know. The drops of a gap's first window wait for the next.
    wire [5:0] gathering = elapsed + (dut.gate.in_gap ? 18 : 0);

    always @* if (was_reset) begin
        assert(started || !dut.gate.in_gap);
        assert(dut.tally.dropped <= 3 && (dut.tally.dropped == 0 || quiet == 0));
        assert(dut.tally.recent_drops <= 3 * gathering && (dut.tally.recent_drops == 0 || quiet <= gathering));
        assert(dut.tally.settled_drops == 0 || !started || step == 0);
        assert(!dut.tally.discarded.carry || (started && step >= 1 && step <= 3));
    end
endmodule
