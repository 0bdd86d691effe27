//! A whole condition's comparators and terms, and the registers that hold them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use hwtrace_query::{
    BigInt, Case, Formula, Kind, Occasion, Operand, Operator, Query, QueryError, Subject,
    SubjectId, Test, Type,
};

use super::inputs::{Input, Inputs};
use super::logic::{Comparison, Number, Product, Sum};

/// The metadata's own limit.
pub const MAX_COMPARATORS: usize = 16;
const ON_THE_HOST: &str = "give this condition to the host's trigger";

/// When a product is tested.
#[derive(Clone, Default, PartialEq, Eq)]
struct Wake {
    events: BTreeSet<usize>,
    /// By word, the bits whose change does it.
    bits: BTreeMap<u32, u32>,
    at_start: bool,
}

/// Collects the cases of a condition.
pub struct Terms<'a> {
    query: &'a Query,
    subjects: &'a [Subject],
    inputs: &'a Inputs,
    /// By the chip's step.
    wakes: BTreeMap<(Product, usize), Wake>,
}

impl<'a> Terms<'a> {
    pub fn new(query: &'a Query, subjects: &'a [Subject], inputs: &'a Inputs) -> Self {
        Self {
            query,
            subjects,
            inputs,
            wakes: BTreeMap::new(),
        }
    }

    pub fn refuse(&self, place: &Range<usize>, cause: impl Into<String>, help: &str) -> QueryError {
        QueryError::new(self.query.text(), place.clone(), cause, help)
    }

    /// Makes `step` hold as soon as the condition runs.
    pub fn add_start(&mut self, step: usize) {
        self.wakes
            .entry((Product::new(), step))
            .or_default()
            .at_start = true;
    }

    /// Makes `step` hold when `case` does.
    pub fn add(&mut self, step: usize, case: &Case) -> Result<(), QueryError> {
        let id = match case.occasion {
            Occasion::Subject(id) => id,
            Occasion::Silent(..) => {
                let help = "write EVENT then no EVENT within TIME";
                return Err(self.refuse(
                    &case.place,
                    "the chip cannot time a silence from its start",
                    help,
                ));
            }
            Occasion::Open(..) => {
                let help =
                    "write SPAN_begin then no SPAN_end within TIME, if one is open at a time";
                return Err(self.refuse(&case.place, "the chip cannot time each open span", help));
            }
        };
        // A `!` brings in the emitter's own events too.
        if self.subjects[id].name.starts_with("hwtrace_") && is_negation(self.query, case) {
            return Ok(());
        }
        let (event, input) = self.input(id, &case.place)?;
        if event.kind != Kind::State {
            let bit = input
                .event_bit()
                .ok_or_else(|| self.unseen(event, &case.place))?;
            for product in self.products(&case.formula, false)? {
                self.wakes
                    .entry((product, step))
                    .or_default()
                    .events
                    .insert(bit);
            }
            return Ok(());
        }
        let value = self.number((id, 0), &case.place)?;
        for product in self.products(&case.formula, true)? {
            let bits = &mut self.wakes.entry((product, step)).or_default().bits;
            (value.pieces(&value.ones()))
                .for_each(|(word, mask)| *bits.entry(word).or_default() |= mask);
        }
        // As the condition begins to run, a state's value becomes known and has no edge.
        for product in self.products(&case.formula, false)? {
            self.wakes.entry((product, step)).or_default().at_start = true;
        }
        Ok(())
    }

    /// The event that stands for a subject: itself, or a span's end.
    fn input(
        &self,
        id: SubjectId,
        place: &Range<usize>,
    ) -> Result<(&'a Subject, &'a Input), QueryError> {
        let is_end = |it: &&Subject| it.part_of == Some(id) && it.name.ends_with("_end");
        let event = self
            .subjects
            .iter()
            .find(is_end)
            .unwrap_or(&self.subjects[id]);
        let input = self.inputs.get(&event.name);
        Ok((event, input.ok_or_else(|| self.unseen(event, place))?))
    }

    fn unseen(&self, event: &Subject, place: &Range<usize>) -> QueryError {
        let help = "it sees only sources on the emitter's clock, and of those only what `sees` in [trigger] lists";
        self.refuse(
            place,
            format!("the chip cannot test `{}` here", event.name),
            help,
        )
    }

