// The queue of a stream's closed packets. A mark is a packet's context less its
// sequence count, as 16 slices of 16 bits in the order of the wire:
//
//     0 content_size, packet_size   4 timestamp_begin   8 timestamp_end   12 events_discarded
//
// A mark is written during the window after its packet closed, but is counted
// at once: the reader must let 12 cycles pass before it takes the first slice.
// The open packet has a place too, for its `timestamp_begin`.

`default_nettype none

module hwtrace_marks #(
    // The RAM has places for 2^DEPTH_LOG2 marks; at least 3.
    parameter DEPTH_LOG2 = 4
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        settle,
    input  wire [3:0]  step,
    input  wire [15:0] time_slice,

    // From hwtrace_gate and hwtrace_tally.
    input  wire        close,
    input  wire        restart,
    input  wire [3:0]  close_phase,
    input  wire [31:0] content_size,
    input  wire [31:0] packet_size,
    input  wire [15:0] discarded_slice,

    output reg         empty,
    output wire        half_full,
    output reg         scarce,   // one more mark would leave room for a gap's only

    input  wire        read,     // show this slice of the oldest mark, from the next cycle on
    input  wire [3:0]  index,
    output reg  [15:0] slice,
    input  wire        retire    // the oldest mark is done with
);
    // The reader uses no slice that is being written.
    (* no_rw_check *) reg [15:0] slices [0:(16 << DEPTH_LOG2)-1];

    reg                  closing, restarting;
    reg [3:0]            phase;
    reg [DEPTH_LOG2-1:0] open_mark, oldest, level;
    reg [DEPTH_LOG2+3:0] write_address;
    reg                  write;
    reg [15:0]           write_data;
    reg                  closed;

    wire [63:0] sizes   = {packet_size, content_size};
    wire [15:0] instant = time_slice | (step[1:0] == 2'd0 ? {12'd0, phase} : 16'd0);

    assign half_full = level[DEPTH_LOG2-1];

    // One instant ends a packet in the first steps, and begins the next in the last.
    always @(posedge clk) begin
        if (settle) phase <= close_phase;
        write              <= &step[3:2] ? restarting : closing;
        write_address      <= {open_mark, 2'd0, step[1:0]};
        case (step[3:2])
            2'd0: {write_address[3:2], write_data} <= {2'd2, instant};
            2'd1: {write_address[3:2], write_data} <= {2'd0, sizes[16*step[1:0] +: 16]};
            2'd2: {write_address[3:2], write_data} <= {2'd3, discarded_slice};
            2'd3: {write_address[3:2], write_data} <= {2'd1, instant};
        endcase
    end

    always @(posedge clk) begin
        if (write) slices[write_address] <= write_data;
        if (read) slice <= slices[{oldest, index}];
    end

    always @(posedge clk) begin
        scarce <= &level[DEPTH_LOG2-1:1];
        if (rst) begin
            {closing, restarting, closed} <= 3'd0;
            open_mark    <= 0;
            oldest       <= 0;
            level        <= 0;
            empty        <= 1'b1;
        end else begin
            if (settle) {closing, restarting} <= {close, restart};
            if (closing && step == 4'd11) open_mark <= open_mark + 1'b1;
            if (retire) oldest <= oldest + 1'b1;
            if (retire != closed) level <= level + {{DEPTH_LOG2-1{retire}}, 1'b1};
            closed <= close;
            empty  <= level == 0;
        end
    end
endmodule

`default_nettype wire
