// One of each construct that a probe must get through. Each counter has its own step.

`include "steps.svh"

package kinds;
    typedef enum logic [1:0] {IDLE, BUSY = 2'd2, DONE} state_t;
    typedef struct packed {logic [7:0] address; state_t state; logic valid;} request_t;
endpackage

interface bus_if;
    logic [7:0] data = 0;
    modport source (output data);
endinterface

module writer (input logic clk, bus_if.source bus);
    always_ff @(posedge clk) bus.data <= bus.data + 8'd3;
endmodule

module counter #(parameter BITS = 4, STEP = 1) (input logic clk, output logic [BITS-1:0] count = 0);
    always_ff @(posedge clk) count <= count + BITS'(STEP);
endmodule

module portless;
    wire [2:0] constant = 3'd5;
endmodule

module tree #(parameter DEPTH = 2) (input logic clk);
    wire [3:0] count;
    counter #(.STEP(DEPTH + 1)) own (.*);
    if (DEPTH > 0) begin : more
        tree #(DEPTH - 1) inner (.clk);
    end
endmodule

module top #(parameter LANES = 2, parameter [7:0] STEP = 1) (input logic clk, rst_n, output logic led);
    import kinds::*;

    (* mark_debug = "true" *) state_t state;
    (* keep = "false" *) request_t request;
    logic [1:0][3:0]  nibbles;
    logic [3:0]       words [2];
    logic [4:11]      rising;
    logic signed [5:0] level;
    logic [99:0]      wide;
    logic [7:0]       rom [32];
    wire  [7:0]       pair, looked_up = rom[level[4:0]];

    initial $readmemh("rom.hex", rom);

    always_ff @(posedge clk or negedge rst_n)
        if (!rst_n) {state, level, wide} <= {IDLE, 106'd0};
        else begin
            {level, wide} <= {level - 6'sd1, wide[98:0], !wide[99]};
            case (state)
                IDLE:    state <= BUSY;
                BUSY:    state <= DONE;
                default: state <= IDLE;
            endcase
        end

    for (genvar i = 0; i < LANES; i++) begin : lane
        for (genvar j = 0; j < 2; j++) counter #(i + 2, j + 1) inner (.clk, .count());
    end
    if (LANES == 1) counter one (.clk, .count());
    else counter #(8, `STEP_OF_HEADER + `STEP_OF_LIST + STEP) several (.clk, .count());

    counter  row [1:0] (.clk, .count(pair));
    bus_if   bus ();
    writer   writer (clk, bus);
    portless portless ();
    tree     tree (clk);
    old      old (clk, rst_n);

    assign request = {bus.data, state, level[0]};
    assign {nibbles, rising, words[0], words[1]} = {bus.data, looked_up, looked_up};
    assign led = level[5];
endmodule
