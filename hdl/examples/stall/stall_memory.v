// A memory's power control. It sleeps after 32 idle cycles, and wakes for a write or a refresh.
//
// It has a fault, on purpose, which docs/tutorial.md finds.

`default_nettype none

module stall_memory (
    input  wire       clk,
    input  wire       rst,
    input  wire       valid,
    output wire       ready,
    output reg  [1:0] power,
    output wire       refresh
);
    localparam [1:0] AWAKE = 2'd0, ASLEEP = 2'd1, WAKING = 2'd2;

    reg [11:0] age;
    reg [5:0]  timer;
    reg        was_valid;

    wire drowsy = power == AWAKE && timer[5];
    wire wake   = valid && !was_valid;

    assign refresh = &age;
    assign ready   = power == AWAKE && !drowsy;

    always @(posedge clk) begin
        was_valid <= valid;
        age       <= rst ? 12'd0 : age + 12'd1;
        timer     <= rst || power == ASLEEP || (valid && ready) ? 6'd0 : timer + 6'd1;
        if (rst) power <= AWAKE;
        else if (drowsy) power <= ASLEEP;
        else if (power == ASLEEP && (wake || refresh)) power <= WAKING;
        else if (power == WAKING && timer[2]) power <= AWAKE;
    end
endmodule

`default_nettype wire
