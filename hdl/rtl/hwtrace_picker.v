// Takes rows apart into their events, the lowest source first, at one event a cycle.

`default_nettype none

module hwtrace_picker #(
    // These are hwtrace_store's.
    parameter ID_BITS = 4,
    parameter UNIT_BITS = 8,
    parameter LENGTH_BITS = 3,
    parameter SOURCES = 2,
    parameter IDS = SOURCES,
    parameter [16*SOURCES-1:0] PAYLOAD_BITS = {16'd8, 16'd32},
    parameter PAYLOADS_WIDTH = 40,
    parameter WIDEST_BITS = 32,
    parameter SLOTS = 0,
    parameter SLOT_BITS = 1,
    parameter [SOURCES-1:0] RIDERS = 0,
    parameter CARRIED_BITS = SLOTS == 0 ? PAYLOADS_WIDTH : SLOTS * SLOT_BITS
) (
    input  wire                      clk,
    input  wire                      rst,

    input  wire                      in_valid,
    output wire                      in_ready,
    input  wire [SOURCES-1:0]        in_fired,  // never zero
    input  wire [30-ID_BITS:0]       in_stamp,
    input  wire                      in_far,
    input  wire                      in_first,
    input  wire                      in_crowded,
    input  wire [CARRIED_BITS-1:0]   in_carried,

    // With hwtrace_holding.
    input  wire [PAYLOADS_WIDTH-1:0] held,
    output reg  [SOURCES-1:0]        taken,

    output reg                       out_valid,
    input  wire                      out_ready,
    output reg  [ID_BITS-1:0]        out_id,
    output reg  [30-ID_BITS:0]       out_stamp,
    output reg                       out_far,
    output reg                       out_first,
    output reg  [LENGTH_BITS-1:0]    out_length,  // with the short header, less one, in units
    output reg  [WIDEST_BITS-1:0]    out_payload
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

    reg [SOURCES-1:0]      chosen, rest;  // `chosen` is one-hot
    reg                    more, crowded, rides;
    reg [CARRIED_BITS-1:0] carried;

    wire               advance = !out_valid || out_ready;
    wire [SOURCES-1:0] due     = more ? rest : in_fired;

    assign in_ready = advance && !more;

    // Whether a lower source is due, and whether two are. Groups of four keep the logic shallow.
    reg [SOURCES-1:0] later;
    reg               in_group, before_group, two_in_group, two_groups;
    integer i;
    always @* begin
        {in_group, before_group, two_in_group, two_groups} = 4'd0;
        for (i = 0; i < SOURCES; i = i + 1) begin
            if (i % 4 == 0) {before_group, in_group} = {before_group || in_group, 1'b0};
            later[i]     = before_group || in_group;
            two_in_group = two_in_group || (in_group && due[i]);
            in_group     = in_group || due[i];
            if (i % 4 == 3 || i == SOURCES - 1) two_groups = two_groups || (before_group && in_group);
        end
    end

    always @(posedge clk) begin
        if (advance) begin
            {chosen, rest}       <= {due & ~later, due & later};
            {out_far, out_first} <= {in_far, in_first} & {2{!more}};
            rides                <= SLOTS != 0 && !(more ? crowded : in_crowded) && !(|(due & ~later & ~RIDERS));
            if (!more) {out_stamp, crowded, carried} <= {in_stamp, in_crowded, in_carried};
            else if (SLOTS > 1 && rides) carried <= carried >> SLOT_BITS;
        end
        taken <= out_valid && out_ready && !rides && !rst ? chosen : 0;
        if (rst) {out_valid, more} <= 2'd0;
        else if (advance) {out_valid, more} <= {more || in_valid, (more || in_valid) && (two_in_group || two_groups)};
    end

    wire [PAYLOADS_WIDTH-1:0]      payloads;
    wire [WIDEST_BITS-1:0]         slot;
    wire [SOURCES*WIDEST_BITS-1:0] each_payload;
    wire [SOURCES*ID_BITS-1:0]     each_id;
    wire [SOURCES*LENGTH_BITS-1:0] each_length;

    genvar s;
    generate
        if (SLOTS == 0) begin : in_row
            assign {payloads, slot} = {carried, {WIDEST_BITS{1'b0}}};
            wire unused_held = |held;
        end else begin : in_turn
            wire [WIDEST_BITS:0] widened = {{WIDEST_BITS+1-SLOT_BITS{1'b0}}, carried[SLOT_BITS-1:0]};
            assign {payloads, slot} = {held, widened[WIDEST_BITS-1:0]};
            wire unused_widened = widened[WIDEST_BITS];
        end

        for (s = 0; s < SOURCES; s = s + 1) begin : source
            localparam        OFFSET = offset_of(s), BITS = {16'd0, PAYLOAD_BITS[16*s +: 16]};
            localparam [31:0] ID = s % IDS, LENGTH = (16 + BITS - 1) / UNIT_BITS;

            assign each_id[ID_BITS*s +: ID_BITS]             = ID[ID_BITS-1:0];
            assign each_length[LENGTH_BITS*s +: LENGTH_BITS] = LENGTH[LENGTH_BITS-1:0];
            if (BITS != 0) begin : fields
                assign each_payload[WIDEST_BITS*s +: BITS] = payloads[OFFSET +: BITS];
            end
            if (BITS != WIDEST_BITS) begin : zeros
                assign each_payload[WIDEST_BITS*(s+1)-1 : WIDEST_BITS*s+BITS] = 0;
            end
        end
    endgenerate
    wire unused_without_fields = |payloads;

    // Sources of one length then need no logic for it.
    wire [LENGTH_BITS-1:0] first_length = each_length[LENGTH_BITS-1:0];
    reg  [LENGTH_BITS-1:0] other_bits;

    integer k;
    always @* begin
        {out_id, other_bits, out_payload} = 0;
        for (k = 0; k < SOURCES; k = k + 1) begin
            out_id      = out_id      | each_id[ID_BITS*k +: ID_BITS] & {ID_BITS{chosen[k]}};
            other_bits  = other_bits  | (each_length[LENGTH_BITS*k +: LENGTH_BITS] ^ first_length) & {LENGTH_BITS{chosen[k]}};
            out_payload = out_payload | each_payload[WIDEST_BITS*k +: WIDEST_BITS] & {WIDEST_BITS{chosen[k]}};
        end
        out_length = first_length ^ other_bits;
        if (rides) out_payload = slot;
    end
endmodule

`default_nettype wire
