// hwtrace_marks, the queue of closed packets, with the hwtrace_gate that fills it: the nth
// packet's mark is written to the nth place alone, and that place is never still in use.

module marks_proof (
    input wire clk, rst, flush_tick, idle_tick, near_tick, age_tick,
    input wire offered, admitted, spoiled, store_full, store_half_full, packet_full, retire
);
    wire [26:0] stamp;
    wire [15:0] time_slice;
    wire [3:0]  step, close_phase;
    wire        was_reset, window_end, settle, started;
    wire        close, restart, marks_empty, marks_half_full, marks_scarce;

    rhythm rhythm (.*);
    hwtrace_gate gate (.phase(stamp[3:0]), .keep(), .distant(), .accepting(), .resumed(), .gap_opens(), .empty(), .*);
    hwtrace_marks #(.DEPTH_LOG2(3)) dut (
        .content_size(32'd0), .packet_size(32'd0), .discarded_slice(16'd0),
        .empty(marks_empty), .half_full(marks_half_full), .scarce(marks_scarce),
        .read(1'b0), .index(4'd0), .slice(), .*
    );

    (* hierconn *) wire       \dut.write , \dut.closed , \dut.closing , \gate.in_gap , \gate.admitting ;
    (* hierconn *) wire [2:0] \dut.open_mark , \dut.level ;
    (* hierconn *) wire [6:0] \dut.write_address ;

    reg  [3:0] closed, retired;
    reg        closes;
    wire [3:0] held = closed - retired;

    always @(posedge clk) begin
        closes  <= !rst && close;
        closed  <= rst ? 0 : closed + closes;
        retired <= rst ? 0 : retired + retire;
    end

    always @* assume(!retire || held != 0);

    wire is_begin = dut.write_address[3:2] == 1;

    always @* if (was_reset) begin
        assert(held == dut.level && closes == dut.closed);
        // The open packet has the eighth place, and a gap can always have the seventh.
        assert(held + closes <= (gate.in_gap ? 7 : 6));
        if (started && dut.write) assert(dut.write_address[6:4] == 3'(closed - !is_begin));

        cover(started && dut.write && !is_begin && retire);
        cover(gate.in_gap && close);
    end

    // What induction needs to know.
    always @* if (was_reset) begin
        assert(started || !(dut.closing || gate.in_gap || closed || retired));
        assert(!(gate.in_gap && gate.admitting) || close);
        assert(!closes || (started && step == 0 && dut.closing));
        assert(dut.open_mark == 3'(closed + closes - (dut.closing && step < 12)));
    end
endmodule
