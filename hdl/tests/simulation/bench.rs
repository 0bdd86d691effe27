//! Runs a design in Icarus, which shows the unknown values that Verilator hides.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::design::{Design, Link};
use crate::stimulus::Stimulus;

/// A stretch of a run.
#[derive(Clone, Copy)]
pub enum Phase {
    /// This many cycles, with the chances per mille that an event fires and that the link is ready.
    Run(u32, u32, u32),
    /// This many cycles with the link ready, and so many events a cycle, evenly spaced.
    Paced(u32, f64),
    /// A stalled and silent time, which the bench jumps over; a multiple of 16 cycles.
    Skip(u64),
    Reset,
    /// Starts or stops the FTDI chip's clock.
    FtClock(bool),
    TriggerIn(bool),
    /// The host begins to send this byte, once those before it have gone.
    Send(u8),
    /// Takes turns with standard input, as `bench.v` says, with this chance that an event fires.
    Converse(u32),
}

/// An event that the design offered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    pub cycle: u64,
    pub name: String,
    pub values: Vec<i128>,
}

impl Offer {
    /// The place in its stream of the source that made it.
    pub fn source(&self) -> usize {
        self.name.split('_').nth(1).unwrap().parse().unwrap()
    }
}

/// An event's coming out of its stream's own clock.
pub struct Crossing {
    pub stream: usize,
    pub stamp: u64,
    /// The edge of `clk` that ends that cycle, in picoseconds.
    pub time: u64,
}

/// The simulator's record since the last reset.
pub struct Record {
    pub dir: TempDir,
    /// On a stream's own clock, an offer's `cycle` is the time of its edge, in picoseconds.
    pub offers: Vec<Offer>,
    pub crossings: Vec<Crossing>,
    /// The cycles in which `trigger_out` was high.
    pub triggered: Vec<u64>,
    /// Each stream, with each cycle in which it said that a loss was over.
    pub resumed: Vec<(usize, u64)>,
    pub bytes: Vec<u8>,
    /// How many bytes had been sent at each `tlast`.
    pub ends: Vec<usize>,
    /// The same at each pulse of SIWU#.
    pub siwu_pulses: Vec<usize>,
}

impl Record {
    pub fn metadata(&self) -> String {
        fs::read_to_string(self.dir.path().join("metadata")).unwrap()
    }
}

pub fn simulate(design: &Design, parameters: &[(&str, u64)], phases: &[Phase]) -> Record {
    record(compile(design, parameters, phases))
}

/// Runs the simulation that was compiled in `dir`.
pub fn record(dir: TempDir) -> Record {
    let log = run(Command::new("vvp").args(["-n", "bench"]), dir.path());
    read_log(&log, dir)
}

/// A folder in which `vvp -n bench` runs the simulation.
pub fn compile(design: &Design, parameters: &[(&str, u64)], phases: &[Phase]) -> TempDir {
    compile_after(lint, design, parameters, phases)
}

/// `prepare` gets the folder of generated files first.
pub fn compile_after(
    prepare: fn(&Path),
    design: &Design,
    parameters: &[(&str, u64)],
    phases: &[Phase],
) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    design.generate().write_to(dir.path()).unwrap();
    prepare(dir.path());
    let write = |name, text: &str| fs::write(dir.path().join(name), text).unwrap();
    write("bench.v", include_str!("bench.v"));
    write("ft245.vh", include_str!("ft245.vh"));
    write("host.vh", include_str!("host.vh"));
    write("sources.vh", &sources(design));
    write("phases.vh", &phases.iter().map(call).collect::<String>());

    let link = match design.link {
        Link::Uart { bit_cycles } => ("BIT_CYCLES", bit_cycles),
        Link::Axis { width } => ("WIDTH", width.into()),
        Link::Ft245Sync { .. } => ("FT245_SYNC", 1),
        Link::Ft245Async { .. } => ("FT245_ASYNC", 1),
    };
    let clock = ("HALF_CYCLE", 500_000_000_000 / design.link.clock_hz());
    let control = ("CONTROL", design.control.into());
    let overrides = parameters.iter().chain([&link, &clock, &control]);
    let overrides = overrides.map(|(name, value)| format!("-Pbench.{name}=64'd{value}"));
    let mut compile = Command::new("iverilog");
    compile.args(["-g2005", "-y.", "-obench", "bench.v"]);
    run(compile.args(overrides), dir.path());
    dir
}

/// Verilator's strictest lint, on all the Verilog in `dir`. It also objects to a file too many.
pub fn lint(dir: &Path) {
    let paths = fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files = paths.filter(|path| path.extension().is_some_and(|e| e == "v"));
    let mut verilator = Command::new("verilator");
    run(verilator.args(["--lint-only", "-Wall"]).args(files), dir);
}

/// The standard output of a command that must succeed without a warning.
pub fn run(command: &mut Command, dir: &Path) -> String {
    let output = command.current_dir(dir).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let warnings = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && warnings.is_empty(), "{warnings}");
    String::from_utf8(output.stdout).unwrap()
}

