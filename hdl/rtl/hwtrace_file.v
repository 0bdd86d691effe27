// For simulation only: opens the file that each hwtrace_file_stream writes to, and counts the cycles.

`default_nettype none

module hwtrace_file #(
    // The file, unless the simulator's command line names another.
    parameter PATH = "trace.bin",
    // How it does that, as a format for $value$plusargs.
    parameter PLUSARG = "trace=%s",
    // For tests: the number of the first cycle out of reset.
    parameter [63:0] CYCLE_AT_RESET = 0
) (
    input  wire        clk,
    input  wire        rst,
    output reg  [31:0] file,
    output reg         running = 1'b0,  // the sources show a cycle out of reset,
    output reg  [63:0] cycle            // which has this number
);
`ifdef SYNTHESIS
    the_file_link_is_for_simulation_only stop ();
`else
    localparam [31:0] STDERR = 32'h8000_0002;

    reg [8*256-1:0] path;
    reg             was_reset = 1'b0;

    initial begin
        if (!$value$plusargs(PLUSARG, path)) $sformat(path, "%0s", PATH);
        file = $fopen(path, "wb");
        if (file == 0) begin
            $fdisplay(STDERR, "%m: cannot write the trace to %0s", path);
            $finish;
        end
    end

    always @(posedge clk)
        if (rst) {was_reset, running, cycle} <= {2'b10, CYCLE_AT_RESET - 64'd1};
        else {running, cycle} <= {was_reset, cycle + 64'd1};
`endif
endmodule

`default_nettype wire
