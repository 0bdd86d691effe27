//! Spans that the chip measures itself: a stopwatch, a histogram, and the events that they send.

use super::kind::{fire, laid_out};
use super::timing::{Pairing, Timing};
use crate::description::{Cadence, Cell, Event, Field, Net, Source};

/// The fields that its events have beside those of the description.
pub(super) const OWN_FIELDS: [&str; 2] = ["cycles", "waited"];

/// From a cause until `hwtrace_stopwatch` shows it.
const STOPWATCH_CYCLES: u32 = 6;

/// A field, and where its value comes from.
#[derive(Clone)]
pub(super) struct Carried {
    pub field: Field,
    pub net: Net,
}

impl Carried {
    pub fn new(field: Field, net: Net) -> Self {
        Self { field, net }
    }

    fn is_constant(&self) -> bool {
        matches!(self.net, Net::Zeros(_) | Net::Constant { .. })
    }
}

/// Some fields as one vector. Constants need no room in it.
struct Bundle<'a>(&'a [Carried]);

impl Bundle<'_> {
    fn stored(&self) -> impl Iterator<Item = &Carried> {
        self.0.iter().filter(|it| !it.is_constant())
    }

    fn bits(&self) -> u32 {
        self.stored().map(|it| it.field.bits).sum::<u32>().max(1)
    }

    fn net(&self) -> Net {
        match self.stored().next() {
            None => Net::LOW,
            Some(_) => Net::joined(self.stored().map(|it| it.net.clone())),
        }
    }

    /// Adds the net for an output that has these fields. Returns it, and them as they come from there.
    fn output(&self, source: &mut Source, name: String) -> (Net, Vec<Carried>) {
        let vector = match self.stored().next() {
            None => Net::Unused(1),
            Some(_) => source.wire(name, self.bits()),
        };
        let mut end = 0;
        let part = |it: &Carried| match it.is_constant() {
            true => it.clone(),
            false => {
                end += it.field.bits;
                Carried::new(
                    it.field.clone(),
                    vector.part(end - it.field.bits, it.field.bits),
                )
            }
        };
        let fields = self.0.iter().map(part).collect();
        (vector, fields)
    }
}

