//! `[[stream.mailbox]]`: events that firmware writes over a bus.

use hwtrace_query::{Kind, Lookup};

use super::kind::{Definition, Place, Sources, fire, input_when, packed};
use super::span::{NESTED, Shape};
use crate::description::{Cadence, Cell, Clocking, Event, Field, Form, Log, Mailbox, Net, Source};
use crate::read::connect::{Connect, Fit};
use crate::read::error::Fault;
use crate::read::toml_value::{Table, Value};
use crate::read::{field, names};
use crate::units::grouped;

pub(super) const KIND: Definition = Definition {
    table: "mailbox",
    keys: &["protocol", "events", "spans", "log", "in_flight"],
    read,
};

const PROTOCOLS: [&str; 4] = ["native", "wishbone", "apb", "axi4-lite"];
const SPAN_KEYS: [&str; 5] = ["name", "tag", "order", "begin_fields", "end_fields"];
const MAX_EVENT_WORDS: u32 = 16;
/// With more, a store needs a further instruction on a RISC-V.
const MAX_WORDS: usize = 512;
const DEFAULT_LOG_ARGUMENTS: u32 = 4;

/// What a store to one address means.
#[derive(Clone, Copy)]
struct Word {
    event: usize,
    position: u32,
    is_last: bool,
}

impl Word {
    /// As `hwtrace_mailbox` has it.
    fn code(self) -> u64 {
        1 << 13 | u64::from(self.is_last) << 12 | u64::from(self.position) << 8 | self.event as u64
    }
}

fn read<'a>(name: &str, table: &Table<'a>, place: &Place) -> Result<Sources<'a>, Fault> {
    let protocol = table.require("protocol", "protocol = \"wishbone\"")?;
    let protocol = PROTOCOLS[protocol.choice(&PROTOCOLS)?];
    let slots = table
        .get("in_flight")
        .map_or(Ok(4), |it| it.number(1..=16, "events"))?;
    let log_arguments = match table.get("log").map(|value| (value, value.flag())) {
        None | Some((_, Some(true))) => Some(DEFAULT_LOG_ARGUMENTS),
        Some((_, Some(false))) => None,
        Some((value, None)) => Some(value.number(0..=8, "arguments")?),
    };

    let checksum = Field {
        lookup: Some(Lookup::Build),
        ..Field::hexadecimal("checksum", 32)
    };
    let build = Event::new(format!("{name}_build"), vec![checksum]);
    let mut source = Source::new(
        name,
        Kind::Plain,
        vec![build.at(Cadence::Restated {
            period: place.clock_hz,
        })],
    );
    let mut words = vec![Word {
        event: 0,
        position: 0,
        is_last: true,
    }];
    let log = log_arguments.map(|most| add_log(&mut source, &mut words, most));
    let mut calls = Vec::new();
    for (event, value) in declared_events(&mut source, table)? {
        let count = words_of(&event, value)?;
        let event = source.event(event);
        calls.push((event, words.len() as u32));
        words.extend((0..count).map(|position| Word {
            event,
            position,
            is_last: position + 1 == count,
        }));
        if words.len() > MAX_WORDS {
            let cause = format!("a mailbox's events have at most {MAX_WORDS} words together");
            return Err(value.fault(cause, "give the rest a mailbox of their own"));
        }
    }
    let mailbox = Mailbox {
        word_bits: words.len().next_power_of_two().ilog2().max(1),
        calls,
        log,
    };
    let stores = add_slave(&mut source, protocol, mailbox.address_bits());
    add_assembly(&mut source, &mailbox, (&words, slots), stores);

    let events = Vec::from_iter(source.events.iter().map(|event| event.name.as_str())).join(",");
    source.declare("mailbox", name, events.as_str());
    source.note = Some(format!(
        "`{name}` takes {} bytes of addresses. Include {name}.h or {name}.rs in your firmware.",
        grouped(1 << mailbox.address_bits()),
    ));
    (source.at_once, source.mailbox) = (Some(1), Some(mailbox));
    Ok(Sources {
        usual: place.connect.map(Connect::usual_resets).unwrap_or_default(),
        fit: Fit::Any,
        ..source.into()
    })
}

