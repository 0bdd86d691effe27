// A register stage that cuts every combinational path, `ready` too, at full rate.

`default_nettype none

module hwtrace_skid #(
    // Bits in a beat.
    parameter WIDTH = 32
) (
    input  wire             clk,
    input  wire             rst,
    input  wire             in_valid,
    output reg              in_ready,
    input  wire [WIDTH-1:0] in_data,
    input  wire             in_last,
    output reg              out_valid,
    input  wire             out_ready,
    output reg  [WIDTH-1:0] out_data,
    output reg              out_last
);
    reg [WIDTH:0] spare;  // holds a beat while `in_ready` is low

    wire advance = !out_valid || out_ready;
    wire offered = in_valid || !in_ready;

    always @(posedge clk) begin
        if (in_ready) spare <= {in_last, in_data};
        if (advance) {out_last, out_data} <= in_ready ? {in_last, in_data} : spare;
        in_ready  <= rst || advance || !offered;
        out_valid <= !rst && (offered || !advance);
    end
endmodule

`default_nettype wire
