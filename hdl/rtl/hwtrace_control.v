// Carries out the host's commands, and is the source that reports each one.
//
// A command is a code, a source and a value; docs/wire-format.md lists them. Sources count
// from 1, and 0 stands for all. One that is out of range is neither obeyed nor reported.
// The command `set` has a register's address in place of a source.
// An event's stamp is the first cycle whose events meet the new setting. Its `all_on` tells
// whether every source was on and unfiltered until then, which a late host cannot know.
// For `set`, it tells only of the filter.

`default_nettype none

module hwtrace_control #(
    // How many sources can be switched; under 2^16.
    parameter SOURCES = 1,
    // The width of a source's number, and of a register's address: at most 12 if there are any.
    parameter SOURCE_BITS = 1,
    parameter HAS_REGISTERS = 0,
    // This is hwtrace_unframer's.
    parameter [31:0] OWN_RESIDUE = 0
) (
    input  wire                    clk,
    input  wire                    rst,
    input  wire                    in_valid,
    output wire                    in_ready,
    input  wire [7:0]              in_data,

    output reg  [SOURCES-1:0]      on,
    // Each of these is high for the one cycle of `fired`.
    output reg  [SOURCES-1:0]      retime,  // `value` is the source's new period
    output reg                     enabled,
    output reg                     flush,
    output reg                     announce,
    output reg                     arm,
    output reg                     fire,
    output reg                     restate,  // any but `set`, of which many come in a row
    output wire [31:0]             value,
    // For hwtrace_register: a strobe, an address and a value, a cycle before `fired`.
    output wire [44:0]             writes,
    input  wire                    is_filtered,

    output reg                     fired,
    output wire [SOURCE_BITS+35:0] payload
);
    localparam [2:0]  ANNOUNCE = 0, ENABLE = 1, DISABLE = 2, PERIOD = 3, FLUSH = 4, ARM = 5, FIRE = 6, SET = 7;
    localparam [15:0] LAST_SOURCE = SOURCES[15:0];

    wire        for_us, for_any;
    wire [7:0]  code;
    wire [15:0] source;
    reg         in_range, obey, sets, all_on;

    hwtrace_unframer #(.OWN_RESIDUE(OWN_RESIDUE)) unframer (
        .clk(clk), .rst(rst), .in_valid(in_valid), .in_ready(in_ready), .in_data(in_data),
        .for_us(for_us), .for_any(for_any), .command({value, source, code})
    );

    assign payload = {all_on, value, source[SOURCE_BITS-1:0], code[2:0]};

    wire [15:0] address = source & ~(16'hFFFF << SOURCE_BITS);
    wire        is_set  = HAS_REGISTERS != 0 && code == {5'd0, SET} && source == address;

    assign writes = {sets, address[11:0], value};

    // Fixed-size packets count on a period of at least 32 cycles.
    wire too_short = code[2:0] == PERIOD && value[31:5] == 0 && value[4:0] != 0;

    reg [SOURCES-1:0] named;
    reg [FIRE:0]      does;  // one-hot, or zero

    integer i;
    always @* begin
        for (i = 0; i < SOURCES; i = i + 1)
            named[i] = source[SOURCE_BITS-1:0] == 0 || source[SOURCE_BITS-1:0] == i[SOURCE_BITS-1:0] + 1'b1;
        for (i = 0; i <= FIRE; i = i + 1) does[i] = obey && !rst && code[2:0] == i[2:0];
    end

    always @(posedge clk) begin
        in_range <= is_set || (code <= {5'd0, FIRE} && source <= LAST_SOURCE && !too_short);
        obey     <= !rst && in_range && (for_us || (for_any && code[2:0] == ANNOUNCE));
        sets     <= !rst && in_range && for_us && HAS_REGISTERS != 0 && code[2:0] == SET;
        fired    <= obey && !rst;
        restate  <= obey && !rst && !sets;
        all_on   <= (sets || &on) && !is_filtered;
        retime   <= named & {SOURCES{does[PERIOD]}};
        {enabled, flush, announce, arm, fire}
                 <= {does[ENABLE], does[FLUSH], does[ANNOUNCE], does[ARM], does[FIRE]};
        if (rst) on <= {SOURCES{1'b1}};
        else if (does[ENABLE]) on <= on | named;
        else if (does[DISABLE]) on <= on & ~named;
    end
endmodule

`default_nettype wire
