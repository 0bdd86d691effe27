//! Each event's kind and each span's events: as the metadata's `env` declares them, or else as
//! their names suggest. `docs/wire-format.md` lists the keys.

use foldhash::{HashMap, HashSet};
use hwtrace_ctf::{
    Base, Clock, EnvValue, EventClass, Field, FieldType, Length, Metadata, StreamClass,
};
use hwtrace_query::{Kind, Lookup};

/// The keys by which the copy of an excerpt says that it lacks some events, or its start.
pub const FILTERED: &str = "hwtrace_filtered";
pub const JOINED: &str = "hwtrace_joined";

/// The endings of a span's events, and whether such a span is a call within one thread.
const ENDINGS: [(&str, &str, bool); 4] = [
    ("_begin", "_end", false),
    ("_start", "_end", false),
    ("_enter", "_exit", true),
    ("_entry", "_exit", true),
];

/// LTTng's system calls begin so. What their ends share are arguments, and no tags.
const SYSTEM_CALL: &str = "syscall_entry_";

/// Zephyr's and Linux's spans that belong to a processor, whichever thread it runs.
const INTERRUPTS: [&str; 4] = ["isr", "irq_handler", "softirq", "irq_softirq"];

/// Which of several open spans with one tag an end closes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The oldest, as on a bus.
    InOrder,
    /// The latest, as with calls.
    Nested,
}

impl Order {
    /// As metadata and users write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::InOrder => "in-order",
            Self::Nested => "nested",
        }
    }

    /// The order with this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        let mut orders = [Self::InOrder, Self::Nested].into_iter();
        orders.find(|order| order.name() == name)
    }
}

/// What the two ends of a span share, beside their tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    /// Nothing: it may end anywhere.
    Any,
    /// The processor, or the stream if that is not known.
    Processor,
    /// The thread, or the processor if that is not known.
    Thread,
}

/// The positions of a stream class in the metadata, and of an event class in that.
pub type ClassIndex = (usize, usize);

/// A span, as the metadata has it.
pub struct DeclaredSpan<'m> {
    pub name: &'m str,
    pub begin: ClassIndex,
    pub ends: Vec<ClassIndex>,
    pub cancel: Option<ClassIndex>,
    pub order: Order,
    pub context: Context,
    /// The fields that its ends agree in.
    pub tags: Vec<&'m str>,
    /// Whether its count of open spans covers all tags together.
    pub counts_all_tags: bool,
}

/// What the metadata says of a stream.
#[derive(Clone, Copy, Debug, Default)]
pub struct StreamFacts {
    /// Whether it comes from our emitter.
    pub is_hardware: bool,
    /// Whether it sends only what lies around the device's trigger.
    pub has_history: bool,
    /// The least and the most by which its stamps are late, where it has a clock of its own.
    pub late_ns: Option<(i64, i64)>,
    /// The frequency of that clock.
    pub own_hz: Option<u64>,
    /// Whether several cycles of that clock can have one stamp.
    pub shares_stamps: bool,
    /// Whether it is an excerpt that lacks events without counting them.
    pub is_filtered: bool,
    /// Whether it is an excerpt that lacks its start, though no sequence count shows that.
    pub is_joined: bool,
}

/// One trace's metadata, with its `env` at hand.
pub struct Declared<'m> {
    pub metadata: &'m Metadata,
    /// The name of its device, if there are several.
    pub device: &'m str,
    env: HashMap<&'m str, &'m EnvValue>,
    /// The mailbox or the wave of each event that has one.
    owners: HashMap<&'m str, &'m str>,
    /// The lane of each signal that is chosen at run time.
    lanes: HashMap<&'m str, &'m str>,
    pub is_hardware: bool,
    /// Whether it declares every kind, so that nothing is guessed.
    is_complete: bool,
}

