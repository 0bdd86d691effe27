// For proofs with two clocks: a map that makes each clock an enable. In every step of the
// proof, any of the clocks may then tick, so it holds for all rates, phases and pauses.

(* techmap_celltype = "$dff" *)
module ticking_register #(
    parameter WIDTH = 1, CLK_POLARITY = 1,
    parameter [WIDTH-1:0] _TECHMAP_WIREINIT_Q_ = 0
) (
    input  wire             CLK,
    input  wire [WIDTH-1:0] D,
    output wire [WIDTH-1:0] Q
);
    (* init = _TECHMAP_WIREINIT_Q_ *) wire [WIDTH-1:0] state;

    \$ff #(.WIDTH(WIDTH)) register (.D(CLK ? D : state), .Q(state));
    assign Q = state;
endmodule
