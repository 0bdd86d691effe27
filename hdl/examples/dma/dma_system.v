// The design under trace: a workload fills four queues, an arbiter picks among them, and a mover
// carries out each descriptor on a memory bus. It knows nothing of hwtrace; its outputs are the
// signals worth watching.
`default_nettype none

module dma_system (
    input  wire        clk,
    input  wire        rst,
    input  wire [31:0] seed,
    input  wire        overload,
    // A descriptor was posted, and either queued or refused.
    output wire        post_queued,
    output wire        post_refused,
    output wire [ 1:0] post_queue,
    output wire [ 7:0] post_tag,
    output wire [21:0] post_address,
    output wire [ 8:0] post_words,
    output wire [ 4:0] queued,        // descriptors in all the queues
    // The mover took a descriptor.
    output wire        grant,
    output wire [ 1:0] grant_queue,
    output wire [ 7:0] grant_tag,
    // The bus.
    output wire        bus_valid,
    output wire        bus_ready,
    output wire [21:0] bus_address,
    // A transfer ended.
    output wire        done,
    output wire [ 7:0] done_tag,
    output wire [ 1:0] done_status,
    output wire [15:0] done_slack     // clocks to spare before its deadline; negative when late
);
    localparam [15:0] DEADLINE = 16'd1000;  // clocks from posting
    localparam WIDTH = 8 + 22 + 9 + 16;

    reg [15:0] now;
    always @(posedge clk) now <= rst ? 16'd0 : now + 1'b1;

    wire post;
    dma_workload workload (
        .clk(clk), .rst(rst), .seed(seed), .overload(overload),
        .valid(post), .queue(post_queue), .tag(post_tag), .address(post_address), .words(post_words)
    );

    wire [3:0] room, requests;
    wire [WIDTH-1:0] heads[0:3];
    wire [4:0] levels[0:3];
    genvar i;
    generate
        for (i = 0; i < 4; i = i + 1) begin : queues
            wire [2:0] level;
            dma_queue #(.WIDTH(WIDTH)) queue (
                .clk(clk), .rst(rst),
                .in_valid(post && post_queue == i), .in_ready(room[i]),
                .in_data({post_tag, post_address, post_words, now + DEADLINE}),
                .out_valid(requests[i]), .out_ready(grant && grant_queue == i), .out_data(heads[i]),
                .level(level)
            );
            assign levels[i] = {2'd0, level};
        end
    endgenerate

    assign post_queued  = post && room[post_queue];
    assign post_refused = post && !room[post_queue];
    assign queued       = levels[0] + levels[1] + levels[2] + levels[3];

    wire next_valid, next_ready;
    dma_arbiter arbiter (
        .clk(clk), .rst(rst), .requests(requests),
        .valid(next_valid), .ready(next_ready), .choice(grant_queue)
    );

    wire [21:0] next_address;
    wire [ 8:0] next_words;
    wire [15:0] next_deadline;
    assign {grant_tag, next_address, next_words, next_deadline} = heads[grant_queue];
    assign grant = next_valid && next_ready;

    wire bus_error;
    wire [15:0] deadline;
    dma_mover mover (
        .clk(clk), .rst(rst),
        .in_valid(next_valid), .in_ready(next_ready), .in_tag(grant_tag),
        .in_address(next_address), .in_words(next_words), .in_deadline(next_deadline),
        .bus_valid(bus_valid), .bus_ready(bus_ready), .bus_address(bus_address), .bus_error(bus_error),
        .done(done), .status(done_status), .tag(done_tag), .deadline(deadline)
    );
    assign done_slack = deadline - now;

    dma_memory memory (
        .clk(clk), .rst(rst), .seed(seed),
        .valid(bus_valid), .ready(bus_ready), .page(bus_address[21:10]), .error(bus_error)
    );
endmodule

`default_nettype wire