fn call(phase: &Phase) -> String {
    match phase {
        Phase::Run(cycles, load, readiness) => format!("phase({cycles}, {load}, {readiness});\n"),
        Phase::Paced(cycles, rate) => format!("paced({cycles}, {rate:.9});\n"),
        Phase::Skip(cycles) => format!("skip(64'd{cycles});\n"),
        Phase::Reset => "reset;\n".into(),
        Phase::FtClock(runs) => format!("ft_clk_runs = {};\n", u8::from(*runs)),
        Phase::TriggerIn(high) => format!("trigger_in = {};\n", u8::from(*high)),
        Phase::Converse(load) => format!("converse({load});\n"),
        Phase::Send(byte) => format!("send({byte});\n"),
    }
}

/// The emitter's instance, its inputs, and the task that drives and prints them for one cycle.
fn sources(design: &Design) -> String {
    let stimulus = Stimulus::of(design);
    let obeyed = match design.control {
        true => "always @(posedge dut.control.fired) $display(\"obeyed %0d\", dut.control.code);\n",
        false => "",
    };
    let resumed = (0..design.streams.len()).filter(|_| design.at_once.is_some()).map(|id| {
format!("always @(posedge clk) if (!rst && dut.s{id}_resumed) $display(\"resumed {id} %0d\", cycle - 1);\n")
});
    stimulus.text()
        + obeyed
        + &String::from_iter(resumed)
        + &instance(design, stimulus.ports.iter().map(String::as_str))
}

fn instance<'a>(design: &Design, inputs: impl Iterator<Item = &'a str>) -> String {
    const AXIS: &str = "m_axis_tdata m_axis_tvalid m_axis_tready m_axis_tlast m_axis_tkeep";
    const FT245: &str = "ft_data ft_txe_n ft_wr_n ft_rd_n ft_siwu_n ft_clk ft_oe_n";
    let link_ports = match design.link {
        Link::Uart { .. } => "uart_tx".split(' ').take(1),
        Link::Axis { width } => AXIS.split(' ').take(if width >= 64 { 5 } else { 4 }),
        Link::Ft245Sync { .. } => FT245.split(' ').take(7),
        Link::Ft245Async { .. } => FT245.split(' ').take(5),
    };
    let control_ports: &[_] = match design.link {
        _ if !design.control => &[],
        Link::Uart { .. } => &["uart_rx"],
        Link::Axis { .. } => &["s_axis_tdata", "s_axis_tvalid", "s_axis_tready"],
        Link::Ft245Sync { .. } | Link::Ft245Async { .. } => &["ft_rxf_n"],
    };
    let trigger = design.trigger.iter();
    let trigger_ports = trigger.flat_map(|_| ["trigger_in", "trigger_out"]);
    let link_ports = link_ports.chain(control_ports.iter().copied());
    let by_name = |name: &str| format!(".{name}({name})");
    let ports: Vec<_> = inputs
        .chain(trigger_ports)
        .chain(link_ports)
        .map(by_name)
        .collect();
    let parameters = ["CYCLE", "SEQUENCE", "DISCARDED", "TOTAL"];
    let parameters = parameters.map(|count| by_name(&format!("{count}_AT_RESET")));
    let (parameters, ports) = (parameters.join(", "), ports.join(", "));
    format!("emitter #({parameters}) dut (.clk(clk), .rst(rst), {ports});\n")
}

pub fn read_log(log: &str, dir: TempDir) -> Record {
    let (mut offers, mut bytes, mut ends) = (Vec::new(), Vec::new(), Vec::new());
    let (mut siwu_pulses, mut crossings, mut triggered) = (Vec::new(), Vec::new(), Vec::new());
    let mut resumed = Vec::new();
    assert_eq!(log.lines().find(|line| line.starts_with("fault")), None);
    for line in log.rsplit_once("reset\n").unwrap().1.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["byte", digits] => bytes.push(u8::from_str_radix(digits, 16).expect(line)),
            ["siwu"] => siwu_pulses.push(bytes.len()),
            ["obeyed", _] => {}
            ["resumed", stream, cycle] => {
                resumed.push((stream.parse().unwrap(), cycle.parse().unwrap()))
            }
            ["last"] => ends.push(bytes.len()),
            ["trigger_out", cycle] => triggered.push(cycle.parse().unwrap()),
            ["crossed", stream, stamp, time, fired] => {
                assert!(!fired.contains('x'), "{line}");
                crossings.extend(fired.matches('1').map(|_| Crossing {
                    stream: stream.parse().unwrap(),
                    stamp: stamp.parse().unwrap(),
                    time: time.parse().unwrap(),
                }));
            }
            ["offer", name, cycle, ref values @ ..] => offers.push(Offer {
                cycle: cycle.parse().unwrap(),
                name: name.into(),
                values: values.iter().map(|v| v.parse().expect(line)).collect(),
            }),
            _ => panic!("{line}"),
        }
    }
    Record {
        dir,
        offers,
        crossings,
        triggered,
        resumed,
        bytes,
        ends,
        siwu_pulses,
    }
}