    fn number(
        &self,
        (id, field): (SubjectId, usize),
        place: &Range<usize>,
    ) -> Result<Number, QueryError> {
        let (subject, (event, input)) = (&self.subjects[id], self.input(id, place)?);
        let field = &subject.fields[field];
        let position = event.fields.iter().position(|it| it.name == field.name);
        let is_of_begin = |it: &Subject| {
            it.part_of == Some(id)
                && it.name != event.name
                && it.is_begin
                && it.fields.contains(field)
        };
        let position = position.filter(|_| {
            field.name == "tag"
                || subject.measured.is_some()
                || !self.subjects.iter().any(is_of_begin)
        });
        match (position.and_then(|it| *input.places.get(it)?), &field.ty) {
            (Some(place), &Type::Integer { bits, signed, .. }) => Ok(Number {
                place,
                bits,
                signed,
            }),
            (_, Type::Duration) => {
                let help = match subject.measured {
                    Some(_) => format!("test {}.cycles", event.name),
                    None => format!(
                        "write {0}_begin then no {0}_end within TIME; or {ON_THE_HOST}",
                        subject.name
                    ),
                };
                Err(self.refuse(place, "the chip cannot test a span's `duration`", &help))
            }
            _ if position.is_none() => {
                let cause = format!(
                    "the chip cannot keep the begin's `{}` until the span ends",
                    field.name
                );
                Err(self.refuse(
                    place,
                    cause,
                    &format!("test {}_begin.{}", subject.name, field.name),
                ))
            }
            _ => Err(self.refuse(
                place,
                format!("the chip cannot compare `{}`", field.name),
                ON_THE_HOST,
            )),
        }
    }

    fn products(&self, formula: &Formula, is_edge: bool) -> Result<BTreeSet<Product>, QueryError> {
        let sum = self.sum(formula, true, is_edge)?;
        sum.0.ok_or_else(|| {
            self.refuse(
                &(0..self.query.text().len()),
                "this needs more comparators than a device can have",
                ON_THE_HOST,
            )
        })
    }

    /// That `formula` holds or not.
    fn sum(&self, formula: &Formula, holds: bool, is_edge: bool) -> Result<Sum, QueryError> {
        let joined = |is_all: bool, parts: &[Formula]| {
            let parts = parts.iter().map(|part| self.sum(part, holds, is_edge));
            Ok(Sum::joined(
                is_all == holds,
                parts.collect::<Result<Vec<_>, _>>()?,
            ))
        };
        match formula {
            Formula::Test(Test {
                operand: Operand::Previous,
                ..
            }) => Ok(Sum::constant(is_edge == holds)),
            Formula::Test(test) => self.test(test, holds),
            Formula::Not(inner) => self.sum(inner, !holds, is_edge),
            Formula::All(parts) => joined(true, parts),
            Formula::Any(parts) => joined(false, parts),
        }
    }

    fn test(&self, test: &Test, holds: bool) -> Result<Sum, QueryError> {
        let number = self.number((test.subject, test.field), &test.place)?;
        let compared = |operator, value: BigInt, holds| {
            number.compared(test.mask.as_ref(), operator, &value, holds)
        };
        Ok(match &test.operand {
            Operand::Label(ranges) => {
                let is_within = holds == (test.operator == Operator::Equal);
                let ranges = ranges
                    .iter()
                    .map(|range| match (*range.start(), *range.end()) {
                        (first, last) if first == last => {
                            compared(Operator::Equal, first.into(), is_within)
                        }
                        (first, last) => {
                            let bounds = [
                                (Operator::GreaterOrEqual, first),
                                (Operator::LessOrEqual, last),
                            ];
                            Sum::joined(
                                is_within,
                                bounds.map(|(it, bound)| compared(it, bound.into(), is_within)),
                            )
                        }
                    });
                Sum::joined(!is_within, ranges)
            }
            Operand::Integer(value) => compared(test.operator, value.clone(), holds),
            other => unreachable!("an integer is not compared with {other:?}"),
        })
    }

