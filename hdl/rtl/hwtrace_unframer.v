// Finds the host's commands in a link's bytes: SLIP frames of 7 bytes and a CRC-32.
// Anything else is ignored. It takes a byte in ten cycles, and checks it a bit at a time.

`default_nettype none

module hwtrace_unframer #(
    // What the CRC register ends on after a frame that is meant for this design alone.
    parameter [31:0] OWN_RESIDUE = 0
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        in_valid,
    output wire        in_ready,
    input  wire [7:0]  in_data,

    output reg         for_us,   // `command` came in a frame for this design,
    output reg         for_any,  // or in one with a plain CRC
    output reg  [55:0] command   // holds for two more cycles
);
    localparam [7:0]  END = 8'hC0, ESC = 8'hDB, ESC_END = 8'hDC;
    localparam [31:0] PLAIN_RESIDUE = 32'hDEBB20E3;
    localparam [3:0]  COMMAND_BYTES = 7, FRAME_BYTES = 11;

    reg        received, is_end, is_esc, escaped, shifting, in_command;
    reg [7:0]  bits;
    reg [2:0]  bit_index;
    reg [3:0]  length;  // stops at 12
    reg [31:0] crc;

    wire whole = received && is_end && length == FRAME_BYTES;

    assign in_ready = !received && !shifting;

    always @(posedge clk) begin
        {is_end, is_esc} <= {in_data == END, in_data == ESC};
        if (in_ready) bits <= !escaped ? in_data : in_data == ESC_END ? END : ESC;
        if (shifting) bits <= bits >> 1;
        if (shifting && in_command) command <= {bits[0], command[55:1]};
        if (received) in_command <= length < COMMAND_BYTES;
        bit_index <= shifting ? bit_index + 3'd1 : 3'd0;

        if (rst || (received && is_end)) begin
            length <= 4'd0;
            crc    <= 32'hFFFFFFFF;
        end else if (shifting) begin
            if (&bit_index && !(&length[3:2])) length <= length + 4'd1;
            crc <= (crc >> 1) ^ (crc[0] != bits[0] ? 32'hEDB88320 : 32'd0);
        end
    end

    always @(posedge clk)
        if (rst) begin
            {received, escaped, shifting, for_us, for_any} <= 5'd0;
        end else begin
            received <= in_valid && in_ready;
            if (received) escaped <= is_esc;
            shifting <= shifting ? !(&bit_index) : received && !is_end && !is_esc;
            for_us   <= whole && crc == OWN_RESIDUE;
            for_any  <= whole && crc == PLAIN_RESIDUE;
        end
endmodule

`default_nettype wire
