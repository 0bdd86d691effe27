//! The views of buses and of the profile, live and stored.

use std::fs;

use super::terminal::{CAPTURE, Terminal};
use crate::released::fixture;
use crate::scratch::Scratch;

const DESCRIPTION: &str = r#"
name = "link"
clock = "100MHz"
flush = "256 cycles"
link = { type = "axis", width = 32 }

[[stream]]
name = "main"

[[stream.bus]]
name = "io"
protocol = "apb"
regions = { timer = "0x0..0x100", uart = "0x100..0x200" }
period = "10us"
slower_than = "100ns"
timeout = "5us"
"#;

/// A read every ten cycles takes one of them from the timer, or three from the UART. A stray `psel`
/// comes in cycle 1,007, and the read of cycle 4,000 never ends.
const BENCH: &str = "
module bench;
    reg clk = 0, rst = 1;
    integer c = 0;
    wire hangs = c >= 4000, to_uart = c % 40 < 10 || hangs;
    wire [3:0] last = to_uart ? 3 : 1;
    wire [31:0] word;
    wire valid;
    recorder recorder(clk, rst, word, valid);
    link link(.clk(clk), .rst(rst), .m_axis_tdata(word), .m_axis_tvalid(valid), .m_axis_tready(1'b1),
        .io_presetn(!rst), .io_psel(c % 10 <= last || hangs || c == 1007),
        .io_penable(c > 4000 || c % 10 != 0 && c != 1007), .io_pready(c % 10 == last && !hangs),
        .io_paddr(to_uart ? 32'h104 : 32'h8), .io_pwrite(1'b0), .io_pprot(3'd0), .io_pstrb(4'd0),
        .io_pwdata(32'd0), .io_pslverr(1'b0));
    always #5 clk = !clk;
    initial #30 rst = 0;
    always @(posedge clk) if (!rst) begin
        c <= c + 1;
        if (c == 8900) $finish;
    end
endmodule
";

#[test]
fn a_bus_shows_its_load_its_regions_and_what_is_stuck() {
    let scratch = Scratch::new();
    scratch.simulate(DESCRIPTION, BENCH);
    let terminal = Terminal::run(scratch, CAPTURE);
    let shown = [
        "io_read 5.02M 20.0 MB",
        "timer 3.75M 10 ns 10 ns 10 ns",
        "uart 1.25M 30 ns 30 ns 30 ns",
        "io_read is stuck on response for 4",
        "address=0x104 region=uart",
        "io_violation: 1 valid_withdrawn",
        "bytes/s above p50 p99 max",
    ];
    terminal.shows(&["1-7 views"]);
    terminal.after("7", &shown);
    terminal.view();
    terminal.after("7", &shown);
}

#[test]
fn a_capture_with_an_elf_file_shows_the_profile_and_the_logs() {
    let [link, elf] = ["wire-2-system.bin", "system.elf"].map(|it| fs::read(fixture(it)).unwrap());
    let scratch = Scratch::new().with("link.bin", link).with("fw.elf", elf);
    let terminal = Terminal::run(scratch, &format!("{CAPTURE} --elf fw.elf"));
    terminal.shows(&["1-8 views"]);
    terminal.after("8", &["read_row main.c:18 pc 40%", "main main.c:39 pc 34%"]);
    terminal.after("5", &["row 7 has the checksum"]);
}
