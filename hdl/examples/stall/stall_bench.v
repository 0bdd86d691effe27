// Runs the design for 12000 cycles, a millisecond of its time.

`default_nettype none

module stall_bench;
    reg clk = 1'b0;

    stall_system system (.clk(clk));

    initial begin
        repeat (2 * 12000) #1 clk = !clk;
        $finish;
    end
endmodule

`default_nettype wire
