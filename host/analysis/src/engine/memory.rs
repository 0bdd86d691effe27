//! What one stream's events so far have said, and so what its next one means.

use hwtrace_ctf as ctf;
use hwtrace_query::SubjectId;

use super::meters::{Meters, Sighting};
use super::pairing::Key;
use super::samples::Samples;
use super::sight::Phase;
use super::spans::{Out, Reach, Spans, TableId};
use super::threads::Processors;
use crate::catalog::{Class, Context, Edge, Part, Role, StreamFacts};
use crate::observer::{Meaning, Observer, Side};
use crate::stream::Stream;
use crate::value::Value;

/// Multiplying by this odd number spreads the bits of one tag before the next is added.
const TAG_MIXER: u64 = 0x9E37_79B9_7F4A_7C15;

/// What one stream shares with the others.
pub struct Shared<'a, O> {
    pub stream: &'a Stream,
    pub spans: &'a mut Spans,
    /// How many begins and ends there have been.
    pub sides: &'a mut u64,
    pub out: Out<'a, O>,
}

#[derive(Clone, Default)]
pub struct Memory {
    /// Whether the stream lacks nothing now.
    pub is_observed: bool,
    /// Whether it began as our emitter left its reset, with every count at 0.
    pub is_from_reset: bool,
    pub processors: Processors,
    pub meters: Meters,
    samples: Samples,
    /// By the span.
    tables: Vec<Option<TableId>>,
}

impl Memory {
    /// The value of a state, if that is known.
    pub fn state(&self, state: SubjectId) -> Option<&Value> {
        self.samples.states.get(&state)
    }

    /// A class passes from one phase to another.
    pub fn turn(
        &mut self,
        class: &Class,
        phases: (Phase, Phase),
        time: i64,
        shared: &mut Shared<impl Observer>,
    ) {
        let is_interrupted = phases.1 != Phase::Observed;
        match &class.role {
            Role::Span(part) => {
                let table = self.table(class, part, shared);
                shared
                    .spans
                    .turn(table, part.edge, phases, time, &mut shared.out);
            }
            Role::Measured(report) if matches!(phases.1, Phase::Observed | Phase::Lost) => {
                self.meters.meet(report)
            }
            Role::Measured(report) => {
                for meter in &report.meters {
                    (self.meters).stop(meter.subject, (shared.stream, time), shared.out.observer);
                }
            }
            Role::State { .. } if is_interrupted && self.state(class.subject).is_some() => {
                self.samples.states.remove(&class.subject);
                let observer = &mut shared.out.observer;
                observer.state(shared.stream, class.subject, time, None);
            }
            Role::Counter { bits, .. } if is_interrupted => {
                self.samples.interrupt(class.subject, Some(*bits))
            }
            Role::Handshake { .. } if is_interrupted => self.samples.interrupt(class.subject, None),
            _ => {}
        }
    }

    /// A thread may move between processors, and those may each have a stream.
    #[inline(always)]
    fn table(&mut self, class: &Class, part: &Part, shared: &mut Shared<impl Observer>) -> TableId {
        if self.tables.len() <= part.rule.subject {
            self.tables.resize(part.rule.subject + 1, None);
        }
        *self.tables[part.rule.subject].get_or_insert_with(|| {
            let moves = class.cpu.is_some() && part.rule.context != Context::Processor;
            let reach = match part.rule.is_split || moves {
                true => Reach::Recording(shared.stream.recording),
                false => Reach::Stream(shared.stream.id),
            };
            shared.spans.table(reach, &part.rule)
        })
    }