/// One span that is measured.
#[derive(Default)]
pub(super) struct Stopwatch {
    pub name: String,
    pub pairing: Pairing,
    pub begin: Vec<Carried>,
    pub end: Vec<Carried>,
    /// Its field, if the span has the pin `response`. All but 0 are sent in full.
    pub response: Option<Field>,
    /// The position in `begin` of the field whose values each have their own buckets, and how many it has.
    pub regions: Option<(usize, u32)>,
    /// What else each summary adds up. A field's width is that of one cycle's step.
    pub totals: Vec<Carried>,
    /// Those of `hwtrace_stopwatch` that are in use.
    pub pins: Vec<(&'static str, Net)>,
    /// What the summary says of stuck spans, unless that is the stopwatch's own `is_stuck`.
    pub is_stuck: Option<Net>,
    /// What says that too many are open to be counted, unless that is its own `is_swamped`.
    pub is_swamped: Option<Net>,
}

/// What a stopwatch says of an overdue span.
pub(super) struct Overdue {
    pub overdue: Net,
    pub reported: Net,
    pub is_stuck: Net,
    /// High if what is overdue is no span, so that `waited` and the fields after it are zero.
    pub blank: Net,
    /// `waited`, and those of its begin.
    pub fields: Vec<Carried>,
}

impl Stopwatch {
    /// Adds the cells, and the events `<name>_summary`, `<name>_bucket` and `<name>_end`.
    pub fn add(&self, source: &mut Source, timing: &Timing, now: &Net) -> Overdue {
        let (name, bits) = (&self.name, timing.bits);
        let mut wire = |pin, bits| (pin, source.wire(format!("{name}_{pin}"), bits));
        let results = [
            wire("over", 1),
            wire("measured", 1),
            wire("duration", bits),
            wire("open", timing.open_bits()),
        ];
        let own_swamped = match self.is_swamped {
            None => wire("is_swamped", 1).1,
            Some(_) => Net::Unused(1),
        };
        let [in_full, overdue, reported, is_stuck] =
            ["in_full", "overdue", "reported", "is_stuck"].map(|pin| wire(pin, 1));
        let waited = wire("waited", bits);
        let response =
            (self.response.clone()).map(|field| Carried::new(field, wire("its_response", 2).1));
        let (begin, end) = (Bundle(&self.begin), Bundle(&self.end));
        let (its_begin, begin_fields) = begin.output(source, format!("{name}_its_begin_fields"));
        let (its_end, end_fields) = end.output(source, format!("{name}_its_end_fields"));
        let (overdue_begin, overdue_fields) =
            begin.output(source, format!("{name}_overdue_fields"));

        let region =
            (self.regions).map(|(position, count)| (begin_fields[position].net.clone(), count));
        let says_stuck = self.is_stuck.as_ref().unwrap_or(&is_stuck.1);
        let says_swamped = self.is_swamped.as_ref().unwrap_or(&own_swamped);
        let told = [&results[..], &[("is_swamped", says_swamped.clone())]].concat();
        let summary = self.add_histogram(source, timing, &told, (region, says_stuck));

        let pins = [
            ("now", now.clone()),
            ("begin_fields", begin.net()),
            ("end_fields", end.net()),
            ("its_begin_fields", its_begin),
            ("its_end_fields", its_end),
            (
                "its_response",
                response
                    .as_ref()
                    .map_or(Net::Unused(2), |it| it.net.clone()),
            ),
            ("overdue_fields", overdue_begin),
            ("summary", Net::Fired(summary)),
            ("is_swamped", own_swamped),
        ];
        let outputs = [&in_full, &overdue, &reported, &is_stuck, &waited].map(Clone::clone);
        let cycles = Carried::new(Field::unsigned("cycles", bits), results[2].1.clone());
        let pins = self.inputs().chain(pins).chain(results).chain(outputs);
        source.cells.push(self.cell(timing).pins(pins));

        let fields = [cycles]
            .into_iter()
            .chain(begin_fields)
            .chain(end_fields)
            .chain(response);
        let (fields, nets) = fields.map(|it| (it.field, it.net)).unzip();
        let end = source.event(Event::new(format!("{name}_end"), fields));
        fire(source, end, in_full.1, nets);

        let delay = STOPWATCH_CYCLES + timing.monitor.map_or(0, |it| it.delay_cycles);
        source.declare("delay", name, i64::from(delay));
        source.declare("slow", name, timing.slow.cast_signed());
        source.declare("timeout", name, timing.timeout.cast_signed());
        let waited = Carried::new(Field::unsigned("waited", bits), waited.1);
        Overdue {
            overdue: overdue.1,
            reported: reported.1,
            is_stuck: is_stuck.1,
            blank: Net::LOW,
            fields: [waited].into_iter().chain(overdue_fields).collect(),
        }
    }

    /// The pins that a caller may connect, with what it has or else with what does nothing.
    fn inputs(&self) -> impl Iterator<Item = (&'static str, Net)> {
        let no_tag = Net::Zeros(self.pairing.tag_bits.max(1));
        let lows = [
            "begins", "waits", "retracts", "offered", "ends", "last", "cancels", "doubt", "flush",
        ];
        let tags = ["begin_tag", "end_tag", "cancel_tag"].map(|pin| (pin, no_tag.clone()));
        let unread =
            ["stray", "wrong_last", "overdue_waits", "gives_up"].map(|pin| (pin, Net::Unused(1)));
        let others = [("length", Net::Zeros(8)), ("response", Net::Zeros(2))];
        let all = lows
            .map(|pin| (pin, Net::LOW))
            .into_iter()
            .chain(tags)
            .chain(others)
            .chain(unread);
        all.map(|idle| {
            self.pins
                .iter()
                .find(|it| it.0 == idle.0)
                .cloned()
                .unwrap_or(idle)
        })
    }

