//! Two emitters in one design.

use std::fs;
use std::process::Command;

use hwtrace_hdl::{Description, generate};
use hwtrace_tests::babeltrace;

use crate::bench::{lint, run};

/// Each emitter's name, and its one source. The ports have names that C++ and the library use.
const EMITTERS: [(&str, &str); 2] = [
    ("a", "state = { name = 'queue', type = 'i4[3]' }"),
    (
        "a_uart",
        "gauge = { name = 'i', type = 'u8', base = 'hex', period = '150us' }",
    ),
];

const BENCH: &str = r#"
module bench;
    reg clk = 0, rst = 1;
    wire [7:0] data [0:1];
    wire [1:0] valid;
    a      first (.clk(clk), .rst(rst), .queue(12'h3F1),
                  .m_axis_tready(1'b1), .m_axis_tvalid(valid[0]), .m_axis_tdata(data[0]));
    a_uart second (.clk(clk), .rst(rst), .i(8'hAB),
                   .m_axis_tready(1'b1), .m_axis_tvalid(valid[1]), .m_axis_tdata(data[1]));
    integer one, two;
    initial begin
        one = $fopen("traces/a/stream", "wb");
        two = $fopen("traces/a_uart/stream", "wb");
        repeat (290) begin
            #1 clk = 1;
            #1 {clk, rst} = 0;
            if (valid[0]) $fwrite(one, "%c", data[0]);
            if (valid[1]) $fwrite(two, "%c", data[1]);
        end
    end
endmodule
"#;

#[test]
fn all_the_files_of_two_emitters_compile_together_and_give_two_traces() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    let mut compile = Command::new("iverilog");
    for (name, source) in EMITTERS {
        let text = format!(
            "name = '{name}'\nclock = '1MHz'\nflush = '48us'\nannounce = false\n\
             link = {{ type = 'axis' }}\n[[stream]]\nname = 's'\n{source}"
        );
        let generated = generate(&Description::parse(&text).unwrap());
        let (own, trace) = (dir.join(name), dir.join("traces").join(name));
        generated.write_to(&own).unwrap();
        lint(&own);
        fs::create_dir_all(&trace).unwrap();
        fs::rename(own.join("metadata"), trace.join("metadata")).unwrap();
        compile.args(fs::read_dir(own).unwrap().map(|file| file.unwrap().path()));
    }
    fs::write(dir.join("bench.v"), BENCH).unwrap();
    run(compile.args(["-obench", "bench.v"]), dir);
    run(Command::new("vvp").arg("bench"), dir);

    let [state, gauge] =
        EMITTERS.map(|(name, _)| babeltrace::read(dir.join("traces").join(name)).events);
    assert_eq!(state[0].field("value"), "[ [0] = 1, [1] = -1, [2] = 3 ]");
    assert_eq!((gauge[0].cycle, gauge[0].field("max")), (150, "0xAB"));
}