    /// The values of the registers from `first` on, for a chip with so many comparators. `rivals` has,
    /// for each step, a bit for each step that it is a rival of.
    pub fn registers(
        &self,
        (first, built): (u16, usize),
        rivals: Option<&[u32]>,
    ) -> Result<Vec<(u16, u32)>, QueryError> {
        let (terms, mut comparators) = (self.terms(), Vec::new());
        for comparison in terms.iter().flat_map(|(product, ..)| product.keys()) {
            comparators.extend(Some(*comparison).filter(|it| !comparators.contains(it)));
        }
        let movers = Vec::from_iter(
            terms
                .iter()
                .map(|(_, wake, _)| movers(wake, &mut comparators)),
        );
        let needed = comparators.len().max(terms.len());
        if needed > built {
            let help = match needed {
                ..=MAX_COMPARATORS => {
                    format!("set comparators = {needed} in [trigger], and build it again")
                }
                _ => format!("simplify it, or {ON_THE_HOST}"),
            };
            let cause = format!("this needs {needed} comparators, and the device has {built}");
            return Err(self.refuse(&(0..self.query.text().len()), cause, &help));
        }

        let (mut registers, event_words) = (Vec::new(), self.inputs.event_words());
        let mask = |members: &mut dyn Iterator<Item = usize>| {
            members.fold(0, |mask, it| mask | 1_u32 << (it % 32))
        };
        for index in 0..built {
            let mut set = |offset: usize, value| {
                registers.push((first + (16 * index + offset) as u16, value))
            };
            if let Some(comparison) = comparators.get(index) {
                set(0, comparison.mask);
                set(1, !comparison.value);
                set(2, comparison.word << 1 | u32::from(comparison.is_order));
            }
            let Some(((product, wake, steps), movers)) = terms.get(index).zip(movers.get(index))
            else {
                // A trigger's term is idle without steps, and a filter's without events.
                match rivals {
                    Some(_) => set(5, 0),
                    None => (0..event_words).for_each(|word| set(8 + word, 0)),
                }
                continue;
            };
            let having = |outcome| {
                mask(
                    &mut (0..comparators.len())
                        .filter(|&it| product.get(&comparators[it]) == Some(&outcome)),
                )
            };
            set(3, having(true) | having(false) << 16);
            if let Some(rivals) = rivals {
                set(
                    4,
                    mask(&mut movers.iter().copied()) | u32::from(wake.at_start) << 16,
                );
                let rival_of = steps.iter().fold(0, |all, &step| all | rivals[step]);
                set(5, mask(&mut steps.iter().copied()) | rival_of << 16);
            }
            for word in 0..event_words {
                set(
                    8 + word,
                    mask(&mut wake.events.range(32 * word..32 * (word + 1)).copied()),
                );
            }
        }
        Ok(registers)
    }

    /// Each with its steps. Steps that are alike share theirs.
    fn terms(&self) -> Vec<(&Product, &Wake, Vec<usize>)> {
        let mut terms: Vec<(&Product, &Wake, Vec<usize>)> = Vec::new();
        for ((product, step), wake) in &self.wakes {
            match terms
                .iter_mut()
                .rev()
                .take_while(|it| it.0 == product)
                .find(|it| it.1 == wake)
            {
                Some((.., steps)) => steps.push(*step),
                None => terms.push((product, wake, vec![*step])),
            }
        }
        terms
    }
}

/// The comparators whose bits together are just those of `wake`. It adds any that are missing.
fn movers(wake: &Wake, comparators: &mut Vec<Comparison>) -> Vec<usize> {
    let mut movers = Vec::new();
    for (&word, &mask) in &wake.bits {
        let within = (0..comparators.len())
            .filter(|&it| comparators[it].word == word && comparators[it].mask & !mask == 0);
        let within = Vec::from_iter(within);
        if within.iter().fold(0, |all, &it| all | comparators[it].mask) == mask {
            movers.extend(within);
        } else {
            movers.push(comparators.len());
            comparators.push(Comparison {
                word,
                mask,
                value: 0,
                is_order: false,
            });
        }
    }
    movers
}

/// A `!` gives a case to every event but those that it rules out altogether.
pub fn is_negation(query: &Query, case: &Case) -> bool {
    query.text()[case.place.clone()].starts_with('!')
}