    /// Takes in an event whose values are in `row`.
    #[inline(always)]
    pub fn interpret(
        &mut self,
        (class, facts): (&Class, &StreamFacts),
        row: &[Value],
        (time, serial, raw): (i64, u64, &ctf::Event),
        shared: &mut Shared<impl Observer>,
    ) -> Meaning {
        let stream = shared.stream;
        let reset = || {
            let since_ns = raw.clock() as f64 * 1e9 / stream.hz() as f64;
            let dated = stream.dates.as_ref().map(|dates| dates.date_of(0));
            self.is_from_reset
                .then(|| dated.unwrap_or(time.saturating_sub(since_ns as i64)))
        };
        match class.role {
            Role::Span(ref part) => self.span(class, part, row, (time, serial, raw), shared),
            Role::Measured(ref report) => {
                let side = Side {
                    id: *shared.sides,
                    time,
                    cycle: raw.clock(),
                    stream: stream.id,
                    serial,
                    told_at: Some(time),
                    ..Side::default()
                };
                *shared.sides += 1;
                let seen = Sighting {
                    stream,
                    facts,
                    row,
                    side,
                    is_observed: self.is_observed,
                    reset: reset(),
                };
                self.meters.event(report, &seen, shared.out.observer)
            }
            Role::Counter { total, bits } => Meaning::Counter(self.samples.count(
                class.subject,
                &row[total],
                bits,
                (reset(), time),
            )),
            Role::Handshake {
                beats,
                stalls,
                longest,
            } => {
                let counts = [beats, stalls, longest].map(|field| &row[field]);
                let traffic =
                    self.samples
                        .traffic(class.subject, counts, (stream, facts), (reset(), time));
                if !self.is_observed {
                    self.samples.interrupt(class.subject, None);
                }
                Meaning::Handshake(traffic)
            }
            // Within a loss, the next change may be among what is missing.
            Role::State { .. } if !self.is_observed => Meaning::State {
                is_change: true,
                was_known: false,
            },
            Role::State { value } => {
                let (is_change, was_known) = self.samples.enter(class.subject, &row[value]);
                if is_change {
                    shared
                        .out
                        .observer
                        .state(stream, class.subject, time, Some(&row[value]));
                }
                Meaning::State {
                    is_change,
                    was_known,
                }
            }
            Role::Switch(switch) if self.is_observed => {
                let cpu = number(row, class.cpu);
                let place = (stream, cpu, time);
                if let Some(thread) =
                    self.processors
                        .switch(switch, row, place, shared.out.observer)
                {
                    for &table in self.tables.iter().flatten() {
                        shared
                            .spans
                            .name_thread(table, processor(stream, cpu), thread);
                    }
                }
                Meaning::Switch
            }
            _ => Meaning::Plain,
        }
    }

    #[inline(always)]
    fn span(
        &mut self,
        class: &Class,
        part: &Part,
        row: &[Value],
        (time, serial, raw): (i64, u64, &ctf::Event),
        shared: &mut Shared<impl Observer>,
    ) -> Meaning {
        let (stream, cpu) = (shared.stream, || number(row, class.cpu));
        let mix = |tags: u64, &tag: &usize| {
            let tag = number(row, Some(tag)).unwrap_or(0);
            tags.wrapping_mul(TAG_MIXER)
                .rotate_left(32)
                .wrapping_add(tag)
        };
        let thread = || number(row, class.thread).or_else(|| self.processors.thread(cpu()));
        let key = Key {
            tags: part.tags.iter().fold(0, mix),
            context: match part.rule.context {
                Context::Any => 0,
                Context::Processor => processor(stream, cpu()),
                Context::Thread => thread().unwrap_or_else(|| processor(stream, cpu())),
            },
        };
        let id = *shared.sides;
        *shared.sides += 1;
        let table = self.table(class, part, shared);
        let mut side = shared.spans.blank(table, part.edge);
        (side.id, side.time, side.cycle) = (id, time, raw.clock());
        (side.stream, side.serial) = (stream.id, serial);
        if side.values.len() != part.fields.len() {
            side.values = vec![(0, Value::Absent); part.fields.len()];
        }
        side.bytes = size_of_val(&side.values[..]);
        for ((field, value), &(here, there)) in side.values.iter_mut().zip(&part.fields) {
            *field = there;
            value.assign(&row[here]);
        }
        if !class.layout.is_fixed() {
            side.bytes += side
                .values
                .iter()
                .map(|(_, value)| value.heap_bytes())
                .sum::<usize>();
        }
        let count = part
            .count
            .and_then(|(field, bits)| Some((number(row, Some(field))?, bits)));
        shared
            .spans
            .event(table, part, (key, side, count), &mut shared.out);
        match part.edge {
            Edge::Begin => Meaning::Begin(id),
            Edge::End | Edge::Cancel => Meaning::End(id),
        }
    }
}

#[inline(always)]
fn number(row: &[Value], field: Option<usize>) -> Option<u64> {
    match row[field?] {
        Value::Unsigned(number) => Some(number),
        Value::Signed(number) => Some(number.cast_unsigned()),
        _ => None,
    }
}

/// A context that stands for a processor. It counts down from the top, where no thread's id lies.
#[inline]
fn processor(stream: &Stream, cpu: Option<u64>) -> u64 {
    !cpu.unwrap_or(0).wrapping_add((stream.id as u64) << 32)
}
