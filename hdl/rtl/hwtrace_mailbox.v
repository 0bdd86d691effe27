// Puts firmware's stores together into events, and shows each two cycles after its last store.
//
// A store's address is {context, word, 2'd0}. The word says which event it is of, and where in that it
// goes. An event of several words is gathered in a slot, which its context and its kind select. If two
// events ever claim one slot, their words cannot be told apart: both are `lost`, and neither is torn.

`default_nettype none

module hwtrace_mailbox #(
    parameter EVENTS = 2,
    // The widths of an address's parts.
    parameter WORD_BITS = 2,
    parameter CONTEXT_BITS = 6,
    // For each word, the first lowest: {is in use, is the event's last, its position, the event}.
    parameter [(14 << WORD_BITS)-1:0] WORDS = 56'h310180c3000,
    // The most words that come before an event's last; 1 to 15.
    parameter EARLIER = 1,
    parameter SLOTS = 4
) (
    input  wire                                clk,
    input  wire                                rst,
    input  wire                                forget,  // no event is half written; event 0 says so too
    input  wire                                strobe,
    input  wire [CONTEXT_BITS+WORD_BITS+1:0]   address,
    input  wire [31:0]                         data,

    output wire [EVENTS-1:0]                   complete,
    output reg  [31:0]                         last_word,
    output wire [32*EARLIER-1:0]               earlier_words,  // zeros follow those that came
    output reg  [3:0]                          position,       // how many did
    output reg                                 lost = 1'b0
);
    localparam KEY_BITS = CONTEXT_BITS + 8;

    reg                              was_strobe = 1'b0, is_store = 1'b0, is_last = 1'b0;
    reg [CONTEXT_BITS+WORD_BITS-1:0] word_address = 0;
    reg [31:0]                       word;
    reg [KEY_BITS-1:0]               key = 0;  // {context, event}

    wire [13:0] meaning        = WORDS[14*word_address[WORD_BITS-1:0] +: 14];
    wire        unused_address = |address[1:0];

    always @(posedge clk) begin
        {was_strobe, word_address, word} <= {strobe, address[CONTEXT_BITS+WORD_BITS+1:2], data};
        {is_store, is_last, position}    <= {was_strobe && meaning[13], meaning[12:8]};
        {key, last_word}                 <= {word_address[WORD_BITS +: CONTEXT_BITS], meaning[7:0], word};
    end

    wire is_lone = is_last && position == 0;
    wire opens   = is_store && !is_last && position == 0;
    wire closes  = is_store && is_last && position != 0;

    wire [SLOTS-1:0]            is_open, is_its, is_sound;
    wire [SLOTS*32*EARLIER-1:0] all_words;

    // A writer that finds no slot is refused. Until it is done, its words could fall into another's.
    reg [3:0]          refused = 4'd0;
    reg [KEY_BITS-1:0] refused_key = 0;
    reg                has_other_keys = 1'b0;

    wire refuses    = opens && is_its == 0 && &is_open;
    wire may_be_hit = refused != 0 && (has_other_keys || key == refused_key);

    always @(posedge clk) begin
        if (refused == 0) refused_key <= key;
        has_other_keys <= refused != 0 && (has_other_keys || (refuses && key != refused_key));
        if (forget || complete[0]) refused <= 4'd0;
        else if (refuses && !(&refused)) refused <= refused + 4'd1;
        else if (closes && is_its == 0 && may_be_hit) refused <= refused - 4'd1;
    end

    genvar s, w;
    generate
        for (s = 0; s < SLOTS; s = s + 1) begin : slot
            reg [KEY_BITS-1:0] its_key = 0;
            reg [2:0]          writers = 3'd0;
            reg [3:0]          expected = 4'd0;
            reg                is_spoiled = 1'b0;

            wire is_first_free = !is_open[s] && &(is_open | {SLOTS{1'b1}} << s);

            assign is_open[s]  = writers != 0;
            assign is_its[s]   = is_open[s] && its_key == key;
            assign is_sound[s] = is_its[s] && !is_spoiled && expected == position;

            always @(posedge clk) begin
                if (!is_open[s]) {its_key, expected, is_spoiled} <= {key, 4'd1, may_be_hit};
                else if (is_store && !is_lone && is_its[s]) {expected, is_spoiled} <= {position + 4'd1, !is_sound[s]};

                if (forget || complete[0]) writers <= 3'd0;
                else if (opens && (is_its[s] ? !(&writers) : is_first_free && is_its == 0)) writers <= writers + 3'd1;
                else if (closes && is_its[s]) writers <= writers - 3'd1;
            end

            for (w = 0; w < EARLIER; w = w + 1) begin : earlier
                reg [31:0] kept;

                always @(posedge clk)
                    if (!is_open[s]) kept <= w == 0 ? last_word : 32'd0;
                    else if (w != 0 && is_store && is_its[s] && position == w) kept <= last_word;

                assign all_words[32*(EARLIER*s + w) +: 32] = kept;
            end
        end
    endgenerate

    reg [32*EARLIER-1:0] its_words;
    integer i;
    always @* begin
        its_words = 0;
        for (i = 0; i < SLOTS; i = i + 1)
            its_words = its_words | all_words[32*EARLIER*i +: 32*EARLIER] & {32*EARLIER{is_its[i] && position != 0}};
    end

    localparam [EVENTS-1:0] FIRST = 1;

    assign earlier_words = its_words;
    assign complete      = is_store && (is_lone || (is_last && |is_sound)) ? FIRST << key[7:0] : 0;

    always @(posedge clk) lost <= !rst && closes && is_sound == 0;
endmodule

`default_nettype wire
