//! Timing constraints for the paths between clocks, as XDC and as SDC, and for an FT245's pins.
//!
//! Each such path gets one period of the faster clock. A Gray code's bits then arrive in the order
//! of their changes, and data has settled before the pointer or pulse that announces it is seen.

use crate::description::{Description, Link, ports};
use crate::ft245;
use crate::seal::File;

/// An instance in the top module that has a second clock.
pub struct Crossing {
    /// What follows the top module's name in that of its module.
    pub module: String,
    pub instance: String,
    /// The top module's port for that clock.
    pub clock: String,
}

/// How the names of the registers begin that paths go from, and those that they go to.
type Paths = &'static [(&'static str, &'static [&'static str])];

const QUEUE: Paths = &[
    ("reset/request", &["reset/there/unsettled"]),
    ("reset/far_rst", &["reset/back/unsettled"]),
    ("written", &["there/unsettled"]),
    ("read", &["back/unsettled"]),
    ("beats", &["out_data"]),
];
const ROWS: Paths = &[
    ("written", &["there/unsettled"]),
    ("read", &["back/unsettled"]),
    ("beats", &["row_lost", "row_fired", "payloads"]),
];
const PULSE: Paths = &[
    ("request", &["there/unsettled"]),
    ("answer", &["back/unsettled"]),
];
const COMMAND: Paths = &[("toggle", &["there/unsettled"]), ("command", &["out_data"])];
const PERIOD: Paths = &[("crossing_reload", &["left"])];

/// The paths of `module`, each set with the instance that it lies in.
fn paths_in(module: &str) -> &'static [(&'static str, Paths)] {
    match module {
        "hwtrace_ft245_sync" | "hwtrace_ft245_sync_rx" => &[("crossing/", QUEUE)],
        "hwtrace_jtag" => &[("crossing/", QUEUE), ("", COMMAND)],
        "hwtrace_ethernet" => &[
            ("frames_in/", QUEUE),
            ("commands_out/", QUEUE),
            ("packets_in/", QUEUE),
        ],
        "hwtrace_row_crossing" => &[("", ROWS)],
        "hwtrace_pulse_crossing" => &[("", PULSE)],
        "hwtrace_permit" => &[("", &[("room", &["there/unsettled"])])],
        "hwtrace_period" => &[("", PERIOD), ("apart.crossing/", PULSE)],
        _ => unreachable!("the paths of {module} are not known"),
    }
}

/// `<name>.xdc` and `<name>.sdc`, or nothing for an emitter with one clock.
pub fn files(description: &Description, crossings: &[Crossing]) -> Vec<File> {
    if crossings.is_empty() {
        return Vec::new();
    }
    let name = &description.name;
    let (mut xdc, mut sdc) = (xdc_head(name), sdc_head(name));
    for crossing in crossings {
        let heading = format!("\n# Between `clk` and `{}`.\n", crossing.clock);
        xdc += &heading;
        sdc += &heading;
        let ns = shorter_period_ns(description, &crossing.clock);
        for (within, paths) in paths_in(&crossing.module) {
            let pattern = |register: &&str| format!("{}/{within}{register}*", crossing.instance);
            for (from, to) in *paths {
                let (from, to) = (
                    pattern(from),
                    Vec::from_iter(to.iter().map(pattern)).join(" "),
                );
                xdc += &format!(
                    "set_max_delay -datapath_only {ns} \
                     -from [get_cells -quiet {{{from}}}] -to [get_cells -quiet {{{to}}}]\n"
                );
                sdc += &format!("{name}_limit {ns} {{{from}}} {{{to}}}\n");
            }
        }
    }
    let file = |extension, text| File::sealed_tcl(format!("{name}.{extension}"), text);
    let pins = (description.link == Link::Ft245Sync).then(|| ft245_pins(description));
    let pins = pins.map(|text| File::sealed_tcl(format!("{name}_pins.sdc"), &text));
    [file("xdc", &xdc), file("sdc", &sdc)]
        .into_iter()
        .chain(pins)
        .collect()
}

fn ft245_pins(description: &Description) -> String {
    let (period, setup, delay) = (
        1e9 / ft245::CLOCK_HZ as f64,
        ft245::SYNC_SETUP_NS,
        ft245::SYNC_DELAY_NS,
    );
    let (outputs, inputs) = match description.control {
        true => (" ft_rd_n ft_oe_n", " ft_rxf_n ft_data*"),
        false => ("", ""),
    };
    format!(
        "# The data sheet's times for the FTDI chip's pins, if your top module names them as the emitter does.
# Vivado reads this as XDC. Add your board's delays.

create_clock -name ft_clk -period {period:.3} [get_ports ft_clk]
set ft_outputs [get_ports {{ft_data* ft_wr_n ft_siwu_n{outputs}}}]
set ft_inputs [get_ports {{ft_txe_n{inputs}}}]
set_output_delay -clock ft_clk -max {setup} $ft_outputs
set_output_delay -clock ft_clk -min 0 $ft_outputs
set_input_delay -clock ft_clk -max {delay} $ft_inputs
set_input_delay -clock ft_clk -min 0 $ft_inputs
"
    )
}

fn shorter_period_ns(description: &Description, clock_port: &str) -> String {
    let mut streams = description.streams.iter();
    let stream = streams.find(|stream| ports::of_own_clock(&stream.name)[0].name == clock_port);
    let far_hz = stream.and_then(|stream| stream.clock);
    let link_hz = match description.link {
        Link::Jtag { tck_hz, .. } => tck_hz,
        Link::Ethernet { phy, .. } => phy.clock_hz(),
        _ => ft245::CLOCK_HZ,
    };
    let far_hz = far_hz.map_or(link_hz, |clock| clock.hz);
    let picoseconds = 1_000_000_000_000 / far_hz.max(description.clock_hz);
    format!("{}.{:03}", picoseconds / 1000, picoseconds % 1000)
}

const WARNING: &str = "\
# Define the clocks yourself. Do not declare them asynchronous or cut the paths between them:
# that would override these limits, which are in nanoseconds.
";

fn xdc_head(name: &str) -> String {
    format!(
        "# The clock crossings of `{name}`, for Vivado: read_xdc -ref {name} {name}.xdc\n#\n{WARNING}"
    )
}

fn sdc_head(name: &str) -> String {
    format!(
        r#"# The clock crossings of `{name}`. Unless its instance is u_{name} in the top module,
# first set {name}_instance to its path, with / between the levels.
#
{WARNING}
if {{![info exists ::{name}_instance]}} {{set ::{name}_instance u_{name}}}

proc {name}_registers {{patterns}} {{
    set paths {{}}
    foreach pattern $patterns {{lappend paths $::{name}_instance/$pattern}}
    # Quartus has its own command and separator.
    if {{[info commands get_keepers] ne ""}} {{return [get_keepers -nowarn [string map {{/ |}} $paths]]}}
    return [get_cells -quiet $paths]
}}

proc {name}_limit {{ns from to}} {{
    set_max_delay $ns -from [{name}_registers $from] -to [{name}_registers $to]
    set_false_path -hold -from [{name}_registers $from] -to [{name}_registers $to]
}}
"#
    )
}
