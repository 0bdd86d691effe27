// A JTAG chain with an emitter behind each kind of port, between devices that are not ours.
// The vendors' primitives are our models, with the delays that their users report.

// Any device. `strange` rises for good if it is given an instruction other than BYPASS, IDCODE and USER.
module model_tap #(parameter BITS = 4, ID = 0, USER = -1) (
    input tck, tms, tdi, user_tdo,
    output reg tdo, strange = 0,
    output is_user, captures, shifts
);
    // The standard's own numbers for the states, and where each goes with TMS low and high.
    localparam [63:0] LOW = 64'hCACC_BABA_62CE_3232, HIGH = 64'hF977_89DD_417F_0155;
    localparam [BITS-1:0] IDCODE = 1, BYPASS = -1;
    reg [3:0] state = 15;
    reg [BITS-1:0] ir, instruction = IDCODE;
    reg [31:0] dr;
    wire is_id = instruction == IDCODE && ID != 0;

    assign {is_user, captures, shifts} = {USER >= 0 && instruction == USER, state == 6, state == 2};

    always @(posedge tck) begin
        state <= tms ? HIGH[4*state +: 4] : LOW[4*state +: 4];
        if (state == 14) ir <= 1;
        if (state == 10) ir <= {tdi, ir[BITS-1:1]};
        if (captures) dr <= is_id ? ID : 0;
        if (shifts) dr <= is_id ? {tdi, dr[31:1]} : tdi;
    end

    always @(negedge tck) begin
        if (state == 15) instruction <= IDCODE;
        if (state == 13) {instruction, strange} <= {ir, strange || ir != BYPASS && ir != IDCODE && ir != USER};
        tdo <= state == 10 ? ir[0] : is_user ? user_tdo : dr[0];
    end
endmodule

module BSCANE2 #(parameter JTAG_CHAIN = 1) (output TCK, SEL, SHIFT, TDI, input TDO);
    model_tap #(6, 32'h0362D093, JTAG_CHAIN == 3 ? 6'h22 : 6'h02) tap (
        .tck(TCK), .tms(board.tms), .tdi(TDI), .tdo(board.link[1]), .strange(board.stranges[1]),
        .is_user(SEL), .shifts(SHIFT), .user_tdo(TDO));
    assign {TCK, TDI} = {board.tck, board.link[2]};
endmodule

module JTAGG (output JTCK, JCE1, JSHIFT, output reg JTDI, input JTDO1, JTDO2);
    wire is_user, captures;
    model_tap #(8, 32'h41113043, 8'h32) tap (
        .tck(JTCK), .tms(board.tms), .tdi(board.link[3]), .tdo(board.link[2]), .strange(board.stranges[2]),
        .is_user(is_user), .captures(captures), .shifts(JSHIFT), .user_tdo(JTDO1));
    assign {JTCK, JCE1} = {board.tck, is_user && (captures || JSHIFT)};
    always @(posedge JTCK) JTDI <= board.link[3];
endmodule

module GW_JTAG (
    input tck_pad_i, tms_pad_i, tdi_pad_i, tdo_er1_i, tdo_er2_i,
    output tdo_pad_o, tck_o, enable_er1_o, shift_dr_capture_dr_o, output reg tdi_o
);
    wire captures, shifts;
    model_tap #(8, 32'h1100481B, 8'h42) tap (
        .tck(tck_pad_i), .tms(tms_pad_i), .tdi(tdi_pad_i), .tdo(tdo_pad_o), .strange(board.stranges[3]),
        .is_user(enable_er1_o), .captures(captures), .shifts(shifts), .user_tdo(tdo_er1_i));
    assign {tck_o, shift_dr_capture_dr_o} = {tck_pad_i, captures || shifts};
    always @(posedge tck_pad_i) tdi_o <= tdi_pad_i;
endmodule

module cycloneive_jtag (input tck, tms, tdi, tdouser, output tdo, tckutap, tmsutap, tdiutap);
    wire own_tdo, is_user;
    reg  is_users = 0;
    wire shifts;
    model_tap #(10, 32'h020F30DD, 10'h00C) tap (
        .tck(tck), .tms(tms), .tdi(tdi), .tdo(own_tdo), .strange(board.stranges[7]), .is_user(is_user), .shifts(shifts));
    always @(negedge tck) is_users <= is_user && shifts;
    assign {tdo, tckutap, tmsutap, tdiutap} = {is_users ? tdouser : own_tdo, tck, tms, tdi};
endmodule

// From TDO on: ARM's debug port, Xilinx, ECP5, Gowin, our own TAP, an FPGA without an emitter, an unknown chip and Intel.
module board (input clk, rst, tck, tms, tdi, is_busy, output tdo, strange, valid, output [31:0] value);
    wire [7:0] link;
    wire [7:0] stranges;
    reg [31:0] noise = 1;

    assign {tdo, stranges[4], strange} = {link[0], 1'b0, |stranges};
    // One value in eight is all of the codes that must be escaped.
    assign {valid, value} = {!rst && (is_busy || noise[7:0] == 0), noise[10:8] == 0 && !is_busy ? 32'hB4B5B5B4 : noise};
    always @(posedge clk) noise <= noise * 1664525 + 1013904223 ^ noise >> 13;

    model_tap #(4, 32'h4BA00477) arm (.tck(tck), .tms(tms), .tdi(link[1]), .tdo(link[0]), .strange(stranges[0]));
    xilinx_trace xilinx (.clk(clk), .rst(rst), .word_valid(valid), .word_value(value));
    ecp5_trace ecp5 (.clk(clk), .rst(rst), .word_valid(valid), .word_value(value));
    gowin_trace gowin (.clk(clk), .rst(rst), .word_valid(valid), .word_value(value),
        .tck_pad_i(tck), .tms_pad_i(tms), .tdi_pad_i(link[4]), .tdo_pad_o(link[3]));
    pins_trace pins (.clk(clk), .rst(rst), .word_valid(valid), .word_value(value),
        .tck(tck), .tms(tms), .tdi(link[5]), .tdo(link[4]));
    model_tap #(6, 32'h13631093, 6'h22) empty (
        .tck(tck), .tms(tms), .tdi(link[6]), .tdo(link[5]), .user_tdo(1'b0), .strange(stranges[5]));
    model_tap #(5, 32'h12345679) unknown (.tck(tck), .tms(tms), .tdi(link[7]), .tdo(link[6]), .strange(stranges[6]));
    intel_trace intel (.clk(clk), .rst(rst), .word_valid(valid), .word_value(value),
        .altera_reserved_tck(tck), .altera_reserved_tms(tms), .altera_reserved_tdi(tdi), .altera_reserved_tdo(link[7]));
endmodule
