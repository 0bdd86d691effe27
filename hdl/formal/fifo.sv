// hwtrace_fifo, the queue of rows and that of beats: each comes out once, in order and soon, unless a history
// forgets it. The queue is full only when its RAM is, and keeps the handshake.

module fifo_proof (
    input wire       clk, rst, push, out_ready, hold,
    input wire [1:0] in_data,
    input wire [2:0] skipped
);
    wire       full, nearly_full, mostly_full, half_full, empty, out_valid;
    wire [3:0] level;
    wire [1:0] out_data;

    hwtrace_fifo #(.WIDTH(2), .DEPTH_LOG2(3), .SKIPS(1)) dut (.*);

    wire       in_order, steady, present;
    wire [3:0] entered, left, held, number, ahead;
    wire [1:0] data;

    order #(.WIDTH(2), .BITS(4)) order (
        .in_clk(clk), .in_rst(rst), .enters(push), .out_clk(clk), .out_rst(rst),
        .leaving({1'b0, skipped} + (out_valid && out_ready)), .obeyed(in_order), .*
    );
    waiting #(.WIDTH(2)) out (clk, rst, out_valid, out_ready, out_data, steady);

    reg       was_reset = 1'b0, was_held;
    reg [2:0] delay;  // for how long a row has been there and not on offer

    always @(posedge clk) begin
        was_reset <= was_reset || rst;
        was_held  <= hold && !rst;
        delay     <= rst || hold || out_valid || held == 0 ? 0 : delay + 1;
    end

    always @* begin
        assume(!(push && full));
        assume(!hold || was_held || held == 0);
        assume(skipped <= (hold ? held : 0));
        assume(was_reset || rst);
    end

    always @* if (was_reset) begin
        assert(in_order && steady);
        assert(delay <= 2);
        assert(!full || held >= 8);

        cover(full && out_valid && present && ahead == 8);
        cover(out_valid && out_ready && push && number == 9 && ahead == 0);
        cover(skipped == 3 && present && ahead == 4);
    end

    // What induction needs to know.
    (* hierconn *) wire [1:0] \dut.rows [0:7];
    (* hierconn *) wire [2:0] \dut.write_address , \dut.read_address ;
    (* hierconn *) wire       \dut.fetched , \dut.available ;

    wire [3:0] in_ram = held - out_valid;

    always @* if (was_reset) begin
        assert(dut.write_address == entered[2:0] && dut.read_address == 3'(left + out_valid));
        assert(held <= 9 && level <= 8 && level == in_ram + dut.fetched);
        assert(!dut.fetched || out_valid);
        assert(!dut.available || in_ram != 0);
        assert(!was_held || !(out_valid || dut.available));
        assert(delay <= (out_valid ? 2 : dut.available));
        if (present && ahead >= out_valid) assert(\dut.rows [number[2:0]] == data);
    end
endmodule