    fn cell(&self, timing: &Timing) -> Cell {
        let Pairing {
            tag_bits,
            is_nested,
            cancels,
            is_instant,
            has_bursts,
        } = self.pairing;
        let (begin_bits, bits) = (Bundle(&self.begin).bits(), timing.bits);
        let slots = timing.in_flight + 2 + u32::from(cancels);
        let (readers, slot_luts) = match self.pairing.is_in_order() {
            true => (1, 14),
            false => (
                2,
                20 + (tag_bits + slots) * (2 + u32::from(cancels)) * 3 / 4
                    + 28 * u32::from(has_bursts),
            ),
        };
        // A small memory is made of flip-flops and multiplexers.
        let muxes = if slots <= 4 {
            slots * (begin_bits + bits) / 2
        } else {
            0
        };
        let luts = 60 + 9 * timing.open_bits() + slots * slot_luts + readers * (bits + muxes);
        let cell = Cell::new("stopwatch", format!("{}_stopwatch", self.name), luts);
        Cell {
            memories: vec![(slots, begin_bits + bits); readers as usize],
            ..cell
        }
        .parameter("IN_FLIGHT", timing.in_flight)
        .parameter("BITS", bits)
        .parameter("OPEN_BITS", timing.open_bits())
        .parameter("SLOW", timing.slow)
        .parameter("TIMEOUT", timing.timeout)
        .parameter("TAG_BITS", tag_bits.max(1))
        .parameter("BEGIN_BITS", begin_bits)
        .parameter("END_BITS", Bundle(&self.end).bits())
        .parameter("TAGGED", u8::from(tag_bits > 0))
        .parameter("NESTED", u8::from(is_nested))
        .parameter("CANCELS", u8::from(cancels))
        .parameter("INSTANT", u8::from(is_instant))
        .parameter("BURSTS", u8::from(has_bursts))
        .parameter("STRICT", u8::from(timing.monitor.is_some()))
    }