impl<'m> Declared<'m> {
    pub fn new(metadata: &'m Metadata, device: &'m str) -> Self {
        let env = metadata.env.iter().map(|(key, value)| (&**key, value));
        let env: HashMap<_, _> = env.collect();
        let is_hardware = env.contains_key("hwtrace_emitter");
        // Each name in the lists under such keys, with the rest of its key.
        let members = |prefix: &'static str| {
            let lists = env.iter().filter_map(move |(&key, &value)| match value {
                EnvValue::Text(list) => Some((list, key.strip_prefix(prefix)?)),
                EnvValue::Integer(_) => None,
            });
            lists.flat_map(|(list, owner)| list.split([',', ';']).map(move |name| (name, owner)))
        };
        Self {
            owners: (members("hwtrace_mailbox_").chain(members("hwtrace_wave_"))).collect(),
            lanes: members("hwtrace_banks_").collect(),
            metadata,
            device,
            is_complete: is_hardware && env.keys().any(|key| key.starts_with("hwtrace_kind_")),
            is_hardware,
            env,
        }
    }

    fn text(&self, key: &str, name: &str) -> Option<&'m str> {
        // The events of a wave are named by their paths, which a key cannot hold.
        let name = name.replace(|c| self.is_hardware && ".[]".contains(c), "_");
        match self.env.get(&*format!("hwtrace_{key}_{name}"))? {
            EnvValue::Text(text) => Some(text),
            EnvValue::Integer(_) => None,
        }
    }

    pub fn lane(&self, signal: &str) -> Option<&'m str> {
        self.lanes.get(signal).copied()
    }

    pub fn is_bus(&self, name: &str) -> bool {
        self.text("protocol", name).is_some()
    }

    /// The mailbox, the wave or the bus that an event or a span belongs to.
    pub fn owner<'n>(&self, name: &'n str) -> Option<&'n str>
    where
        'm: 'n,
    {
        let of_bus = |name: &'n str, suffixes: &[&str]| {
            let (bus, suffix) = name.rsplit_once('_')?;
            (suffixes.contains(&suffix) && self.is_bus(bus)).then_some(bus)
        };
        let of_span = |span| {
            of_bus(span, &["read", "write", "frame"]).filter(|_| self.measuring(span).is_some())
        };
        let is_source = self
            .declared_kind(name)
            .is_some_and(|kind| kind != Kind::Span);
        (self.owners.get(name).copied())
            .or_else(|| of_bus(name, &["stuck", "violation"]))
            .or_else(|| of_span(name))
            .or_else(|| of_span(name.rsplit_once('_').filter(|_| !is_source)?.0))
    }

    /// If the chip measures this span: by how many cycles its events are late, from how many on it is
    /// sent in full, and from how many on it is stuck.
    pub fn measuring(&self, span: &str) -> Option<[u64; 3]> {
        let number = |key| match self.env.get(&*format!("hwtrace_{key}_{span}"))? {
            &&EnvValue::Integer(number) => number.try_into().ok(),
            EnvValue::Text(_) => None,
        };
        Some([number("delay")?, number("slow")?, number("timeout")?]).filter(|_| self.is_hardware)
    }

    pub fn class(&self, (stream, event): ClassIndex) -> &'m EventClass {
        &self.metadata.streams[stream].events[event]
    }

    pub fn stream(&self, stream: &StreamClass) -> StreamFacts {
        let number = |key| match self
            .env
            .get(&*format!("hwtrace_stream_{}_{key}", stream.id))
        {
            Some(&&EnvValue::Integer(number @ 0..)) => Some(number),
            _ => None,
        };
        let late_ns = number("late_min_ns").zip(number("late_max_ns"));
        let own_hz = number("hz").map(i64::cast_unsigned);
        // The emitter gives each cycle a stamp of its own if that clock is over 1% slower.
        let is_slower = |(hz, clock): (u64, &Clock)| {
            101 * u128::from(hz) < 100 * u128::from(clock.frequency_hz)
        };
        let is_slower = own_hz
            .zip(self.metadata.clock_of(stream))
            .is_some_and(is_slower);
        StreamFacts {
            is_hardware: self.is_hardware,
            has_history: number("history") == Some(1),
            late_ns,
            own_hz,
            shares_stamps: late_ns.is_some() && !is_slower,
            is_filtered: self.env.contains_key(FILTERED),
            is_joined: self.env.contains_key(JOINED),
        }
    }

    fn declared_kind(&self, name: &str) -> Option<Kind> {
        if (self.owners.get(name)).is_some_and(|owner| self.text("wave", owner).is_some()) {
            return Some(Kind::State);
        }
        let kind = self.text("kind", name)?;
        Kind::ALL.into_iter().find(|it| it.name() == kind)
    }

    /// That of an event which is no part of a span. One that lacks its kind's fields is plain.
    pub fn kind(&self, class: &EventClass) -> Kind {
        let fields = payload(class);
        let is_number = |it: &Field| matches!(it.ty, FieldType::Float(_)) || is_integer(it);
        let has = |name, fits: &dyn Fn(&Field) -> bool| {
            fields.iter().any(|field| field.name == name && fits(field))
        };
        let names: Vec<&str> = fields.iter().map(|field| &*field.name).collect();
        let kind = self.declared_kind(&class.name).unwrap_or(match names[..] {
            _ if self.is_complete => Kind::Plain,
            ["value"] if self.is_hardware || is_number(&fields[0]) => Kind::State,
            ["total"] => Kind::Counter,
            ["min", "max", "last"] => Kind::Gauge,
            ["beats", "stalls", "longest_stall"] => Kind::Handshake,
            _ => Kind::Plain,
        });
        let fits = match kind {
            Kind::Counter => has("total", &is_number),
            Kind::Gauge => ["min", "max", "last"].iter().all(|it| has(it, &is_number)),
            Kind::State => has("value", &|it| !matches!(it.ty, FieldType::Struct(_))),
            Kind::Handshake => {
                let names = ["beats", "stalls", "longest_stall"];
                names.iter().all(|it| has(it, &is_integer))
            }
            Kind::Plain | Kind::Span => false,
        };
        if fits { kind } else { Kind::Plain }
    }

    /// The name of the source of an event that is no part of a span.
    pub fn source(&self, class: &'m EventClass) -> &'m str {
        let is_handshake = |name: &&str| {
            let mut classes = self.metadata.streams.iter().flat_map(|it| &it.events);
            self.is_hardware
                && classes.any(|it| it.name == *name && self.kind(it) == Kind::Handshake)
        };
        let handshake = class.name.strip_suffix("_stuck").filter(is_handshake);
        handshake.unwrap_or(&class.name)
    }

    /// What a field stands for in an ELF file, if anything.
    pub fn lookup(&self, class: &EventClass, field: &Field) -> Option<Lookup> {
        let is_it = |it: &Lookup| is_integer(field) && self.lists(it.name(), class, field);
        Lookup::ALL.into_iter().find(is_it)
    }

    /// Whether the field is among those that the class's key for `what` names.
    pub fn lists(&self, what: &str, class: &EventClass, field: &Field) -> bool {
        let list = self.text(what, &class.name).unwrap_or_default();
        list.split(',').any(|name| name.trim() == field.name)
    }

    /// The width of a field that our emitter stores as 32-bit words, the lowest first.
    pub fn wide_bits(&self, class: &EventClass, field: &Field) -> Option<u32> {
        let FieldType::Array(array) = &field.ty else {
            return None;
        };
        let word = array.element.integer().filter(|word| word.bits == 32)?;
        let Length::Fixed(words @ 3..=64) = array.length else {
            return None;
        };
        let declared = self.text("wide", &class.name).and_then(|list| {
            let mut entries = list.split(',').filter_map(|entry| entry.split_once(':'));
            entries
                .find(|(name, _)| *name == field.name)?
                .1
                .parse()
                .ok()
        });
        let is_guessed = self.is_hardware && !self.is_complete && word.base == Base::Hexadecimal;
        let most = 32 * words as u32;
        let declared = declared.filter(|bits| (65..=most).contains(bits));
        declared.or((is_guessed && !word.signed).then_some(most))
    }

    /// All the spans. No class is a part of two.
    pub fn spans(&self) -> Vec<DeclaredSpan<'m>> {
        let streams = self.metadata.streams.iter().enumerate();
        let classes = streams.flat_map(|(stream, class)| {
            let events = class.events.iter().enumerate();
            events.map(move |(event, class)| (&*class.name, (stream, event)))
        });
        let classes: Vec<(&str, ClassIndex)> = classes.collect();
        let within: HashMap<_, _> = classes
            .iter()
            .map(|&(name, at)| ((at.0, name), at))
            .collect();
        let anywhere: HashMap<_, _> = classes.iter().copied().collect();
        let mut taken = HashSet::default();
        let span = |&(begin_name, begin): &(&'m str, ClassIndex)| {
            let (name, end_name, is_call) = span_of(begin_name)?;
            let is_declared = self.declared_kind(name) == Some(Kind::Span);
            let is_free = |name| !self.is_complete && self.declared_kind(name).is_none();
            if !(is_declared || is_free(name) && is_free(begin_name) && is_free(&end_name)) {
                return None;
            }
            // In our emitter, events with other endings are plain ones that a user named so.
            if self.is_hardware && !begin_name.ends_with("_begin") {
                return None;
            }
            let find = |name: &str| {
                let elsewhere = anywhere.get(name).filter(|_| is_declared);
                within.get(&(begin.0, name)).or(elsewhere).copied()
            };
            let end = find(&end_name).filter(|&end| taken.insert(end))?;
            let other_end = find("isr_exit_to_scheduler").filter(|_| name == "isr");
            let tags = self.tags(name, self.class(begin), self.class(end));
            let order = self.text("order", name).and_then(Order::named);
            Some(DeclaredSpan {
                name,
                begin,
                ends: [end].into_iter().chain(other_end).collect(),
                cancel: find(&format!("{name}_cancel")).filter(|_| is_declared),
                order: order.unwrap_or(match self.is_hardware {
                    true => Order::InOrder,
                    false => Order::Nested,
                }),
                context: match () {
                    () if self.is_hardware || begin.0 != end.0 => Context::Any,
                    () if INTERRUPTS.contains(&name) => Context::Processor,
                    () if is_call => Context::Thread,
                    () if tags.is_empty() => Context::Processor,
                    () => Context::Any,
                },
                tags,
                counts_all_tags: self.text("open", name) == Some("all"),
            })
        };
        classes.iter().filter_map(span).collect()
    }

    /// The integers that both ends have, unless the metadata lists them.
    fn tags(&self, span: &str, begin: &'m EventClass, end: &EventClass) -> Vec<&'m str> {
        let listed = self.text("tags", span);
        let is_tag = |field: &&Field| {
            let twin = end.payload.as_ref().and_then(|end| end.field(&field.name));
            let is_shared = is_integer(field) && twin.is_some_and(is_integer);
            is_shared
                && match listed {
                    Some(list) => list.split(',').any(|name| name.trim() == field.name),
                    None if self.is_complete => field.name == "tag",
                    None => !begin.name.starts_with(SYSTEM_CALL),
                }
        };
        let tags = payload(begin).iter().filter(is_tag);
        tags.map(|field| &*field.name).collect()
    }
}

/// The name of the span that such an event would begin, that of its end, and whether it is a call.
fn span_of(begin: &str) -> Option<(&str, String, bool)> {
    if let Some(call) = begin.strip_prefix(SYSTEM_CALL) {
        return Some((call, format!("syscall_exit_{call}"), true));
    }
    ENDINGS.into_iter().find_map(|(first, last, is_call)| {
        let name = begin.strip_suffix(first).filter(|name| !name.is_empty())?;
        Some((name, format!("{name}{last}"), is_call))
    })
}

fn payload(class: &EventClass) -> &[Field] {
    class.payload.as_ref().map_or(&[], |root| root.fields())
}

fn is_integer(field: &Field) -> bool {
    field.ty.integer().is_some()
}
