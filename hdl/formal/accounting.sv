// hwtrace_stream: offered = accepted + discarded, in all 64 bits, however full its queues are.
// An event is accepted when its row enters the store, which is then not full. Every other one, and
// every one that a crossing has `lost`, reaches the count that the marks copy within 40 cycles.

module accounting_proof (
    input wire       clk, rst, flush_tick, idle_tick, near_tick, age_tick,
    input wire [2:0] fired,
    input wire [1:0] lost
);
    accounted #(.SLOTS(0), .LOST_BITS(1)) in_rows (.lost(1'b0), .*);
    accounted #(.SLOTS(1), .LOST_BITS(2)) in_turn (.*);
endmodule

module accounted #(parameter SLOTS = 0, LOST_BITS = 1) (
    input wire                 clk, rst, flush_tick, idle_tick, near_tick, age_tick,
    input wire [2:0]           fired,
    input wire [LOST_BITS-1:0] lost
);
    localparam [63:0] AT_RESET = 64'hFFFF_FFFF_FFFE;  // so that a cover sees every carry
    localparam        MOST = LOST_BITS == 1 ? 3 : 6, BITS = $clog2(MOST + 1);

    wire [26:0] stamp;
    wire [15:0] time_slice;
    wire [3:0]  step;
    wire        was_reset, window_end, settle, started;

    rhythm rhythm (.*);
    hwtrace_stream #(
        .SOURCES(3), .PAYLOAD_BITS({3{16'd1}}), .PAYLOADS_WIDTH(3), .WIDEST_BITS(1), .LOST_BITS(LOST_BITS),
        .SLOTS(SLOTS), .RIDERS(SLOTS ? 3'b011 : 0), .ROWS_LOG2(6), .DISCARDED_AT_RESET(AT_RESET)
    ) dut (
        .payloads(3'd0), .armed(1'b0), .draining(1'b0), .drained(), .accepting(), .roomy(), .resumed(),
        .has_mark(), .mark_read(1'b0), .mark_index(4'd0), .mark_slice(), .mark_retire(1'b0),
        .events_valid(), .events_ready(1'b0), .events_data(), .*
    );

    (* hierconn, free *) wire       \dut.store_full , \dut.store_half_full , \dut.bytes_full ;
    (* hierconn, free *) wire       \dut.marks_empty , \dut.marks_half_full , \dut.marks_scarce ;
    (* hierconn, free *) wire [2:0] \dut.taken ;

    (* hierconn *) wire                 \dut.store.push , \dut.gate.in_gap , \dut.tally.hand_over ;
    (* hierconn *) wire                 \dut.gate.admitting , \dut.gate.wants_close , \dut.tally.discarded.carry ;
    (* hierconn *) wire [1:0]           \dut.tally.settled ;
    (* hierconn *) wire [2:0]           \dut.store.fired , \dut.tally.dropped ;
    (* hierconn *) wire [LOST_BITS-1:0] \dut.tally.lost_1 , \dut.tally.lost_2 , \dut.tally.lost_3 ;
    (* hierconn *) wire [BITS-1:0]      \dut.tally.drops.parts , \dut.tally.row_drops ;
    (* hierconn *) wire [BITS+4:0]      \dut.tally.gap_drops , \dut.tally.packet_drops , \dut.tally.addend ;
    (* hierconn *) wire [BITS+4:0]      \dut.tally.due_gap , \dut.tally.due_packet , \dut.tally.due ;
    (* hierconn *) wire [15:0]          \dut.marks.discarded_slice ;
    (* hierconn *) wire [63:0]          \dut.tally.discarded.ring ;

    // The fifo's proof shows that it is empty after a reset.
    always @* assume(started || !dut.store_full);

    function [2:0] ones(input [2:0] bits);
        ones = bits[0] + bits[1] + bits[2];
    endfunction

    wire [2:0]  offered  = ones(fired) + lost;
    wire [2:0]  accepted = dut.store.push ? ones(dut.store.fired) : 0;
    reg  [63:0] missing;  // all that were offered, less all that were accepted
    reg  [5:0]  quiet;    // the cycles since that last grew

    always @(posedge clk) begin
        missing <= rst ? AT_RESET : missing + 3'(offered - accepted);
        quiet   <= rst || offered != accepted ? 0 : quiet + !(&quiet);
    end

    // The stages of the tally. A reset takes two cycles to clear them.
    wire [8:0] fresh     = ones(dut.tally.dropped) + dut.tally.lost_1;
    wire [8:0] in_parts  = started || settle ? dut.tally.drops.parts + dut.tally.lost_2 : 9'd0;
    wire [8:0] summed    = started ? dut.tally.row_drops + dut.tally.lost_3 : 9'd0;
    wire [8:0] gathered  = started ? dut.tally.gap_drops + dut.tally.packet_drops : 9'd0;
    wire [8:0] due       = started ? dut.tally.due_gap + dut.tally.due_packet + dut.tally.due + dut.tally.addend : 9'd0;
    wire [8:0] under_way = fresh + in_parts + summed + gathered + due;

    // The ring turns by a slice a step, and a carry belongs to the slice that is in front.
    wire [1:0]   front     = started ? step[1:0] : 0;
    wire [127:0] turned    = {2{dut.tally.discarded.ring}} << 16 * front;
    wire [63:0]  discarded = turned[127:64] + (64'(dut.tally.discarded.carry) << 16 * front);

    always @* if (was_reset) begin
        assert(missing == discarded + under_way);
        assert(quiet < 40 || under_way == 0);
        assert(!(dut.store.push && dut.store_full));
        if (started && step >= 8) assert(dut.marks.discarded_slice == discarded[16*front +: 16]);

        cover(dut.tally.discarded.carry && step == 7);
        cover(dut.gate.in_gap && dut.store.push);
        cover(SLOTS == 0 || (dut.store.push && dut.store.fired != fired));
    end

    // What induction needs to know. The drops of a gap's first window wait for the next.
    reg [5:0] gathering;
    always @(posedge clk) gathering <= !started || dut.tally.hand_over ? 0 : gathering + 1;

    always @* if (was_reset && !started) assert(dut.gate.admitting && !dut.gate.wants_close);

    always @* if (was_reset && started) begin
        assert(dut.tally.settled == {step == 1, step == 0});
        assert(gathering < 32 && (gathering[3:0] == step - 4'd2 || (gathering == step && step < 2)));
        assert(gathering < 16 || step < 2 || dut.gate.in_gap);
        assert(gathered <= MOST * gathering && (gathered == 0 || quiet <= gathering + 2));
        assert((fresh == 0 || quiet == 0) && (in_parts == 0 || quiet <= 1) && (summed == 0 || quiet <= 2));
        assert(due == 0 || (step >= 2 && step <= 4 && quiet <= 32 + step));
        assert(!dut.tally.discarded.carry || (step >= 5 && step <= 7));
    end
endmodule
