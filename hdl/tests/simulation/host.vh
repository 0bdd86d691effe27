// The bytes that the host has yet to send, and the UART and the stream port that take them.

reg [7:0] unsent [0:4095];
integer queued = 0, taken = 0;

task send(input [7:0] data);
    begin
        unsent[queued] = data;
        queued = queued + 1;
    end
endtask

// The host's bits are 2% short, which is the most that a description may be off.
reg uart_rx = 1;
reg [9:0] frame;
if (BIT_CYCLES != 0)
    always begin
        wait (taken < queued) frame = {1'b1, unsent[taken], 1'b0};
        taken = taken + 1;
        repeat (10) begin
            {frame, uart_rx} = {1'b1, frame};
            #(2 * HALF_CYCLE * BIT_CYCLES * 98 / 100);
        end
    end

reg [7:0] s_axis_tdata;
reg s_axis_tvalid = 0;
wire s_axis_tready;
if (CONTROL && !BIT_CYCLES && !FT245_SYNC && !FT245_ASYNC)
    always @(posedge clk)
        if (!s_axis_tvalid || s_axis_tready) begin
            {s_axis_tvalid, s_axis_tdata} <= taken < queued ? {1'b1, unsent[taken]} : 9'h0xx;
            if (taken < queued) taken = taken + 1;
        end
