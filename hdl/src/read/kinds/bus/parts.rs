//! What all protocols share: ports, spans, `_stuck` and `_violation`.

use super::regions::{OTHER, Region};
use crate::description::{Cell, Clocking, Event, Field, Net, Source};
use crate::read::kinds::kind::{input_when, packed};
use crate::read::kinds::measured::{self, Carried, Overdue, Stopwatch};
use crate::read::kinds::timing::Timing;

/// From a bus's cycle until its monitor shows that.
pub const MONITOR_CYCLES: u32 = 2;

/// A rule that a bus can break.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    Withdrawn,
    Changed,
    NoRequest,
    WrongLast,
    Crosses4Kib,
    WrongPhase,
}

impl Rule {
    fn label(self) -> &'static str {
        match self {
            Self::Withdrawn => "valid_withdrawn",
            Self::Changed => "payload_changed",
            Self::NoRequest => "response_without_request",
            Self::WrongLast => "wrong_last",
            Self::Crosses4Kib => "crosses_4kib",
            Self::WrongPhase => "wrong_phase",
        }
    }
}

/// A monitor that is being built.
pub struct Bus {
    pub source: Source,
    pub timing: Timing,
    pub now: Net,
    pub address_bits: u32,
    pub id_bits: u32,
    /// The bytes of its data.
    pub lanes: u32,
    pub regions: Vec<Region>,
    /// The description's own fields, in step with the monitor.
    pub extra: Vec<Carried>,
}

/// What a monitor tells of one direction, beside the pins of its stopwatch.
pub struct Direction {
    pub name: &'static str,
    pub address: Option<Net>,
    pub id: Option<Net>,
    /// Its bytes with their width, and whether they are known only as it ends.
    pub bytes: (Net, u32, bool),
    /// The bytes of each cycle, and their width.
    pub moved: (Net, u32),
    pub stalled: Net,
}

impl Bus {
    /// The width of a number of lanes.
    pub fn lanes_bits(&self) -> u32 {
        self.lanes.next_power_of_two().ilog2() + 1
    }

    /// Adds the port for one of the standard's signals.
    pub fn input(&mut self, signal: &str) -> Net {
        self.source
            .input(format!("{}_{signal}", self.source.name), 1)
    }

    /// The same for one that matters only while `valid` is high. With no bits it is a zero, and no port.
    pub fn payload(&mut self, signal: &str, bits: u32, valid: &str) -> Net {
        let [port, valid] = [signal, valid].map(|it| format!("{}_{it}", self.source.name));
        match bits {
            0 => Net::LOW,
            _ => input_when(&mut self.source, port, bits, &valid),
        }
    }

    pub fn wire(&mut self, name: &str, bits: u32) -> Net {
        self.source
            .wire(format!("{}_{name}", self.source.name), bits)
    }

    /// A cell that only the bus's own reset concerns.
    pub fn cell(&self, module: &'static str, name: &str, luts: u32) -> Cell {
        Cell::new(module, format!("{}_{name}", self.source.name), luts).clocking(Clocking::Clock)
    }

    pub fn add_extra_fields(&mut self, fields: Vec<Field>) {
        for field in fields {
            let port = format!("{}_begin_{}", self.source.name, field.name);
            let (port, late) = (
                self.source.input(port, field.bits),
                self.wire(&format!("late_{}", field.name), field.bits),
            );
            let cell = (self.cell("delay", &format!("{}_delay", field.name), 0))
                .parameter("BITS", field.bits)
                .parameter("CYCLES", MONITOR_CYCLES);
            self.source
                .cells
                .push(cell.pin("in", port).pin("out", late.clone()));
            self.extra.push(Carried::new(field, late));
        }
    }

    /// The field `region` of an address. It has room for one more value, as the histogram wants.
    fn region(&mut self, direction: &str, address: &Net) -> Carried {
        let names = self.regions.iter().map(|region| region.name.as_str());
        let field = Field::labelled("region", [OTHER].into_iter().chain(names).chain([""]));
        if self.regions.is_empty() {
            return Carried::new(field, Net::LOW);
        }
        let region = self.wire(&format!("{direction}_region"), field.bits);
        let (ranges, bits) = (
            self.regions.iter().map(|it| &it.addresses),
            self.address_bits,
        );
        let luts = self.regions.len() as u32 * bits / 4;
        let cell = (self.cell("regions", &format!("{direction}_regions"), luts))
            .clocking(Clocking::Neither)
            .parameter("ADDRESS_BITS", bits)
            .parameter("RANGES", self.regions.len())
            .parameter("FIRSTS", packed(ranges.clone().map(|it| *it.start()), bits))
            .parameter("LASTS", packed(ranges.map(|it| *it.end()), bits))
            .parameter("BITS", field.bits);
        self.source.cells.push(
            cell.pin("address", address.clone())
                .pin("region", region.clone()),
        );
        Carried::new(field, region)
    }

