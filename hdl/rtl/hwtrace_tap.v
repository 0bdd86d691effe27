// A test access port of IEEE 1149.1 with one register for the user. Any instruction but IDCODE and USER is BYPASS.
// It stands on ordinary pins, or follows a chip's own TAP where that shows only its inputs.

`default_nettype none

module hwtrace_tap #(
    // Bits in an instruction.
    parameter BITS = 4,
    parameter [BITS-1:0] USER = 2
) (
    input  wire tck,
    input  wire tms,
    input  wire tdi,
    output reg  tdo,

    output wire user_shift,
    input  wire user_tdo
);
    // It names no maker, and so is no real chip's.
    localparam [31:0]     ID = 32'h10C7_F001;
    localparam [BITS-1:0] IDCODE = 1, CAPTURED = 1;
    // The standard's two columns of states are the same, so `in_ir` says which one is meant.
    localparam [3:0] RESET = 0, IDLE = 1, SELECT = 2, CAPTURE = 3, SHIFT = 4, EXIT_1 = 5, PAUSE = 6,
                     EXIT_2 = 7, UPDATE = 8;

    reg      [3:0] state = RESET;
    reg [BITS-1:0] ir;
    reg     [31:0] id;
    reg            in_ir = 1'b0, is_idcode = 1'b1, is_user = 1'b0, bypass;

    assign user_shift = state == SHIFT && !in_ir && is_user;

    always @(posedge tck) begin
        case (state)
            RESET:          state <= tms ? RESET : IDLE;
            SELECT:         state <= !tms ? CAPTURE : in_ir ? RESET : SELECT;
            CAPTURE, SHIFT: state <= tms ? EXIT_1 : SHIFT;
            EXIT_1:         state <= tms ? UPDATE : PAUSE;
            PAUSE:          state <= tms ? EXIT_2 : PAUSE;
            EXIT_2:         state <= tms ? UPDATE : SHIFT;
            default:        state <= tms ? SELECT : IDLE;
        endcase
        if (state == SELECT && tms) in_ir <= !in_ir;
        else if (state == UPDATE || state == RESET) in_ir <= 1'b0;

        if (state == CAPTURE) {ir, id, bypass} <= {CAPTURED, ID, 1'b0};
        else if (state == SHIFT) {ir, id, bypass} <= {tdi, ir[BITS-1:1], tdi, id[31:1], tdi};

        if (state == RESET) {is_idcode, is_user} <= 2'b10;
        else if (state == UPDATE && in_ir) {is_idcode, is_user} <= {ir == IDCODE, ir == USER};
    end

    always @(negedge tck) tdo <= in_ir ? ir[0] : is_user ? user_tdo : is_idcode ? id[0] : bypass;
endmodule

`default_nettype wire