    /// Returns the number of the summary. It comes before the span's end, so that in one cycle the two
    /// are in the order of what they cover.
    fn add_histogram(
        &self,
        source: &mut Source,
        timing: &Timing,
        results: &[(&'static str, Net)],
        (region, is_stuck): (Option<(Net, u32)>, &Net),
    ) -> usize {
        let (name, count_bits, open_bits) = (&self.name, timing.count_bits(), timing.open_bits());
        let sum_bits = count_bits + timing.in_flight.ilog2() + 1;
        let figures = [
            ("serial", 4),
            ("count", count_bits),
            ("sum", sum_bits),
            ("min", timing.bits),
            ("max", timing.bits),
            ("open", open_bits),
            ("most_open", open_bits),
            ("stuck", 1),
        ];
        let fields = Vec::from(figures.map(|(name, bits)| Field::unsigned(name, bits)));
        let period = timing.period;
        let summary = Event::new(format!("{name}_summary"), fields).at(Cadence::Sample { period });
        let summary = source.event(summary);
        let figures = source.payload(summary);
        for total in &self.totals {
            add_total(source, summary, total, count_bits);
        }
        if timing.monitor.is_some() {
            let (_, open) = results
                .iter()
                .find(|it| it.0 == "open")
                .expect("it is a result");
            let busy = Carried::new(Field::unsigned("busy", open_bits), open.clone());
            add_total(source, summary, &busy, count_bits);
        }

        let regions = region.as_ref().map_or(1, |(_, count)| *count);
        let region_bits = regions.ilog2() + 1;
        let mut fields = vec![
            Field::unsigned("bucket", 7),
            Field::unsigned("count", count_bits),
        ];
        fields.extend(
            region
                .as_ref()
                .map(|_| Field::unsigned("region", region_bits)),
        );
        let bucket = source.event(Event::new(format!("{name}_bucket"), fields));
        let (region, bucket_payload) = match region {
            Some((net, _)) => (net, source.payload(bucket)),
            None => (
                Net::LOW,
                Net::joined([source.payload(bucket), Net::Unused(1)]),
            ),
        };

        let luts = 150 + 3 * count_bits + sum_bits + 3 * timing.bits;
        let cell = Cell {
            memories: vec![(128 * (regions + 1), count_bits)],
            ..Cell::new("histogram", format!("{name}_histogram"), luts)
        };
        source.cells.push(
            cell.pins(results.iter().cloned())
                .parameter("BITS", timing.bits)
                .parameter("OPEN_BITS", open_bits)
                .parameter("COUNT_BITS", count_bits)
                .parameter("SUM_BITS", sum_bits)
                .parameter("REGIONS", regions)
                .pin("tick", Net::Tick)
                .pin("region", region)
                .pin("is_stuck", is_stuck.clone())
                .pin("summary_has_room", Net::Room(summary))
                .pin("summary_fired", Net::Fired(summary))
                .pin("summary", figures)
                .pin("bucket_has_room", Net::Room(bucket))
                .pin("bucket_fired", Net::Fired(bucket))
                .pin("bucket", bucket_payload),
        );
        summary
    }
}

/// Gives a summary a further field, with the sum of `step` since the last one.
fn add_total(source: &mut Source, summary: usize, step: &Carried, count_bits: u32) {
    let event = &mut source.events[summary];
    let (low, bits) = (
        event.payload_bits(),
        count_bits + (step.field.bits - 1).min(7),
    );
    event.fields.push(Field::unsigned(&step.field.name, bits));
    let cell = Cell::new(
        "total",
        format!("{}_{}", event.name, step.field.name),
        bits + 4,
    )
    .parameter("STEP_BITS", step.field.bits)
    .parameter("BITS", bits)
    .pin("restart", Net::Fired(summary))
    .pin("step", step.net.clone())
    .pin("total", source.payload(summary).part(low, bits));
    source.cells.push(cell);
}

/// Adds the event `<source>_stuck`, for one or two stopwatches with like fields.
pub(super) fn add_stuck(source: &mut Source, stopwatches: Vec<Overdue>) {
    let fields = stopwatches[0].fields.iter().map(|it| it.field.clone());
    let event = Event::new(format!("{}_stuck", source.name), fields.collect());
    let bits = event.payload_bits();
    let side = |index: usize| match stopwatches.get(index) {
        Some(it) => {
            let nets = it.fields.iter().map(|it| it.net.clone()).collect();
            (
                it.overdue.clone(),
                it.reported.clone(),
                laid_out(&event, nets),
            )
        }
        None => (Net::LOW, Net::Unused(1), Net::Zeros(bits)),
    };
    let (first, second) = (side(0), side(1));
    let waited = event.layout().find(|(_, field)| field.name == "waited");
    let kept_bits = waited.map_or(0, |(offset, _)| offset);
    let luts = 4 + bits * (stopwatches.len() as u32 - 1);
    let cell = Cell::new("stuck", format!("{}_source", event.name), luts);
    let event = source.event(event);
    source.cells.push(
        cell.parameter("BITS", bits)
            .parameter("KEPT_BITS", kept_bits)
            .pin(
                "blank",
                stopwatches.get(1).map_or(Net::LOW, |it| it.blank.clone()),
            )
            .pin("has_room", Net::Room(event))
            .pin("overdue", Net::joined([first.0, second.0]))
            .pin("reported", Net::joined([first.1, second.1]))
            .pin("first_fields", first.2)
            .pin("second_fields", second.2)
            .pin("fired", Net::Fired(event))
            .pin("payload", source.payload(event)),
    );
}