/// The events that the table lists, and then those of its spans; each with where it stands.
fn declared_events<'a>(
    source: &mut Source,
    table: &Table<'a>,
) -> Result<Vec<(Event, Value<'a>)>, Fault> {
    let mut events = Vec::new();
    for value in table.list("events") {
        let table = value.table(&["name", "fields"])?;
        let name = table.require("name", "name = \"my_event\"")?;
        if name.text()? == source.name {
            let cause = format!("`{}` is already the name of the mailbox", source.name);
            return Err(name.fault(cause, "choose another name"));
        }
        let (mut event, fields) = (
            Event::new(names::read(name)?, Vec::new()),
            table.list("fields"),
        );
        field::append(&mut event, &fields, 0)?;
        field::check_names(&[], &[(fields, "a field of this event")])?;
        events.push((event, name));
    }
    for value in table.list("spans") {
        let table = value.table(&SPAN_KEYS)?;
        let name_value = table.require("name", "name = \"my_span\"")?;
        let name = names::read(name_value)?;
        let Shape {
            begin, end, order, ..
        } = Shape::read(name, &table, NESTED, &[])?;
        source.spans.push(name.to_owned());
        source.declare("order", name, order);
        events.extend([(begin, name_value), (end, name_value)]);
    }
    Ok(events)
}

/// How many stores an event takes.
fn words_of(event: &Event, value: Value) -> Result<u32, Fault> {
    if let Some(field) = event
        .fields
        .iter()
        .find(|field| field.form != Form::Integer)
    {
        let cause = format!(
            "firmware's fields are integers of at most 64 bits, and `{}` is not",
            field.name
        );
        return Err(value.fault(cause, "split it, or write text with the log's call"));
    }
    match event
        .fields
        .iter()
        .map(|field| field.bits.div_ceil(32))
        .sum()
    {
        count @ ..=MAX_EVENT_WORDS => Ok(count.max(1)),
        _ => {
            let cause = format!("firmware's events have at most {MAX_EVENT_WORDS} words");
            Err(value.fault(cause, "move some fields to a second event"))
        }
    }
}

/// Adds the event `<name>_log`, and its words.
fn add_log(source: &mut Source, words: &mut Vec<Word>, most_arguments: u32) -> Log {
    let format = Field {
        lookup: Some(Lookup::Format),
        ..Field::hexadecimal("format", 32)
    };
    let arguments = (0..most_arguments).map(|index| Field::hexadecimal(&format!("arg{index}"), 32));
    let fields = [format, Field::unsigned("arguments", 4)]
        .into_iter()
        .chain(arguments);
    let event = source.event(Event::new(format!("{}_log", source.name), fields.collect()));
    let first_argument_word = words.len() as u32;
    words.extend((0..most_arguments).map(|position| Word {
        event,
        position,
        is_last: false,
    }));
    words.extend((0..=most_arguments).map(|position| Word {
        event,
        position,
        is_last: true,
    }));
    Log {
        most_arguments,
        first_argument_word,
        first_format_word: first_argument_word + most_arguments,
    }
}

