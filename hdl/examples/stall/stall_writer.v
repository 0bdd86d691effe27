// Writes to the memory at random moments.

`default_nettype none

module stall_writer (
    input  wire       clk,
    input  wire       rst,
    output reg        valid,
    input  wire       ready,
    output reg  [7:0] address,
    output reg        starts   // this is the first cycle of a write
);
    reg [15:0] random;
    reg [7:0]  pause;

    wire due = !valid && pause == 8'd0;

    always @(posedge clk)
        if (rst) begin
            {valid, starts, address, pause} <= 18'd0;
            random <= 16'd2;
        end else begin
            random <= {random[14:0], random[15] ^ random[13] ^ random[12] ^ random[10]};
            starts <= due;
            valid  <= due || (valid && !ready);
            pause  <= valid ? random[7:0] : pause - 8'd1;
            if (valid && ready) address <= address + 8'd1;
        end
endmodule

`default_nettype wire
