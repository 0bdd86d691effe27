// hwtrace_packer: each lane of a piece comes out in its place, which follows the last piece or begins a
// beat, and no beat comes out that holds none. The handshake is kept.

module packer_proof (
    input wire        clk, rst, in_valid, in_first, flush, out_ready,
    input wire [63:0] in_data,
    input wire [1:0]  in_last_lane,
    // The solver follows one lane of one piece.
    input wire        follow,
    input wire [1:0]  lane
);
    wire        in_ready, idle, out_valid, steady;
    wire [63:0] out_data;

    hwtrace_packer dut (.*);
    waiting #(.WIDTH(64)) out (clk, rst, out_valid, out_ready, out_data, steady);

    // A place is a beat's number and a lane.
    reg        was_reset = 1'b0, is_sealed;
    reg [4:0]  last, place;  // of the last lane that has entered, and of the followed one
    reg [2:0]  left;         // how many beats have
    reg [15:0] data;
    reg [1:0]  stage;        // of the followed lane, or 0

    wire [4:0] start = (last | {2{in_first}}) + 5'd1;
    wire [2:0] held  = last[4:2] + 3'd1 - left;
    wire [2:0] ahead = place[4:2] - left;

    always @(posedge clk) begin
        was_reset <= was_reset || rst;
        if (in_ready) begin
            is_sealed <= !in_valid && (flush || is_sealed);
            if (in_valid) last <= start + in_last_lane;
            if (stage == 1 || stage == 2) stage <= stage + 1;
            if (in_valid && follow && stage == 0)
                {stage, place, data} <= {2'd1, 5'(start + lane), in_data[16*lane +: 16]};
        end
        if (out_valid && out_ready) left <= left + 1;
        if (out_valid && out_ready && stage == 3 && ahead == 0) stage <= 0;
        if (rst) {is_sealed, last, left, stage} <= {1'b1, 5'h1F, 5'd0};
    end

    always @* begin
        assume(was_reset || rst);
        assume(in_first || !is_sealed);
        assume(lane <= in_last_lane && in_data >> 16 >> 16 * in_last_lane == 0);
    end

    always @* if (was_reset) begin
        assert(steady && idle == (held == 0));
        if (stage != 0) assert(ahead < held);
        if (stage != 0 && ahead == 0 && out_valid) assert(out_data[16*place[1:0] +: 16] == data);

        cover(stage == 3 && ahead == 0 && out_valid && place == 5 && held == 4);
        cover(idle && left == 2);
    end

    // What induction needs to know. Each stage has its own idea of the last lane in use.
    (* hierconn *) wire        \dut.piece_1 , \dut.flush_1 , \dut.spills_1 , \dut.is_open ;
    (* hierconn *) wire        \dut.piece_2 , \dut.flush_2 , \dut.spills_2 ;
    (* hierconn *) wire [1:0]  \dut.used , \dut.after_1 ;
    (* hierconn *) wire [63:0] \dut.data_1 , \dut.data_2 , \dut.fits_2 , \dut.beat ;

    reg [4:0] last_1, last_2;  // `last` before that stage's piece
    reg [1:0] after_2;
    reg       was_sealed_1, was_sealed_2;

    always @(posedge clk) begin
        if (in_ready) {last_1, last_2, after_2} <= {last, last_1, dut.after_1};
        if (in_ready) {was_sealed_1, was_sealed_2} <= {is_sealed, was_sealed_1};
        if (rst) {last_1, last_2, was_sealed_1, was_sealed_2} <= 12'hFFF;
    end

    wire [4:0]   start_1 = {last_1[4:2], dut.after_1} + 5'd1, start_2 = {last_2[4:2], after_2} + 5'd1;
    wire [4:0]   length_1 = last - start_1, length_2 = last_1 - start_2;
    wire [4:0]   lane_1 = place - start_1, lane_2 = place - start_2;
    wire [127:0] unturned = {2{dut.data_2}} >> 16 * start_2[1:0];

    always @* if (was_reset) begin
        assert(is_sealed || dut.used == last[1:0]);
        assert(is_sealed == (!dut.piece_1 && (dut.flush_1 || was_sealed_1)) && !(dut.piece_1 && dut.flush_1));
        assert(was_sealed_1 == (!dut.piece_2 && (dut.flush_2 || was_sealed_2)) && !(dut.piece_2 && dut.flush_2));
        assert(dut.is_open == !was_sealed_2 && 3'(last_2[4:2] + 3'd1 - left) == dut.is_open + out_valid);
        assert(!dut.is_open || dut.beat >> 16 >> 16 * last_2[1:0] == 0);
        if (dut.piece_1) begin
            assert(dut.after_1 == 3 || (dut.after_1 == last_1[1:0] && !was_sealed_1));
            assert(length_1 < 4 && dut.spills_1 == (last[4:2] != last_1[4:2]));
            assert(dut.data_1 >> 16 >> 16 * length_1 == 0);
        end else assert(last == last_1 && stage != 1);
        if (dut.piece_2) begin
            assert(after_2 == 3 || (after_2 == last_2[1:0] && !was_sealed_2));
            assert(length_2 < 4 && dut.spills_2 == (last_1[4:2] != last_2[4:2]));
            assert(unturned[63:0] >> 16 >> 16 * length_2 == 0);
        end else assert(last_1 == last_2 && stage != 2);
        if (dut.piece_2 || dut.flush_2) assert(dut.fits_2 == {64{1'b1}} << 16 << 16 * after_2);
        if (dut.flush_1) assert(dut.after_1 == 3);
        if (dut.flush_2) assert(after_2 == 3);
        if (stage == 1) assert(lane_1 <= length_1 && dut.data_1[16*lane_1[1:0] +: 16] == data);
        if (stage == 2) assert(lane_2 <= length_2 && unturned[16*lane_2[1:0] +: 16] == data);
        if (stage == 3) assert(ahead < dut.is_open + out_valid);
        if (stage == 3 && ahead == out_valid)
            assert(place[1:0] <= last_2[1:0] && dut.beat[16*place[1:0] +: 16] == data);
    end
endmodule
