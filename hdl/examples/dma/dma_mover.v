// Carries out one descriptor at a time, a word per bus beat. A parity error ends the transfer, and
// so does a bus that has not answered for 255 clocks.
`default_nettype none

module dma_mover (
    input  wire        clk,
    input  wire        rst,
    // The next descriptor.
    input  wire        in_valid,
    output wire        in_ready,
    input  wire [ 7:0] in_tag,
    input  wire [21:0] in_address,
    input  wire [ 8:0] in_words,
    input  wire [15:0] in_deadline,
    // The bus.
    output reg         bus_valid,
    input  wire        bus_ready,
    output reg  [21:0] bus_address,
    input  wire        bus_error,
    // High in a transfer's last clock.
    output wire        done,
    output wire [ 1:0] status,
    output reg  [ 7:0] tag,
    output reg  [15:0] deadline
);
    localparam [1:0] OK = 2'd0, PARITY = 2'd1, TIMEOUT = 2'd2;

    reg [8:0] remaining;
    reg [7:0] waited;

    assign in_ready = !bus_valid;
    assign status   = !bus_ready ? TIMEOUT : bus_error ? PARITY : OK;
    assign done     = bus_valid && (bus_ready ? bus_error || remaining == 9'd1 : &waited);

    always @(posedge clk) begin
        waited <= bus_valid && !bus_ready ? waited + 1'b1 : 8'd0;
        if (in_valid && in_ready) begin
            bus_valid   <= 1'b1;
            bus_address <= in_address;
            remaining   <= in_words;
            tag         <= in_tag;
            deadline    <= in_deadline;
        end else if (bus_valid && bus_ready) begin
            bus_address <= bus_address + 1'b1;
            remaining   <= remaining - 1'b1;
        end
        if (rst || done) bus_valid <= 1'b0;
    end
endmodule

`default_nettype wire
