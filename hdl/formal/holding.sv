// hwtrace_holding: an event is refused only while its source's last one waits. An admitted payload
// is in its slot, or else stays in its source's register until it is taken.

module holding_proof (
    input wire       clk, rst, has_room,
    input wire [5:0] fired, taken, payloads
);
    localparam [5:0] RIDERS = 6'b111011;

    wire [5:0] admitted, waiting, held;
    wire [1:0] slots;
    wire       any_admitted, crowded;

    hwtrace_holding #(
        .SOURCES(6), .PAYLOAD_BITS({6{16'd1}}), .PAYLOADS_WIDTH(6), .SLOTS(2), .SLOT_BITS(1), .RIDERS(RIDERS)
    ) dut (.*);

    function [2:0] ones(input [5:0] bits);
        ones = bits[0] + bits[1] + bits[2] + bits[3] + bits[4] + bits[5];
    endfunction

    // The solver chooses the source that is followed.
    wire [2:0] source = $anyconst;
    wire       rides  = RIDERS[source] && !crowded;
    wire [2:0] slot   = ones(fired & RIDERS & ~(6'h3F << source));
    reg        was_reset = 1'b0, waits, payload;

    always @(posedge clk) begin
        was_reset <= was_reset || rst;
        if (taken[source]) waits <= 1'b0;
        if (admitted[source] && has_room && !rides) {waits, payload} <= {1'b1, payloads[source]};
        if (rst) waits <= 1'b0;
    end

    always @* assume(source < 6 && (was_reset || rst));

    always @* if (was_reset) begin
        assert(crowded == (ones(fired & RIDERS) > 2) && any_admitted == (admitted != 0));
        assert(admitted[source] == (fired[source] && (rides || !waits)));
        assert(waiting[source] == waits && (!waits || held[source] == payload));
        if (fired[source] && rides) assert(slots[slot] == payloads[source]);

        cover(waits && admitted[source] && slot == 1);
        cover(fired[source] && !admitted[source] && any_admitted);
    end
endmodule
