// PicoRV32 counts in a word of its memory, for 100,000 cycles.
module bench;
    reg        clk = 0, rst = 1, ready = 0;
    reg [31:0] memory [0:255], read_data;

    wire        valid;
    wire [3:0]  strobes;
    wire [31:0] address, write_data;

    picorv32 core (
        .clk(clk), .resetn(!rst), .mem_valid(valid), .mem_ready(ready), .mem_addr(address),
        .mem_wdata(write_data), .mem_wstrb(strobes), .mem_rdata(read_data)
    );

`ifdef TRACED
    cpu emitter (
        .clk(clk), .rst(rst), .transfer_valid(valid && ready), .transfer_address(address),
        .transfer_strobes(strobes), .memory_valid(valid), .memory_ready(ready)
    );
`endif

    always #1 clk = !clk;

    always @(posedge clk) begin
        ready     <= !rst && valid && !ready;
        read_data <= memory[address[9:2]];
        if (valid && ready && strobes != 0) memory[address[9:2]] <= write_data;
    end

    initial begin
        memory[0]  = 32'h10002283;  // lw   t0, 256(zero)
        memory[1]  = 32'h00128293;  // addi t0, t0, 1
        memory[2]  = 32'h10502023;  // sw   t0, 256(zero)
        memory[3]  = 32'hFF5FF06F;  // j    0
        memory[64] = 0;
        #20 rst = 0;
        #200000 $finish;
    end
endmodule
