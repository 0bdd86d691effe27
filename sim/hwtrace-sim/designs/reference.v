// The DMA example, with windows for the simulator's record. They are named like the emitter's
// ports, but look into the system itself, so that a slip in dma_top's wiring fails a test too.
`default_nettype none

module reference (
    input  wire        clk,
    input  wire        rst,
    input  wire        halt,  // holds the system in reset while the emitter runs on
    input  wire [31:0] seed,
    input  wire        overload,
    output wire        uart_tx,

    output wire        submit_valid,
    output wire [ 1:0] submit_queue,
    output wire [ 7:0] submit_tag,
    output wire [21:0] submit_address,
    output wire [ 8:0] submit_words,
    output wire        reject_valid,
    output wire [ 1:0] reject_queue,
    output wire [ 7:0] reject_tag,
    output wire        grant_valid,
    output wire [ 1:0] grant_queue,
    output wire [ 7:0] grant_tag,
    output wire [ 4:0] waiting_add,
    output wire        fault_valid,
    output wire [11:0] fault_page,
    output wire [ 9:0] fault_word,
    output wire        done_valid,
    output wire [ 7:0] done_tag,
    output wire [ 1:0] done_status,
    output wire [15:0] done_slack,
    output wire [ 2:0] bytes_add,
    output wire        stalls_add
);
    dma_top top (
        .clk(clk), .trace_rst(rst), .system_rst(rst || halt),
        .seed(seed), .overload(overload), .uart_tx(uart_tx)
    );

    wire has_room = top.system.room[top.system.workload.queue];

    assign submit_valid   = top.system.workload.valid && has_room;
    assign submit_queue   = top.system.workload.queue;
    assign submit_tag     = top.system.workload.tag;
    assign submit_address = top.system.workload.address;
    assign submit_words   = top.system.workload.words;
    assign reject_valid   = top.system.workload.valid && !has_room;
    assign reject_queue   = top.system.workload.queue;
    assign reject_tag     = top.system.workload.tag;
    assign grant_valid    = top.system.arbiter.valid && top.system.arbiter.ready;
    assign grant_queue    = top.system.arbiter.choice;
    assign grant_tag      = top.system.mover.in_tag;
    assign waiting_add    = top.system.queued;
    assign fault_valid    = top.system.mover.done && top.system.mover.status != 2'd0;
    assign fault_page     = top.system.memory.page;
    assign fault_word     = top.system.mover.bus_address[9:0];
    assign done_valid     = top.system.mover.done;
    assign done_tag       = top.system.mover.tag;
    assign done_status    = top.system.mover.status;
    assign done_slack     = top.system.mover.deadline - top.system.now;
    assign bytes_add      = {top.system.memory.valid && top.system.memory.ready, 2'd0};
    assign stalls_add     = top.system.memory.valid && !top.system.memory.ready;
endmodule

`default_nettype wire
