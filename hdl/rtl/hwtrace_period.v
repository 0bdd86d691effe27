// An hwtrace_timer whose period the host can set. A change brings a tick at once, and the
// new period counts from that. `rst` brings back PERIOD, and so does a value of 0.

`default_nettype none

module hwtrace_period #(
    // These two are hwtrace_timer's.
    parameter [63:0] PERIOD = 1000,
    parameter [63:0] FIRST = PERIOD,
    // Whether `far_clk` is another clock than `clk`.
    parameter CROSSES = 0
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        retime,
    input  wire [31:0] value,

    // The source's clock and reset.
    input  wire        far_clk,
    input  wire        far_rst,
    output wire        tick
);
    localparam        BITS   = PERIOD >> 32 == 0 ? 32 : $clog2(PERIOD + 64'd1);
    localparam [63:0] START  = FIRST - 64'd1;
    localparam [63:0] RELOAD = PERIOD - 64'd2;

    // This crosses without a synchronizer. A count that begins while it changes may be
    // wrong, but `restart` ends that count a few cycles later.
    reg [BITS:0] crossing_reload = RELOAD[BITS:0];
    reg          adjusted = 1'b0, changed = 1'b0;
    wire         restart;

    wire restore = rst || (retime && value == 0);

    always @(posedge clk) begin
        if (restore) crossing_reload <= RELOAD[BITS:0];
        else if (retime) crossing_reload <= {{BITS-31{1'b0}}, value - 32'd2};
        adjusted <= !restore && (adjusted || retime);
        changed  <= restore ? adjusted && (CROSSES != 0 || !rst) : retime;
    end

    generate
        if (CROSSES != 0) begin : apart
            hwtrace_pulse_crossing crossing (
                .clk(clk), .pulse(changed), .far_clk(far_clk), .far_pulse(restart)
            );
        end else begin : together
            assign restart = changed;
        end
    endgenerate

    // Counts down to -1, so that the sign is the tick and nothing is compared.
    reg [BITS:0] left;

    assign tick = left[BITS];

    always @(posedge far_clk) begin
        left <= far_rst ? START[BITS:0] : tick ? crossing_reload : left - 1'b1;
        if (restart && !far_rst) left[BITS] <= 1'b1;
    end
endmodule

`default_nettype wire
