//! From an order to the commands that set an emitter's registers.
//!
//! A condition is stopped while its registers change, and its last command starts it. So the chip never
//! goes by half of one.

use hwtrace_analysis::Catalog;
use hwtrace_analysis::figures::printable;
use hwtrace_ctf::EnvValue;
use hwtrace_query::{Condition, Kind, Occasion, Query, QueryError, Step, Subject, SubjectId};

use super::inputs::Inputs;
use super::terms::{MAX_COMPARATORS, Terms, is_negation};
use super::watch::{self, View};
use crate::control::command::{Code, Command};
use crate::control::order::{After, Order, Refusal};
use crate::layout::{Lane, Layout};
use crate::registers::{self, MAX_TEXT_BYTES, TEXT_BYTES, mode};

/// What the trace says of a trigger that fires as soon as it is armed.
const AT_ONCE: &str = "at once";
const MAX_STEPS: usize = 16;

/// The bits of a step's second register.
const AT_ONCE_BIT: u32 = 1;
const IS_FIRST: u32 = 2;
const IS_TIMED: u32 = 4;
const IS_ABSENT: u32 = 8;

type Writes = Vec<(u16, u32)>;

/// What a device's metadata says can be chosen at run time.
pub struct Loader {
    catalog: Catalog,
    lanes: Vec<Lane>,
    program: Option<Program>,
    hz: u64,
}

struct Program {
    comparators: usize,
    steps: usize,
    trigger: Inputs,
    filter: Option<Inputs>,
    /// Whether its description gives the trigger something to wait for.
    has_cause: bool,
}

impl Loader {
    /// Stops any condition, ends any firing, and keeps the trigger from firing again.
    pub const HOLD: [Command; 3] = [
        set((registers::TRIGGER_MODE, mode::IS_LOADED)),
        Command::PROBE,
        Command::to_all(Code::Arm, 0),
    ];

    /// The device has a `name` if there are several.
    pub fn new(layout: &Layout, name: &str, hz: u64) -> Self {
        let (metadata, mut catalog) = (layout.recast_decoder().metadata(), Catalog::default());
        catalog.learn(metadata, name);
        let lanes = layout
            .expansion
            .as_ref()
            .map_or(Vec::new(), |it| it.lanes.clone());
        let env = |key: &str| metadata.env(&format!("hwtrace_program_{key}"));
        let count = |key, most| match env(key)? {
            EnvValue::Integer(count) => usize::try_from(*count)
                .ok()
                .filter(|it| (1..=most).contains(it)),
            EnvValue::Text(_) => None,
        };
        let inputs = |key| match env(key)? {
            EnvValue::Text(list) => Some(Inputs::new(list, &lanes)),
            EnvValue::Integer(_) => None,
        };
        let program = || {
            Some(Program {
                comparators: count("comparators", MAX_COMPARATORS)?,
                steps: count("steps", MAX_STEPS)?,
                trigger: inputs("trigger")?,
                filter: inputs("filter"),
                has_cause: env("has_cause").is_some(),
            })
        };
        Self {
            program: program(),
            catalog,
            lanes,
            hz,
        }
    }

    /// The commands that carry out `order` beside these `settings`, if it is one that sets registers.
    pub fn commands(&self, order: &Order, settings: &[Order]) -> Result<Vec<Command>, Refusal> {
        let kept = settings.iter().filter(|it| !order.overrides(it));
        self.check_sources(&Vec::from_iter(kept.chain([order])))?;
        let (before, writes) = match order {
            Order::Watch { .. } => (&[][..], self.lane_changes(order, settings)?),
            Order::Only { condition } => (&[][..], self.filter(&condition.parse()?)?),
            Order::Trigger {
                condition,
                after,
                once,
            } => {
                let program = self.trigger(&condition.parse()?, *after, *once)?;
                (
                    &Self::HOLD[..],
                    [self.lane_changes(order, settings)?, program].concat(),
                )
            }
            Order::Stream if self.streams() => (&Self::HOLD[..], self.endless_trigger()?),
            _ => Default::default(),
        };
        Ok(Vec::from_iter(
            before.iter().copied().chain(writes.into_iter().map(set)),
        ))
    }

    /// The comparators read a state's value in any case, but see no event of a source that is off.
    fn check_sources(&self, settings: &[&Order]) -> Result<(), Refusal> {
        let Some(text) = settings.iter().find_map(|it| it.trigger_text()) else {
            return Ok(());
        };
        let is_off = |name: &&str| {
            let mut own = settings.iter().filter(|it| it.applies_to(name));
            let last = own.rfind(|it| matches!(it, Order::Switch { .. }));
            matches!(last, Some(Order::Switch { on: false, .. }))
        };
        let query: Query = text.parse()?;
        let steps = query.check(self.subjects())?.steps;
        let cases = steps.iter().flat_map(|step| &step.cases);
        let named = cases.filter(|case| !is_negation(&query, case));
        let events = (named.filter_map(|case| case.occasion.subject()))
            .filter(|&id| self.subjects()[id].kind != Kind::State);
        let off = events.map(|id| self.catalog.source_of(id)).find(is_off);
        off.map_or(Ok(()), |name| Err(Refusal::SourceOff(printable(name))))
    }

