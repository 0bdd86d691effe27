// Drives `emitter` at random, and prints what it was offered and what it sent.
// The included files connect the sources and call `phase` for each stretch of the run.

module bench;
    parameter WIDTH = 8;       // of the axis link
    parameter BIT_CYCLES = 0;  // of the uart link, if it is one
    parameter FT245_SYNC = 0, FT245_ASYNC = 0, CONTROL = 0;
    parameter HALF_CYCLE = 1;  // in picoseconds
    parameter [63:0] CYCLE_AT_RESET = 0;
    parameter [31:0] SEQUENCE_AT_RESET = 0;
    parameter [63:0] DISCARDED_AT_RESET = 0;
    parameter [63:0] TOTAL_AT_RESET = 0;

    localparam STDIN = 32'h8000_0000;
    localparam FULL = 'hFFFFF;  // stands for a count of open spans that has overflowed

    reg clk = 0, rst = 1, m_axis_tready = 0;
    wire [WIDTH-1:0] m_axis_tdata;
    wire [WIDTH/8-1:0] m_axis_tkeep;
    wire m_axis_tvalid, m_axis_tlast, uart_tx;
    reg [63:0] cycle, age;  // `age` counts from 0
    integer seed = 1, present_load = 0;
    reg trigger_in = 0;
    wire trigger_out;

    function chance(input integer per_mille);
        chance = $unsigned($random(seed)) % 1000 < per_mille;
    endfunction

    `include "host.vh"
    `include "ft245.vh"
    `include "sources.vh"

    task tick;
        begin
            #HALF_CYCLE clk = 1;
            #HALF_CYCLE clk = 0;
        end
    endtask

    // One cycle of reset must be enough, and what is offered during it does not count.
    task reset;
        begin
            rst = 1;
            offer(1000);
            tick;
            rst = 0;
            cycle = CYCLE_AT_RESET;
            $display("reset");
        end
    endtask

    task phase(input integer cycles, input integer load, input integer readiness);
        repeat (cycles) begin
            age = cycle - CYCLE_AT_RESET;
            present_load = load;
            offer(load);
            m_axis_tready = chance(readiness);
            tick;
            cycle = cycle + 1;
        end
    endtask

    task paced(input integer cycles, input real rate);
        repeat (cycles) phase(1, $floor((cycle + 1) * rate) > $floor(cycle * rate) ? 1000 : 0, 1000);
    endtask

    // Stands for a long time in which nothing happens: only the two counts of time move.
    // They do so as a window settles, with the ring's lowest slice in front.
    task jump(input [63:0] cycles);
        begin
            phase(20, 0, 0);
            while (cycle[3:0] != 1) phase(1, 0, 0);
            dut.timebase.count = dut.timebase.count + cycles;
            phase(1, 0, 0);
            dut.timebase.windows.ring = dut.timebase.windows.ring + cycles;
            cycle = cycle + cycles;
        end
    endtask

    // The first jumps bring the three ticks after which a header is long.
    task skip(input [63:0] cycles);
        begin
            repeat (3) jump(8192 >> dut.timebase.ID_BITS);
            jump(cycles - 3 * (8192 >> dut.timebase.ID_BITS));
        end
    endtask

    // Each turn, standard input gives a count and so many of the host's bytes; 255 is a reset.
    task converse(input integer load);
        integer count;
        for (count = $fgetc(STDIN); count >= 0; count = $fgetc(STDIN)) begin
            if (count == 255) reset;
            else repeat (count) send($fgetc(STDIN));
            phase(200, load, 900);
            $display("turn");
            $fflush;
        end
    endtask

    initial begin
        reset;
        `include "phases.vh"
        $finish;
    end

    wire [WIDTH+1:0] beat = {m_axis_tvalid, m_axis_tlast, m_axis_tdata};
    reg  [WIDTH+1:0] held;
    reg holding = 0;
    integer lane;

    always @(posedge clk) begin
        if (!rst && !BIT_CYCLES && !FT245_SYNC && !FT245_ASYNC) begin
            if (m_axis_tvalid === 1'bx) $display("fault: tvalid is unknown");
            if (holding && beat !== held) $display("fault: a waiting beat changed");
            if (m_axis_tvalid && m_axis_tready) begin
                for (lane = 0; lane < WIDTH / 8; lane = lane + 1)
                    $display("byte %h", m_axis_tdata[8*lane +: 8]);
                if (WIDTH >= 64 && &m_axis_tkeep !== 1) $display("fault: a beat is not whole");
                if (m_axis_tlast !== 0) $display("last");
            end
        end
        holding <= !rst && m_axis_tvalid && !m_axis_tready;
        held <= beat;
    end

    always @(posedge clk) if (!rst && trigger_out === 1) $display("trigger_out %0d", cycle);

    reg [7:0] received;
    always @(posedge clk)
        if (!rst && BIT_CYCLES != 0 && uart_tx !== 1) begin
            repeat (BIT_CYCLES / 2) @(posedge clk);
            repeat (8) begin
                repeat (BIT_CYCLES) @(posedge clk);
                received = {uart_tx, received[7:1]};
            end
            repeat (BIT_CYCLES) @(posedge clk);
            if (uart_tx !== 1) $display("fault: no stop bit");
            $display("byte %h", received);
        end
endmodule
