// Prints the program counter of the example's processor in each cycle.

module counter;
    always @(posedge soc_bench.clk) if (!soc_bench.rst) $display("pc %0d", soc_bench.pc);
endmodule
