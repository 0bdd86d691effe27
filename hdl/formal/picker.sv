// hwtrace_picker: each source of a row comes out once, the lowest first, with the row's stamp and with
// the payload from its slot or its register. Only a register that was read is `taken`.

module picker_proof (
    input wire        clk, rst, in_valid, in_far, in_first, in_crowded, out_ready,
    input wire [4:0]  in_fired, held,
    input wire [26:0] in_stamp,
    input wire [1:0]  in_carried
);
    localparam [4:0] RIDERS = 5'b11101;

    wire        in_ready, out_valid, out_far, out_first, out_payload;
    wire [4:0]  taken;
    wire [3:0]  out_id;
    wire [26:0] out_stamp;

    hwtrace_picker #(
        .SOURCES(5), .PAYLOAD_BITS({5{16'd1}}), .PAYLOADS_WIDTH(5), .WIDEST_BITS(1),
        .SLOTS(2), .SLOT_BITS(1), .RIDERS(RIDERS)
    ) dut (.out_length(), .*);

    // The row that is being taken apart, and those of its sources that are `due`.
    reg        was_reset = 1'b0, far, first, crowded;
    reg [4:0]  fired, due, read;
    reg [26:0] stamp;
    reg [1:0]  carried;

    wire [4:0] next   = due & -due;
    wire       rides  = |(next & RIDERS) && !crowded;
    wire [4:0] ridden = crowded ? 5'd0 : fired & ~due & RIDERS;
    wire [2:0] slot   = ridden[0] + ridden[1] + ridden[2] + ridden[3] + ridden[4];

    always @(posedge clk) begin
        was_reset <= was_reset || rst;
        read      <= out_ready && !rides && !rst ? next : 5'd0;
        if (out_ready) due <= due & ~next;
        if (in_valid && in_ready)
            {fired, due, stamp, far, first, crowded, carried}
                <= {in_fired, in_fired, in_stamp, in_far, in_first, in_crowded, in_carried};
        if (rst) due <= 0;
    end

    always @* assume(in_fired != 0 && (was_reset || rst));

    always @* if (was_reset) begin
        assert(out_valid == (due != 0) && taken == read);
        assert(!in_ready || (out_ready ? due & ~next : due) == 0);
        if (out_valid) begin
            assert(next == 1 << out_id && out_stamp == stamp);
            assert({out_far, out_first} == (due == fired ? {far, first} : 2'd0));
            if (!rides || slot < 2) assert(out_payload == (rides ? carried[slot] : held[out_id]));
        end

        cover(out_valid && rides && slot == 1 && taken != 0);
    end

    // What induction needs to know.
    (* hierconn *) wire       \dut.more , \dut.crowded , \dut.rides ;
    (* hierconn *) wire [4:0] \dut.chosen , \dut.rest ;
    (* hierconn *) wire [1:0] \dut.carried ;

    always @* if (was_reset) begin
        assert(dut.more == (due != next));
        if (out_valid) assert({dut.chosen, dut.rest, dut.crowded, dut.rides} == {next, due & ~next, crowded, rides});
        if (out_valid) assert(dut.carried == carried >> slot && due == (fired & -next));
    end
endmodule
