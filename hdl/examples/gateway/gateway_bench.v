// A toy gateway for docs/recipes.md. A processor reads ROM and SDRAM, while frames pass through a
// FIFO into the same SDRAM. A refresh holds up both.

`default_nettype none

module gateway_bench;
    // How long a refresh takes.
    parameter REFRESH_CYCLES = 100;
    // A read of this address is never answered.
    parameter DEAD_ADDRESS = -1;

    localparam FIFO_WORDS = 100;

    reg        clk = 1'b0, rst = 1'b1;
    reg [31:0] dice = 32'd1;
    integer    cycle = 0;

    wire refreshing = cycle % 7800 >= 7800 - REFRESH_CYCLES;

    reg        reading = 1'b0, from_sdram = 1'b0, dead = 1'b0;
    reg [3:0]  wait_cycles = 4'd0;
    wire [15:0] address  = {dice[29:16], 2'b00};
    wire        rd_begin = !reading && dice[2:0] == 0;
    wire        rd_end   = reading && wait_cycles == 0 && !dead && !(from_sdram && refreshing);

    reg [6:0]  level = 7'd0;
    wire [5:0] words  = 6'd8 + {1'b0, dice[12:8]};
    wire       frame  = cycle % 40 == 20;
    wire       drop   = frame && level + words > FIFO_WORDS;
    wire       stores = level != 0 && !refreshing;

    gateway_trace u_gateway_trace (
        .clk(clk), .rst(rst),
        .rd_begin(rd_begin), .rd_begin_addr(address), .rd_begin_target(address[15]), .rd_end(rd_end),
        .frame_valid(frame), .frame_words(words),
        .drop_valid(drop), .drop_words(words), .drop_level(level),
        .sdram(refreshing), .stored_add(stores)
    );

    always #5 clk = !clk;

    always @(posedge clk) begin
        rst <= 1'b0;
        if (!rst) begin
            cycle <= cycle + 1;
            dice  <= $random;
            level <= level + (frame && !drop ? words : 6'd0) - stores;
            if (wait_cycles != 0) wait_cycles <= wait_cycles - 4'd1;
            if (rd_end) reading <= 1'b0;
            if (rd_begin) begin
                {reading, from_sdram, dead} <= {1'b1, address[15], address == DEAD_ADDRESS};
                wait_cycles <= address[15] ? 4'd8 + {2'b00, dice[5:4]} : 4'd1;
            end
        end
        if (cycle == 25000) $finish;
    end
endmodule

`default_nettype wire
