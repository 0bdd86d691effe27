// The link for simulation only: writes packets to a file, a word in every cycle.
//
// A packet is written once it is whole, so a simulation may end or be reset at any
// moment without tearing one. Only a packet of over 64 KiB goes out in pieces.

`default_nettype none

module hwtrace_file #(
    // The file, unless the simulator's command line names another.
    parameter PATH = "trace.bin",
    // How it does that, as a format for $value$plusargs.
    parameter PLUSARG = "trace=%s"
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        in_valid,
    output wire        in_ready,
    input  wire [31:0] in_data,
    input  wire        in_last
);
    assign in_ready = 1'b1;

`ifdef SYNTHESIS
    the_file_link_is_for_simulation_only stop ();
`else
    localparam        WORDS  = 16384;
    localparam [31:0] STDERR = 32'h8000_0002;

    reg [8*256-1:0] path;
    reg [31:0]      packet [0:WORDS-1];
    integer         file, held = 0, i;

    initial begin
        if (!$value$plusargs(PLUSARG, path)) $sformat(path, "%0s", PATH);
        file = $fopen(path, "wb");
        if (file == 0) begin
            $fdisplay(STDERR, "%m: cannot write the trace to %0s", path);
            $finish;
        end
    end

    // A top-level port may have the name of a task's variable.
    /* verilator lint_off VARHIDDEN */
    task put(input [31:0] bytes);
        $fwrite(file, "%c%c%c%c", bytes[7:0], bytes[15:8], bytes[23:16], bytes[31:24]);
    endtask
    /* verilator lint_on VARHIDDEN */

    always @(posedge clk)
        if (rst) begin
            held <= 0;
        end else if (in_valid) begin
            packet[held] <= in_data;
            held         <= held + 1;
            if (in_last || held == WORDS - 1) begin
                for (i = 0; i < held; i = i + 1) put(packet[i]);
                put(in_data);
                $fflush(file);
                held <= 0;
            end
        end
`endif
endmodule

`default_nettype wire
