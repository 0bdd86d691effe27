// The trigger's state, and the source that reports it.
//
//     armed --a cause--> fired --`arm`, or AFTER cycles--> draining --all sent--> armed
//
// Streams with a history keep it while `armed`, send while fired, and take no events
// while `draining`. An event's stamp is the first cycle whose events meet the new state.

`default_nettype none

module hwtrace_trigger #(
    // How many conditions there are; at least 1.
    parameter CONDITIONS = 1,
    // The width of a cause's number: 1 is `trigger_in`, 2 is `fire`, and the conditions
    // follow. Of causes that come at once, the lowest is reported.
    parameter CAUSE_BITS = 2,
    // Cycles for which it stays fired; 0 leaves that to `arm`.
    parameter [63:0] AFTER = 0
) (
    input  wire                   clk,
    input  wire                   rst,
    input  wire                   trigger_in,
    output reg                    trigger_out,

    input  wire [CONDITIONS-1:0]  conditions,  // on what the sources show now
    // From hwtrace_control. A command counts only if it names the present `count`,
    // so the host may repeat it without harm.
    input  wire                   arm,
    input  wire                   fire,
    input  wire [15:0]            named_count,
    input  wire                   restate,
    // From hwtrace_program.
    input  wire                   is_deaf,    // to `trigger_in`
    input  wire                   has_after,  // it times the firing, in place of AFTER,
    input  wire                   is_over,    // and that time has run out

    output reg                    armed,
    output reg                    draining,
    output reg                    changed,  // this is the first cycle of a state
    input  wire                   drained,  // the streams have nothing to send just now

    output wire                   fired,
    output wire [CAUSE_BITS+17:0] payload
);
    reg                  in_now, in_before, named, arming, firing;
    reg [CONDITIONS+1:0] causes;
    reg [CAUSE_BITS-1:0] cause, first_cause;
    reg [15:0]           count;
    reg [5:0]            quiet;   // a packet closes within 32 cycles of its last event

    integer i;
    always @* begin
        first_cause = 0;
        for (i = CONDITIONS + 2; i > 0; i = i - 1)
            if (causes[i-1]) first_cause = i[CAUSE_BITS-1:0];
    end

    wire expired;

    generate
        if (AFTER == 0) begin : endless
            assign expired = 1'b0;
        end else begin : timed
            hwtrace_timer #(.PERIOD(AFTER), .FIRST(AFTER - 64'd1)) timer (
                .clk(clk), .rst(!trigger_out), .tick(expired)
            );
        end
    endgenerate

    wire fires = armed && |causes;
    wire ends  = trigger_out && ((has_after ? is_over : expired) || (arming && named));
    wire arms  = draining && quiet[5];

    assign fired   = changed || restate;
    assign payload = {count, cause, draining, trigger_out};

    always @(posedge clk) begin
        in_now    <= trigger_in && !rst;
        in_before <= in_now;
        named     <= named_count == count;
        arming    <= arm;
        firing    <= fire && !rst;
        causes    <= armed && !rst ? {conditions, firing && named, in_now && !in_before && !is_deaf} : 0;
        quiet     <= draining && drained ? quiet + 6'd1 : 6'd0;
    end

    // A source shows cycle 0 in the cycle after.
    reg starting;

    always @(posedge clk) begin
        starting <= rst;
        if (rst) begin
            {armed, trigger_out, draining, changed} <= 4'b1000;
            {count, cause}                          <= 0;
        end else begin
            armed       <= arms || (armed && !fires);
            trigger_out <= fires || (trigger_out && !ends);
            draining    <= ends || (draining && !arms);
            changed     <= starting || fires || ends || arms;
            if (fires) {count, cause} <= {count + 16'd1, first_cause};
            if (arms) cause <= 0;
        end
    end
endmodule

`default_nettype wire
