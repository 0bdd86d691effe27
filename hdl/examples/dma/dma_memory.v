// The timing of a DRAM controller, without the data. It pauses to open a page of 1024 words and to
// refresh, and about one beat in 65536 has a parity error.
//
// It also has a bug, for the trace to find. If a refresh falls due while a burst is crossing into
// the next page, the controller hangs until the burst is abandoned.
`default_nettype none

module dma_memory (
    input  wire        clk,
    input  wire        rst,
    input  wire [31:0] seed,
    input  wire        valid,
    output wire        ready,
    input  wire [11:0] page,
    output wire        error
);
    localparam [6:0] REFRESH_INTERVAL = 7'd94;
    localparam [2:0] REFRESH_CLOCKS = 3'd4, OPEN_CLOCKS = 3'd6;

    wire [31:0] random;
    reg  [11:0] open_page;
    reg  [ 6:0] until_refresh;
    reg  [ 2:0] busy;
    reg in_burst, crossing, hung;

    dma_random #(.SALT(32'h7F4A_7C15)) generator (.clk(clk), .rst(rst), .seed(seed), .value(random));

    wire refresh = until_refresh == 0;
    wire miss = valid && page != open_page;

    assign ready = busy == 0 && !miss && !hung;
    assign error = random[31:16] == random[15:0];

    always @(posedge clk) begin
        until_refresh <= refresh ? REFRESH_INTERVAL : until_refresh - 1'b1;
        if (busy != 0) busy <= busy - 1'b1;
        if (refresh) busy <= REFRESH_CLOCKS;
        if (miss) begin
            busy      <= OPEN_CLOCKS;
            open_page <= page;
        end

        in_burst <= valid && (in_burst || ready);
        crossing <= valid && !ready && (crossing || (miss && in_burst));
        hung     <= valid && (hung || (crossing && !ready && refresh));

        if (rst) begin
            until_refresh <= REFRESH_INTERVAL;
            busy          <= 3'd0;
            open_page     <= 12'd0;
            in_burst      <= 1'b0;
            crossing      <= 1'b0;
            hung          <= 1'b0;
        end
    end
endmodule

`default_nettype wire