    /// Whether [`Order::Stream`] has anything to do.
    fn streams(&self) -> bool {
        self.program.as_ref().is_some_and(|it| !it.has_cause)
    }

    /// The commands that bring back what a reset would, of each kind of setting that `is_meant`.
    pub fn undo(&self, is_meant: impl Fn(fn(&Order) -> bool) -> bool) -> Vec<Command> {
        let mut writes = Vec::new();
        if let Some(program) = &self.program {
            if is_meant(Order::is_trigger) {
                writes.push((registers::TRIGGER_MODE, 0));
            }
            if program.filter.is_some() && is_meant(|it| matches!(it, Order::Only { .. })) {
                writes.push((registers::FILTER_MODE, 0));
            }
        }
        if is_meant(Order::chooses_signals) {
            writes.extend(
                self.lanes
                    .iter()
                    .flat_map(|lane| View::default().registers(lane)),
            );
        }
        writes.into_iter().map(set).collect()
    }

    fn subjects(&self) -> &[Subject] {
        self.catalog.subjects()
    }

    fn program(&self) -> Result<&Program, Refusal> {
        self.program.as_ref().ok_or(Refusal::NotProgrammable)
    }

    /// Those for the lanes that `order` gives another view than the `settings` do.
    fn lane_changes(&self, order: &Order, settings: &[Order]) -> Result<Writes, Refusal> {
        let kept = settings.iter().filter(|it| !order.overrides(it));
        let views = self.views(kept.chain([order]))?;
        let is_known = settings.iter().any(Order::chooses_signals);
        let earlier = is_known.then(|| self.views(settings.iter())).transpose()?;
        let changed =
            (0..views.len()).filter(|&it| earlier.as_ref().is_none_or(|old| old[it] != views[it]));
        Ok(changed
            .flat_map(|it| views[it].registers(&self.lanes[it]))
            .collect())
    }

