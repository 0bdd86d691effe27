// Verilog-95 as an old editor saves it: in Latin-1 (©), with CRLF.
module old (clk, rst_n  // a comment before the bracket
`ifdef NEVER
    , spare
`endif
);
    input clk, rst_n;
    parameter WAIT = 2'b01, RUN = 2'b10;
    reg [1:0] phase;

    always @(posedge clk)
        if (!rst_n) phase <= WAIT;
        else case (phase)
            WAIT:    phase <= RUN;
            default: phase <= WAIT;
        endcase
endmodule
