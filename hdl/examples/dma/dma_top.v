// The DMA system with its emitter, `dma_trace`, which `hwtrace gen dma_trace.toml` writes.
`default_nettype none

module dma_top (
    input  wire        clk,         // 12 MHz
    input  wire        trace_rst,   // apart from the system's, whose reset then erases no evidence
    input  wire        system_rst,
    input  wire [31:0] seed,        // chooses the workload
    input  wire        overload,    // makes more events than the UART can carry
    output wire        uart_tx      // 3 Mbaud
);
    wire post_queued, post_refused, grant, bus_valid, bus_ready, done;
    wire [1:0] post_queue, grant_queue, done_status;
    wire [4:0] queued;
    wire [7:0] post_tag, grant_tag, done_tag;
    wire [8:0] post_words;
    wire [15:0] done_slack;
    wire [21:0] post_address, bus_address;

    dma_system system (
        .clk(clk), .rst(system_rst), .seed(seed), .overload(overload),
        .post_queued(post_queued), .post_refused(post_refused), .post_queue(post_queue),
        .post_tag(post_tag), .post_address(post_address), .post_words(post_words), .queued(queued),
        .grant(grant), .grant_queue(grant_queue), .grant_tag(grant_tag),
        .bus_valid(bus_valid), .bus_ready(bus_ready), .bus_address(bus_address),
        .done(done), .done_tag(done_tag), .done_status(done_status), .done_slack(done_slack)
    );

    dma_trace trace (
        .clk           (clk),
        .rst           (trace_rst),
        .submit_valid  (post_queued),
        .submit_queue  (post_queue),
        .submit_tag    (post_tag),
        .submit_address(post_address),
        .submit_words  (post_words),
        .reject_valid  (post_refused),
        .reject_queue  (post_queue),
        .reject_tag    (post_tag),
        .grant_valid   (grant),
        .grant_queue   (grant_queue),
        .grant_tag     (grant_tag),
        .waiting_add   (queued),
        .fault_valid   (done && done_status != 2'd0),
        .fault_page    (bus_address[21:10]),
        .fault_word    (bus_address[9:0]),
        .done_valid    (done),
        .done_tag      (done_tag),
        .done_status   (done_status),
        .done_slack    (done_slack),
        .bytes_add     (bus_valid && bus_ready ? 3'd4 : 3'd0),
        .stalls_add    (bus_valid && !bus_ready),
        .uart_tx       (uart_tx)
    );
endmodule

`default_nettype wire