    fn views<'o>(&self, orders: impl Iterator<Item = &'o Order>) -> Result<Vec<View>, Refusal> {
        let (mut asked, mut needed) = (Vec::new(), Vec::new());
        for order in orders {
            match order {
                Order::Watch { patterns } => asked = watch::matching(patterns, self.subjects())?,
                Order::Trigger { condition, .. } => {
                    let steps = condition.parse::<Query>()?.check(self.subjects())?.steps;
                    for case in steps.iter().flat_map(|step| &step.cases) {
                        let tested = case.formula.tests().into_iter().map(|test| test.subject);
                        needed.extend(
                            tested
                                .chain(case.occasion.subject())
                                .map(|id| &*self.subjects()[id].name),
                        );
                    }
                }
                _ => {}
            }
        }
        watch::views(&self.lanes, &asked, &needed)
            .map_err(|names| Refusal::Apart(names.map(String::from)))
    }

    fn filter(&self, query: &Query) -> Result<Writes, Refusal> {
        let program = self.program()?;
        let inputs = program.filter.as_ref().ok_or(Refusal::NoFilter)?;
        let steps = query.check(self.subjects())?.steps;
        let mut terms = Terms::new(query, self.subjects(), inputs);
        if let Some(step) = steps.get(1).or(steps.first().filter(|it| it.times > 1)) {
            return Err(terms
                .refuse(
                    &step.place,
                    "a filter looks at one event at a time",
                    "leave this out",
                )
                .into());
        }
        let cases = &steps[0].cases;
        let is_of_state = |id: SubjectId| self.subjects()[id].kind == Kind::State;
        let lacks_case = |&(id, it): &(SubjectId, &Subject)| {
            it.kind != Kind::Span && cases.iter().all(|case| case.occasion.subject() != Some(id))
        };
        let ruled_out = self.subjects().iter().enumerate().find(lacks_case);
        if let Some((case, (_, event))) = cases
            .iter()
            .find(|it| is_negation(query, it))
            .zip(ruled_out)
        {
            let cause = format!("a filter cannot drop all of `{}`", event.name);
            return Err(terms
                .refuse(&case.place, cause, "switch its source off instead")
                .into());
        }
        for case in cases {
            let is_plain = |&id: &SubjectId| {
                !is_of_state(id) && inputs.get(&self.subjects()[id].name).is_some()
            };
            match case.occasion.subject() {
                Some(id) if is_plain(&id) => terms.add(0, case)?,
                _ if is_negation(query, case) => {}
                _ => {
                    let cause = "the chip can drop only the events of a [[stream.event]] that its trigger sees";
                    let help = "name such an event, as in `req.length > 100 && phase == busy`";
                    return Err(terms.refuse(&case.place, cause, help).into());
                }
            }
        }
        let terms = terms.registers((registers::FIRST_FILTER_TERM, program.comparators), None)?;
        let [off, on] = [0, 1].map(|mode| vec![(registers::FILTER_MODE, mode)]);
        Ok([off, terms, text(query)?, on].concat())
    }

    fn trigger(&self, query: &Query, after: After, once: bool) -> Result<Writes, Refusal> {
        let program = self.program()?;
        let condition = query.check(self.subjects())?;
        let mut terms = Terms::new(query, self.subjects(), &program.trigger);
        let needed = condition.steps.len();
        let Some(first) = program.steps.checked_sub(needed) else {
            let cause = format!(
                "this has {needed} steps, and the device has {}",
                program.steps
            );
            let help = format!("set steps = {needed} in [trigger], and build it again");
            return Err(terms
                .refuse(&condition.steps[program.steps].place, cause, &help)
                .into());
        };
        let (mut writes, mut rivals) = (Vec::new(), vec![0; program.steps]);
        for (index, step) in condition.steps.iter().enumerate() {
            step.cases
                .iter()
                .try_for_each(|case| terms.add(first + index, case))?;
            condition
                .rivals_of(index)
                .for_each(|it| rivals[first + it] |= 1 << (first + index));
            writes.extend(step_registers(
                first + index,
                self.countdown(&condition, index, &terms)?,
            ));
        }
        writes.extend(terms.registers(
            (registers::FIRST_TRIGGER_TERM, program.comparators),
            Some(&rivals),
        )?);
        writes.extend(text(query)?);
        let mode = match after.cycles(self.hz)? {
            None if after == After::Described => 0,
            None => mode::HAS_AFTER | mode::IS_ENDLESS,
            Some(cycles) => {
                writes.push((registers::AFTER, (cycles - 1).wrapping_neg()));
                mode::HAS_AFTER | if cycles == 1 { mode::AFTER_IS_ONE } else { 0 }
            }
        };
        let mode = mode::IS_LOADED | mode::RUNS | mode | if once { mode::ONCE } else { 0 };
        writes.push((registers::TRIGGER_MODE, mode));
        Ok(writes)
    }

    /// One that fires as soon as it is armed, and stays so.
    fn endless_trigger(&self) -> Result<Writes, Refusal> {
        let (program, query) = (self.program()?, AT_ONCE.parse()?);
        let (mut terms, last) = (
            Terms::new(&query, self.subjects(), &program.trigger),
            program.steps - 1,
        );
        terms.add_start(last);
        let place = (registers::FIRST_TRIGGER_TERM, program.comparators);
        let terms = terms.registers(place, Some(&vec![0; program.steps]))?;
        let mode = mode::IS_LOADED | mode::RUNS | mode::HAS_AFTER | mode::IS_ENDLESS;
        let step = step_registers(last, (0, IS_FIRST)).to_vec();
        Ok([
            step,
            terms,
            text(&query)?,
            vec![(registers::TRIGGER_MODE, mode)],
        ]
        .concat())
    }

    /// What a step counts to, and the bits that say what it counts.
    fn countdown(
        &self,
        condition: &Condition,
        index: usize,
        terms: &Terms,
    ) -> Result<(u32, u32), QueryError> {
        let Step {
            cases,
            is_absent,
            times,
            within,
            place,
        } = &condition.steps[index];
        let Some(limit) = within else {
            let is_state = |it: &Occasion| {
                it.subject()
                    .is_some_and(|id| self.subjects()[id].kind == Kind::State)
            };
            if *times > 1 && cases.len() > 1 && !cases.iter().all(|it| is_state(&it.occasion)) {
                let cause = "the chip counts cycles, and two of these can come in one";
                return Err(terms.refuse(place, cause, "count one kind of event"));
            }
            return Ok((times - 1, if index == 0 { IS_FIRST } else { 0 }));
        };
        let cycles = u32::try_from(limit.cycles(self.hz).0).ok();
        let count = cycles
            .and_then(|it| it.checked_sub((*is_absent).into()))
            .ok_or_else(|| {
                let cause = format!(
                    "the chip waits for {} to {} cycles",
                    u8::from(*is_absent),
                    u32::MAX
                );
                terms.refuse(place, cause, "choose another time")
            })?;
        Ok((count, if *is_absent { IS_ABSENT } else { IS_TIMED }))
    }
}

const fn set((address, value): (u16, u32)) -> Command {
    Command {
        code: Code::Set,
        source: address,
        value,
    }
}

fn step_registers(step: usize, (count, kind): (u32, u32)) -> [(u16, u32); 2] {
    let first = registers::FIRST_STEP + 2 * step as u16;
    let at_once = if count == 0 { AT_ONCE_BIT } else { 0 };
    [(first, count.wrapping_neg()), (first + 1, kind | at_once)]
}

/// The device repeats these, which puts the text into the trace.
fn text(query: &Query) -> Result<Writes, QueryError> {
    let text = query.text();
    if text.len() > MAX_TEXT_BYTES {
        let cause = format!("a condition for the chip has at most {MAX_TEXT_BYTES} bytes");
        return Err(QueryError::new(text, 0..0, cause, "shorten it"));
    }
    let word = |(position, bytes): (u8, &[u8])| {
        let mut word = [0, 0, 0, position];
        word[..bytes.len()].copy_from_slice(bytes);
        (registers::TEXT, u32::from_le_bytes(word))
    };
    Ok((0..=u8::MAX)
        .zip([text.as_bytes(), &[0]].concat().chunks(TEXT_BYTES))
        .map(word)
        .collect())
}