/// Adds the ports, and what answers the bus. Returns the pins by which `hwtrace_mailbox` hears it.
fn add_slave(source: &mut Source, protocol: &str, address_bits: u32) -> [(&'static str, Net); 4] {
    let name = source.name.clone();
    let port = |signal: &str| format!("{name}_{signal}");
    // The cell, its inputs and its outputs; and the signals that have the address and the data, and tell when.
    let (cell, inputs, outputs, [address, data, valid]): (_, &[_], &[_], _) = match protocol {
        "wishbone" => (
            "wishbone_slave",
            &["rst", "cyc", "stb", "we"],
            &[("ack", 1)],
            ["adr", "dat", "we"],
        ),
        "apb" => (
            "apb_slave",
            &["presetn", "psel", "penable", "pwrite"],
            &[("pready", 1)],
            ["paddr", "pwdata", "pwrite"],
        ),
        "axi4-lite" => (
            "axi_slave",
            &[
                "aresetn", "awvalid", "wvalid", "bready", "arvalid", "rready",
            ],
            &[
                ("awready", 1),
                ("wready", 1),
                ("bvalid", 1),
                ("bresp", 2),
                ("arready", 1),
                ("rvalid", 1),
                ("rdata", 32),
                ("rresp", 2),
            ],
            ["awaddr", "wdata", "wvalid"],
        ),
        _ => ("", &["strobe"], &[], ["address", "data", "strobe"]),
    };
    // The emitter's own reset is `rst` in every module.
    let pin = |signal| if signal == "rst" { "rst_i" } else { signal };
    let mut pins = Vec::from_iter(
        inputs
            .iter()
            .map(|&signal| (pin(signal), source.input(port(signal), 1))),
    );
    let [address, data] = [(address, address_bits), (data, 32)]
        .map(|(signal, bits)| input_when(source, port(signal), bits, &port(valid)));
    let (forget, strobe) = if cell.is_empty() {
        (Net::LOW, pins.remove(0).1)
    } else {
        pins.extend(
            outputs
                .iter()
                .map(|&(signal, bits)| (signal, source.output(port(signal), bits))),
        );
        let [is_reset, strobe] = ["is_reset", "stores"].map(|wire| source.wire(port(wire), 1));
        let clocking = if protocol == "axi4-lite" {
            Clocking::Clock
        } else {
            Clocking::Neither
        };
        // The bus cannot wait for its answer.
        let cell = Cell::new(cell, port("slave"), 6)
            .clocking(clocking)
            .pins(pins.into_iter().map(|(pin, net)| (pin, net.prompt())));
        source.cells.push(
            cell.pin("is_reset", is_reset.clone())
                .pin("strobe", strobe.clone()),
        );
        (is_reset.lagged(1), strobe.lagged(1))
    };
    [
        ("forget", forget),
        ("strobe", strobe),
        ("address", address),
        ("data", data),
    ]
}

/// Adds what puts the words together, and fires the events.
fn add_assembly(
    source: &mut Source,
    mailbox: &Mailbox,
    (words, slots): (&[Word], u32),
    stores: [(&'static str, Net); 4],
) {
    let (name, events) = (source.name.clone(), source.events.len() as u32);
    let earlier_count = words.iter().map(|word| word.position).fold(1, u32::max);
    let mut wire = |pin, bits| source.wire(format!("{name}_{pin}"), bits);
    let (complete, last) = (wire("complete", events), wire("last_word", 32));
    // Narrow fields leave some of these unread.
    let (earlier, position) = (
        wire("maybe_unused_words", 32 * earlier_count),
        wire("maybe_unused_position", 4),
    );
    let forget = stores[0].1.clone();

    let codes =
        (0..1 << mailbox.word_bits).map(|index| words.get(index).map_or(0, |word| word.code()));
    let luts = 120 + 2 * words.len() as u32 + slots * (30 + 20 * earlier_count);
    source.cells.push(
        Cell::new("mailbox", format!("{name}_source"), luts)
            .parameter("EVENTS", events)
            .parameter("WORD_BITS", mailbox.word_bits)
            .parameter("CONTEXT_BITS", Mailbox::CONTEXT_BITS)
            .parameter("WORDS", packed(codes, 14))
            .parameter("EARLIER", earlier_count)
            .parameter("SLOTS", slots)
            .pins(stores)
            .pin("complete", complete.clone())
            .pin("last_word", last.clone())
            .pin("earlier_words", earlier.clone())
            .pin("position", position.clone())
            .pin("lost", Net::Lost),
    );
    source.cells.push(
        Cell::new("restated", format!("{name}_build_source"), 4)
            .pin("tick", Net::Tick)
            .pin("restate", Net::Restate)
            .pin("forget", forget)
            .pin("valid", complete.part(0, 1))
            .pin("fields", last.clone())
            .pin("fired", Net::Fired(0))
            .pin("payload", source.payload(0)),
    );
    if let Some(log) = mailbox.log {
        let arguments = (0..log.most_arguments).map(|index| earlier.part(32 * index, 32));
        let nets = [last.clone(), position]
            .into_iter()
            .chain(arguments)
            .collect();
        fire(source, 1, complete.part(1, 1), nets);
    }
    for &(event, first) in &mailbox.calls {
        let mut its_words = words[first as usize..].iter();
        let mut part = |bits| match its_words.next().expect("each field has its words") {
            word if word.is_last => last.part(0, bits),
            word => earlier.part(32 * word.position, bits),
        };
        let net = |field: &Field| match field.bits {
            bits @ ..=32 => part(bits),
            bits => Net::joined([part(32), part(bits - 32)]),
        };
        let nets = source.events[event].fields.iter().map(net).collect();
        fire(source, event, complete.part(event as u32, 1), nets);
    }
}
