//! The view of waves, live and stored.

use super::terminal::{CAPTURE, Terminal};
use crate::scratch::Scratch;

const DESCRIPTION: &str = r#"
name = "link"
clock = "100MHz"
flush = "256 cycles"
link = { type = "axis", width = 32 }
trigger = { when = "cpu.phase == trap", after = "50 cycles" }

[[stream]]
name = "main"

[[stream.wave]]
name = "cpu"
fields = [
  { name = "busy", type = "u1" },
  { name = "phase", type = "u2", labels = ["idle", "fetch", "trap"] },
]
"#;

/// `busy` is high in cycle 4,997 alone. The phase is `fetch` from 4,990 on, and `trap` from 5,000 to 5,009.
const BENCH: &str = "
module bench;
    reg clk = 0, rst = 1;
    integer c = 0;
    wire [31:0] word;
    wire valid;
    recorder recorder(clk, rst, word, valid);
    link link(.clk(clk), .rst(rst), .m_axis_tdata(word), .m_axis_tvalid(valid), .m_axis_tready(1'b1),
        .trigger_in(1'b0), .cpu_busy(c == 4997), .cpu_phase(c < 4990 || c > 5009 ? 2'd0 : c < 5000 ? 2'd1 : 2'd2));
    always #5 clk = !clk;
    initial #30 rst = 0;
    always @(posedge clk) if (!rst) begin
        c <= c + 1;
        if (c == 8900) $finish;
    end
endmodule
";

#[test]
fn the_trigger_leads_to_a_pulse_of_one_cycle() {
    let scratch = Scratch::new();
    scratch.simulate(DESCRIPTION, BENCH);
    let terminal = Terminal::run(scratch, CAPTURE);
    terminal.shows(&["1-7 views"]);
    let look = || {
        terminal.after("7", &["Waves 1 of 2", "cpu.phase"]);
        terminal.after("f", &["cpu.busy 0 ▁", "╱", "╲▁", "╳fetch═", "╳trap═"]);
        terminal.after("N", &["cpu.busy 0 ▁", "cpu.phase fetch"]);
        terminal.after("N", &["cpu.busy 1 ▁", "cpu.phase fetch"]);
        terminal.after("j N", &["cpu.busy 0 ▁", "cpu.phase fetch"]);
        terminal.after("h", &["cpu.phase idle"]);
        terminal.after("- - - - -", &["▁▒▁"]);
    };
    look();
    terminal.view();
    look();
}