    /// Adds the span of one direction. `stopwatch` has its pairing, its pins and its response.
    pub fn add_span(&mut self, direction: Direction, mut stopwatch: Stopwatch) -> Overdue {
        stopwatch.name = format!("{}_{}", self.source.name, direction.name);
        if let Some(address) = direction.address {
            let region = self.region(direction.name, &address);
            stopwatch.begin = vec![
                Carried::new(Field::hexadecimal("address", self.address_bits), address),
                region,
            ];
            stopwatch.regions =
                (!self.regions.is_empty()).then_some((1, self.regions.len() as u32 + 1));
        }
        let id = direction
            .id
            .filter(|_| self.id_bits > 0)
            .unwrap_or(Net::LOW);
        stopwatch
            .begin
            .push(Carried::new(Field::unsigned("id", self.id_bits.max(1)), id));
        let (bytes, bits, is_at_end) = direction.bytes;
        let fields = if is_at_end {
            &mut stopwatch.end
        } else {
            &mut stopwatch.begin
        };
        fields.push(Carried::new(Field::unsigned("bytes", bits), bytes));
        stopwatch.begin.extend(self.extra.iter().cloned());
        stopwatch.totals = vec![
            Carried::new(
                Field::unsigned("bytes", direction.moved.1),
                direction.moved.0,
            ),
            Carried::new(Field::unsigned("stalls", 1), direction.stalled),
        ];
        self.source.spans.push(stopwatch.name.clone());
        stopwatch.add(&mut self.source, &self.timing, &self.now)
    }

    /// Adds `_stuck`. Each direction comes with the number of its channel among `channels`.
    pub fn add_stuck(&mut self, channels: &[&str], directions: Vec<(&str, Net, Overdue)>) {
        let names = Vec::from_iter(directions.iter().map(|it| it.0));
        let name = |(value, (_, channel, mut overdue)): (u64, (_, Net, Overdue))| {
            let direction = Net::Constant { value, bits: 1 };
            let own = [
                Carried::new(
                    Field::labelled("direction", names.iter().copied()),
                    direction,
                ),
                Carried::new(
                    Field::labelled("channel", channels.iter().copied()),
                    channel,
                ),
            ];
            overdue.fields.splice(..0, own);
            overdue
        };
        measured::add_stuck(&mut self.source, (0..).zip(directions).map(name).collect());
    }

    /// Adds `_violation`. Each bit of `broken` has its rule, and its channel among `channels`.
    pub fn add_violation(&mut self, broken: Net, rules: &[(Rule, &str)], channels: &[&str]) {
        let mut labels = Vec::from_iter(rules.iter().map(|(rule, _)| *rule));
        labels.sort_by_key(|&rule| rule as u8);
        labels.dedup();
        let fields = vec![
            Field::labelled("rule", labels.iter().map(|rule| rule.label())),
            Field::labelled("channel", channels.iter().copied()),
        ];
        let event = Event::new(format!("{}_violation", self.source.name), fields);
        let payload = |(rule, channel): &(Rule, &str)| {
            let rule = labels.iter().position(|it| it == rule);
            let channel = channels.iter().position(|it| it == channel);
            let (rule, channel) = rule.zip(channel).expect("both are listed");
            (channel << event.fields[0].bits | rule) as u64
        };
        let bits = event.payload_bits();
        let cell = Cell::new(
            "violation",
            format!("{}_source", event.name),
            4 * rules.len() as u32,
        )
        .parameter("RULES", rules.len())
        .parameter("BITS", bits)
        .parameter("PAYLOADS", packed(rules.iter().map(payload), bits));
        let event = self.source.event(Event {
            rests_at_zero: true,
            ..event
        });
        let cell = cell
            .pin("broken", broken)
            .pin("fired", Net::Fired(event))
            .pin("payload", self.source.payload(event))
            .pin("lost", Net::Lost);
        self.source.cells.push(cell);
    }
}
