//! A description of what is worth watching in a design: its buses, its state machines, and the
//! signals that are marked for debugging.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::description::{Description, identifier};
use crate::design::{Design, Project, Signal, SignalId, Spellings, plain_name};
use crate::read::Error;

/// So much is switched on. The rest is written as comments.
const MOST_BUSES: usize = 2;
const MOST_WAVE_BITS: u32 = 128;
const MOST_WAVE_SIGNALS: usize = 16;
/// The fastest first.
const BAUDS: [u32; 7] = [
    3_000_000, 2_000_000, 1_000_000, 921_600, 460_800, 115_200, 9_600,
];
/// Each protocol with the signals that show it, of which the first marks a bus. The first that fits counts.
const PROTOCOLS: [(&str, &[&str]); 6] = [
    ("axi4", &["arvalid", "awvalid", "rlast", "wlast"]),
    ("axi4-lite", &["arvalid", "awvalid"]),
    ("axi-stream", &["tvalid", "tdata"]),
    ("wishbone-pipelined", &["cyc", "stb", "ack", "stall"]),
    ("wishbone", &["cyc", "stb", "ack"]),
    ("apb", &["psel", "penable"]),
];

/// The text of a description that builds as it is. `clock` is the frequency of the design's main clock.
pub fn survey(project: &Project, design: Design, clock: &str) -> Result<String, Error> {
    let design = Arc::new(design);
    let parse = |text: &str| Description::parse_with(text, &|_| Ok(design.clone()));
    let main = main_clock(&design);
    let head = |baud| head(project, &design, main, clock, baud);
    let trial = "[[stream]]\nname = 'trial'\nevent = { name = 'trial', connect = '0' }\n";
    let baud = BAUDS
        .into_iter()
        .find(|&baud| parse(&(head(baud) + trial)).is_ok());
    let mut text = head(baud.unwrap_or(BAUDS[0]));
    parse(&(text.clone() + trial))?;

    let (mut buses, mut names) = (0, HashSet::new());
    for (prefix, protocol) in buses_of(&design) {
        let name = bus_name(&prefix, &mut names);
        let table = format!(
            "[[stream]]\nname = \"{name}\"\nbuffer = \"1KiB\"\n\n[[stream.bus]]\nname = \"{name}\"\nprotocol = \"{protocol}\"\n\
             connect = {}\nperiod = \"100ms\"\nslower_than = \"100cycles\"\n",
            quoted(&prefix)
        );
        text += &match parse(&(text.clone() + &table)) {
            Err(error) => format!(
                "\n{}",
                comment(&format!(
                    "This does not build yet: {}\n{table}",
                    error.cause()
                ))
            ),
            Ok(_) if buses == MOST_BUSES => format!("\n{}", comment(&table)),
            Ok(_) => {
                buses += 1;
                format!(
                    "\n# Every transaction is counted and timed, and the slow ones are sent in full.\n{table}"
                )
            }
        };
    }
    text += &wave(&design, main, buses == 0);
    parse(&text).map(|_| text)
}

fn head(
    project: &Project,
    design: &Design,
    main: Option<SignalId>,
    clock: &str,
    baud: u32,
) -> String {
    let list = |key: &str, items: &[String]| match items {
        [] => String::new(),
        [only] => format!("{key} = [{}]\n", quoted(only)),
        _ => format!(
            "{key} = [\n{}]\n",
            items
                .iter()
                .map(|it| format!("  {},\n", quoted(it)))
                .collect::<String>()
        ),
    };
    let values =
        Vec::from_iter(
            project
                .parameters
                .iter()
                .map(|(name, value)| match value.parse::<f64>() {
                    Ok(_) => format!("{} = {value}", quoted(name)),
                    Err(_) => format!("{} = {}", quoted(name), quoted(value.trim_matches('"'))),
                }),
        );
    let parameters =
        (!values.is_empty()).then(|| format!("parameters = {{ {} }}\n", values.join(", ")));
    let reset = reset_of(design, main).map(|it| {
        format!(
            "reset = {}  # each begins a new run of the trace; without this, only power-up does\n",
            quoted(&it)
        )
    });
    let top = identifier(design.top());
    format!(
        "# What to watch in `{top}`. `hwtrace signals` lists all that it has.\n\n\
         name = \"{top:.50}_trace\"\nclock = {}  # the frequency of the design's `clock`; the baud rate and all times depend on it\n\n\
         [design]\ntop = {}\n{}{}{}{}clock = {}\n{}\n[link]\ntype = \"uart\"\nbaud = {baud}\n",
        quoted(clock),
        quoted(&project.top),
        list("files", &project.files),
        list("include", &project.includes),
        list("defines", &project.defines),
        parameters.unwrap_or_default(),
        quoted(main.map_or("clk", |id| &design.signals[id].path)),
        reset.unwrap_or_default(),
    )
}

/// That of the most registers.
fn main_clock(design: &Design) -> Option<SignalId> {
    let mut counts = BTreeMap::<&str, u32>::new();
    for signal in design.signals.iter().filter(|it| it.is_register) {
        signal
            .clocks
            .iter()
            .for_each(|clock| *counts.entry(clock).or_default() += signal.bits);
    }
    let (clock, _) = counts.into_iter().max_by_key(|(_, count)| *count)?;
    // Its name nearest to the top.
    let names = (0..design.signals.len()).filter(|&id| design.signals[id].origin == clock);
    names.min_by_key(|&id| depth(&design.signals[id].path))
}

fn depth(path: &str) -> usize {
    path.matches('.').count()
}

