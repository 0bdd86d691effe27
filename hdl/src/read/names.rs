//! Which names Verilog can take, and which are taken.

use std::collections::HashMap;

use super::error::Fault;
use super::status;
use super::toml_value::Value;
use crate::description::{Description, ports};

/// Two names and an underscore make a port, and Verilator rewrites names of 128 characters.
const MAX_LENGTH: usize = 60;
const EXAMPLE: &str = "rx_done";

/// SystemVerilog's too, since many tools read every file as that.
const KEYWORDS: &str = "\
    accept_on alias always always_comb always_ff always_latch and assert assign assume automatic \
    before begin bind bins binsof bit bool break buf bufif0 bufif1 byte case casex casez cell \
    chandle checker class clocking cmos config const constraint context continue cover covergroup \
    coverpoint cross deassign default defparam design disable dist do edge else end endcase \
    endchecker endclass endclocking endconfig endfunction endgenerate endgroup endinterface \
    endmodule endpackage endprimitive endprogram endproperty endsequence endspecify endtable \
    endtask enum event eventually expect export extends extern final first_match for force \
    foreach forever fork forkjoin function generate genvar global highz0 highz1 if iff ifnone \
    ignore_bins illegal_bins implements implies import incdir include initial inout input inside \
    instance int integer interconnect interface intersect join join_any join_none large let \
    liblist library local localparam logic longint macromodule mailbox matches medium modport \
    module nand negedge nettype new nexttime nmos nor noshowcancelled not notif0 notif1 null or \
    output package packed parameter pmos posedge primitive priority process program property \
    protected pull0 pull1 pulldown pullup pulsestyle_ondetect pulsestyle_onevent pure rand randc \
    randcase randsequence rcmos real realtime ref reg reject_on release repeat restrict return \
    rnmos rpmos rtran rtranif0 rtranif1 s_always s_eventually s_nexttime s_until s_until_with \
    scalared semaphore sequence shortint shortreal showcancelled signed small soft solve specify \
    specparam static string strong strong0 strong1 struct super supply0 supply1 sync_accept_on \
    sync_reject_on table tagged task this throughout time timeprecision timeunit tran tranif0 \
    tranif1 tri tri0 tri1 triand trior trireg type typedef union unique unique0 unsigned until \
    until_with untyped use uwire var vectored virtual void wait wait_order wand weak weak0 weak1 \
    while wildcard wire with within wone wor wreal xnor xor";

/// Reads a name that can be part of a Verilog identifier.
pub(super) fn read(value: Value<'_>) -> Result<&str, Fault> {
    let name = value.text()?;
    if name.is_empty() || name.len() > MAX_LENGTH {
        let cause = format!("a name has 1 to {MAX_LENGTH} characters");
        return Err(value.fault(cause, format!("choose one such as \"{EXAMPLE}\"")));
    }
    let mut mended = name
        .trim()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if !mended.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        mended.insert(0, 'n');
    }
    if mended != name {
        let example = if name.is_ascii() { &mended } else { EXAMPLE };
        let help = format!("use A to Z, digits and `_`, with no digit first: try \"{example}\"");
        return Err(value.fault(format!("Verilog cannot take the name {name:?}"), help));
    }
    Ok(name)
}

/// All the names that a description has given out so far.
#[derive(Default)]
pub(super) struct Names {
    pub verilog: Namespace,
    pub streams: Namespace,
    /// Sources, and their events.
    pub sources: Namespace,
}

impl Names {
    /// `top` has no streams yet.
    pub fn new(top: &Description) -> Self {
        let mut names = Self::default();
        for port in ports::all(top) {
            names
                .verilog
                .reserve(&port.name, "one of the emitter's own ports");
        }
        names
            .verilog
            .reserve("hwtrace_rst", "the emitter's own reset");
        for parameter in ports::TEST_PARAMETERS {
            names
                .verilog
                .reserve(parameter.name, "one of the emitter's parameters");
        }
        if let Some(stream) = status::stream(top) {
            let owner = "the name of the emitter's own stream";
            let own_event = "one of the emitter's own events";
            names.streams.reserve(&stream.name, owner);
            for event in stream.events() {
                names.sources.reserve(&event.name, own_event);
            }
            // A capture makes these of the others.
            for name in ["hwtrace_setting", "hwtrace_watch"] {
                names.sources.reserve(name, own_event);
            }
        }
        names
    }
}

/// Names that must differ, each with what it stands for.
#[derive(Default)]
pub(super) struct Namespace(HashMap<String, String>);

impl Namespace {
    /// Gives `name` to something that the user cannot rename.
    fn reserve(&mut self, name: &str, owner: &str) {
        self.0.insert(name.to_owned(), owner.to_owned());
    }

    /// Gives `name` to `owner`, which `value` names.
    pub fn claim(&mut self, name: &str, owner: String, value: Value) -> Result<(), Fault> {
        match self.0.insert(name.to_owned(), owner) {
            Some(earlier) => Err(taken(name, &earlier, value)),
            None => Ok(()),
        }
    }

    /// The same for a name that stands on its own in Verilog.
    pub fn claim_identifier(
        &mut self,
        name: &str,
        owner: String,
        value: Value,
    ) -> Result<(), Fault> {
        if KEYWORDS.split(' ').any(|keyword| keyword == name) {
            return Err(taken(name, "a keyword of Verilog or SystemVerilog", value));
        }
        self.claim(name, owner, value)
    }
}

fn taken(name: &str, owner: &str, value: Value) -> Fault {
    let typed = value.text().unwrap_or(name);
    value.fault(
        format!("`{name}` is already {owner}"),
        format!("choose another name, such as \"{typed}2\""),
    )
}
