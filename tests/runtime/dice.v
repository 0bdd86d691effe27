// Every input of the emitter of dice.toml at random. They come in bursts, so that many share a cycle.

module board (input clk, rst, uart_rx, output uart_tx, output [95:0] truth);
    reg [63:0] dice = 1;
    reg [39:0] key;
    reg [9:0]  cycle = 0;
    reg [7:0]  noise = 0;
    reg [3:0]  level, busy = 0;
    reg [2:0]  size, n = 0;
    reg [1:0]  phase = 0;
    reg        req = 0, ack = 0, a = 0, b = 0, c = 0;

    wire [63:0] once  = dice ^ dice << 13, twice = once ^ once >> 7;
    wire        lively = cycle[7:6] == 0;

    always @(posedge clk) begin
        {dice, cycle, noise} <= {twice ^ twice << 17, cycle + 10'd1, dice[63:56]};
        {req, ack}           <= {lively && &dice[1:0], lively && &dice[3:2]};
        {size, level, key}   <= {dice[10:4], 7'd0, dice[11], dice[12], 29'd0, dice[14:13]};
        if (lively && &dice[16:15]) phase <= dice[18:17];
        if (lively) {a, b, c} <= {a, b, c} ^ dice[21:19] & dice[24:22];
        if (lively && &dice[26:25]) n <= dice[29:27];
        busy <= dice[33:30];
    end

    assign truth = {cycle, noise, busy, n, c, b, a, phase, ack, key, level, size, req};

    // `trigger_in` ends the wait for a condition that is rare.
    dice_trace emitter (
        .clk(clk), .rst(rst), .uart_rx(uart_rx), .uart_tx(uart_tx), .trigger_in(cycle == 1000), .trigger_out(),
        .req_valid(req), .req_size(size), .req_level(level), .req_key(key), .ack_valid(ack), .phase(phase),
        .pin_a(a), .pin_b(b), .far_noise(noise), .far_c(c), .far_n(n), .far_busy(busy)
    );
endmodule