/// The top's own, as an expression that is high during it.
fn reset_of(design: &Design, clock: Option<SignalId>) -> Option<String> {
    let polarity = |signal: &Signal| {
        let (name, _) = plain_name(&signal.path);
        let (before, after) = name.split_once("reset").or(name.split_once("rst"))?;
        let is_low = ["n", "_n", "_ni", "_b", "_l"].contains(&after) || before == "n";
        let is_plain = (is_low || after.is_empty()) && (before.len() < 2 || before.ends_with('_'));
        (is_plain && signal.bits == 1 && depth(&name) == 0).then_some(is_low)
    };
    let is_usable = |signal: &&Signal| {
        design.obstacle(signal).is_none()
            && clock.is_some_and(|it| !design.is_foreign(signal, it, &[]))
    };
    let resets = design
        .signals
        .iter()
        .filter(is_usable)
        .filter_map(|it| Some((it, polarity(it)?)));
    // One that the design makes may be only a part's, such as a processor's.
    let (signal, is_low) = resets.min_by_key(|(it, _)| (!it.is_input, it.path.len()))?;
    Some(format!("{}{}", if is_low { "!" } else { "" }, signal.path))
}

/// Each bus's prefix and protocol. One that passes through several modules is listed where it is nearest to the top.
fn buses_of(design: &Design) -> Vec<(String, &'static str)> {
    let (spellings, mut found, mut seen) = (Spellings::of(design), Vec::new(), HashSet::new());
    let mut signals = Vec::from_iter(
        design
            .signals
            .iter()
            .filter(|it| it.bits == 1 && it.is_driven),
    );
    signals.sort_by_key(|it| depth(&it.path));
    for signal in signals {
        let (name, _) = plain_name(&signal.path);
        let fits = |&(protocol, shown): &(&'static str, &[&str])| {
            let prefix = name.strip_suffix(shown[0])?;
            shown
                .iter()
                .all(|it| spellings.find(prefix, it).is_some())
                .then(|| (prefix.to_owned(), protocol))
        };
        found.extend(
            PROTOCOLS
                .iter()
                .find_map(fits)
                .filter(|_| seen.insert(&signal.origin)),
        );
    }
    found
}

fn bus_name(prefix: &str, taken: &mut HashSet<String>) -> String {
    let words = prefix.rsplit('.').map(identifier);
    let word = words
        .map(|it| it.trim_matches('_').to_owned())
        .find(|it| !it.is_empty());
    let word = format!("{:.40}", word.as_deref().unwrap_or("bus"));
    let mut names = [word.clone()]
        .into_iter()
        .chain((2..).map(|number| format!("{word}{number}")));
    names
        .find(|name| name != WAVE && taken.insert(name.clone()))
        .expect("the numbers have no end")
}

const WAVE: &str = "waves";

fn is_state_machine(signal: &Signal) -> bool {
    let (name, _) = plain_name(&signal.path);
    let is_named = ["state", "state_q", "state_r", "state_reg", "fsm"]
        .iter()
        .any(|it| name.ends_with(it));
    signal.is_register
        && (signal.is_selector && (signal.labels.len() > 1 || is_named)
            || signal.is_enum && is_named)
}

/// The marked signals and the state machines. With neither, and if it `is_needed`, it has the top's own signals.
fn wave(design: &Design, clock: Option<SignalId>, is_needed: bool) -> String {
    let is_usable = |(id, signal): &(SignalId, &Signal)| {
        let is_on_clock = |clock: SignalId| {
            !design.is_foreign(signal, clock, &[])
                && signal.root_clock != design.signals[clock].root_clock
        };
        *id == signal.whole
            && signal.bits <= MOST_WAVE_BITS
            && design.obstacle(signal).is_none()
            && clock.is_some_and(is_on_clock)
    };
    let usable = || {
        design
            .signals
            .iter()
            .enumerate()
            .filter(is_usable)
            .map(|(_, signal)| signal)
    };
    let marked = usable().filter(|it| it.is_marked).map(|it| (it, "marked"));
    let machines = usable().filter(|it| is_state_machine(it) && !it.is_marked);
    let mut found = Vec::from_iter(machines.map(|it| (it, "a state machine")));
    found.splice(..0, marked);
    if found.is_empty() && is_needed {
        found.extend(
            usable()
                .filter(|it| depth(&it.path) == 0)
                .map(|it| (it, "of the top"))
                .take(MOST_WAVE_SIGNALS),
        );
    }
    let mut names = HashSet::new();
    found.retain(|(it, _)| names.insert(identifier(&it.path)));
    let (mut lines, mut bits, mut count) = (String::new(), 0, 0);
    for (signal, why) in &found {
        let is_taken = bits + signal.bits <= MOST_WAVE_BITS && count < MOST_WAVE_SIGNALS;
        (bits, count) = (
            bits + signal.bits * u32::from(is_taken),
            count + usize::from(is_taken),
        );
        let mark = if is_taken { "" } else { "# " };
        lines += &format!(
            "  {mark}{},  # {why}, {} bits\n",
            quoted(&signal.path),
            signal.bits
        )
        .replace(" 1 bits", " 1 bit");
    }
    match found.is_empty() {
        true => String::new(),
        false => format!(
            "\n# Each change is sent. If they come faster than the link carries, the trace has windows of them and counts the rest.\n\
             [[stream]]\nname = \"{WAVE}\"\nbuffer = \"2KiB\"\n\n[[stream.wave]]\nname = \"{WAVE}\"\nsignals = [\n{lines}]\n\
             # width = 64  # list many more signals, and choose among them with the capture's --watch\n\
             \n# For busy signals, send only what surrounds the capture's --device-trigger.\n\
             # [trigger]\n# programmable = true\n# after = \"500 cycles\"\n"
        ),
    }
}

fn comment(text: &str) -> String {
    text.lines()
        .map(|line| format!("# {line}").trim_end().to_owned() + "\n")
        .collect()
}

/// JSON's strings are TOML's too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
