// Lets many sources share narrow rows. A row says which sources fired, and has SLOTS places for
// the payloads of the RIDERS among them, in order. If more riders fire than that, the row is
// `crowded`, and none rides.
//
// A payload that does not ride waits in its source's own register until it is `taken`. An event
// that finds that register in use is not admitted.

`default_nettype none

module hwtrace_holding #(
    // These three are hwtrace_stream's.
    parameter SOURCES = 2,
    parameter [16*SOURCES-1:0] PAYLOAD_BITS = {16'd8, 16'd32},
    parameter PAYLOADS_WIDTH = 40,
    // How many slots a row has, and their width: that of the widest rider, and at least 1.
    parameter SLOTS = 1,
    parameter SLOT_BITS = 32,
    parameter [SOURCES-1:0] RIDERS = 3,
    // The sources whose payload is zero unless they fire, which spares a lone slot its gates.
    parameter [SOURCES-1:0] ZEROED = 0
) (
    input  wire                       clk,
    input  wire                       rst,

    input  wire [SOURCES-1:0]         fired,
    input  wire [PAYLOADS_WIDTH-1:0]  payloads,
    input  wire                       has_room,  // the admitted events are kept

    output wire [SOURCES-1:0]         admitted,
    output wire                       any_admitted,
    output wire                       crowded,
    output reg  [SLOTS*SLOT_BITS-1:0] slots,

    output reg  [SOURCES-1:0]         waiting,
    output reg  [PAYLOADS_WIDTH-1:0]  held,
    input  wire [SOURCES-1:0]         taken
);
    // A top-level port may have the name of a function's variable.
    /* verilator lint_off VARHIDDEN */
    // Where a source's payload begins.
    function integer offset_of(input integer source);
        integer s;
        begin
            offset_of = 0;
            for (s = 0; s < source; s = s + 1) offset_of = offset_of + {16'd0, PAYLOAD_BITS[16*s +: 16]};
        end
    endfunction
    /* verilator lint_on VARHIDDEN */

    wire [SOURCES-1:0] riding = fired & RIDERS;

    // Bit n of a count is high if more than n have fired. Groups of four keep the logic shallow.
    reg [SLOTS:0]           count, in_group, before_group;
    reg [SOURCES*SLOTS-1:0] places;  // for each source, its slot as one bit of SLOTS
    integer i, n;
    always @* begin
        {count, in_group, before_group} = 0;
        for (i = 0; i < SOURCES; i = i + 1) begin
            if (i % 4 == 0) {before_group, in_group} = {count, {SLOTS+1{1'b0}}};
            for (n = 0; n < SLOTS; n = n + 1)
                places[SLOTS*i + n] = SLOTS == 1 ? ZEROED[i] || riding[i]
                                                 : riding[i] && !count[n] && (n == 0 || count[n == 0 ? 0 : n - 1]);
            in_group = in_group | {in_group[SLOTS-1:0], 1'b1} & {SLOTS+1{riding[i]}};
            count    = before_group;
            for (n = 0; n <= SLOTS; n = n + 1)
                count = count | ~(~before_group << n + 1) & {SLOTS+1{in_group[n]}};
        end
    end

    wire [SOURCES-1:0] must_wait = fired & ~(RIDERS & {SOURCES{!crowded}});

    assign crowded      = count[SLOTS];
    assign admitted     = fired & ~(must_wait & waiting);
    assign any_admitted = |(fired & ~waiting) || (count[0] && !crowded);

    always @(posedge clk) waiting <= rst ? 0 : waiting & ~taken | must_wait & ~waiting & {SOURCES{has_room}};

    wire [SOURCES*SLOT_BITS-1:0] riders;

    genvar s;
    generate
        for (s = 0; s < SOURCES; s = s + 1) begin : source
            localparam OFFSET = offset_of(s), BITS = {16'd0, PAYLOAD_BITS[16*s +: 16]};
            localparam RIDING_BITS = RIDERS[s] ? BITS : 0;

            if (BITS != 0) begin : register
                always @(posedge clk) if (!waiting[s]) held[OFFSET +: BITS] <= payloads[OFFSET +: BITS];
            end
            if (RIDING_BITS != 0) begin : rider
                assign riders[SLOT_BITS*s +: BITS] = payloads[OFFSET +: BITS];
            end
            if (RIDING_BITS != SLOT_BITS) begin : zeros
                assign riders[SLOT_BITS*(s+1)-1 : SLOT_BITS*s+RIDING_BITS] = 0;
            end
        end
        if (PAYLOAD_BITS == 0) begin : without_fields
            always @(posedge clk) held <= payloads;
        end
    endgenerate

    integer from, to;
    always @* begin
        slots = 0;
        for (from = 0; from < SOURCES; from = from + 1)
            for (to = 0; to < SLOTS; to = to + 1)
                slots[SLOT_BITS*to +: SLOT_BITS] = slots[SLOT_BITS*to +: SLOT_BITS]
                    | riders[SLOT_BITS*from +: SLOT_BITS] & {SLOT_BITS{places[SLOTS*from + to]}};
    end
endmodule

`default_nettype wire
