//! What a generated emitter's metadata and its own stream say of it.

use std::collections::HashMap;
use std::fmt::{self, Display};

use hwtrace_analysis::figures::printable;
use hwtrace_analysis::has_history;
use hwtrace_ctf::{EnvValue, Event, Metadata, Scope, Value};

use super::command::{Code, Command, EVERY_SOURCE, PERIOD_CYCLES};
use super::order::{Order, Period, Refusal, nearest_cycles};
use crate::registers::{TRIGGER_MODE, mode};

const VERSION_KEY: &str = "hwtrace_control_version";
const VERSION: i64 = 1;
const CONTROL_EVENT: &str = "hwtrace_control";
const TRIGGER_EVENT: &str = "hwtrace_trigger";

/// An emitter with a control channel, a trigger, or both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Device {
    /// What can be switched, in the order declared. Empty without a control channel.
    pub sources: Vec<Source>,
    /// Whether it has a trigger.
    pub has_trigger: bool,
    /// Whether that takes a condition from the host.
    pub is_programmable: bool,
    /// What the trigger last said, if anything.
    pub trigger: Option<Trigger>,
    /// Why it could not take the last condition or signals that it was given.
    pub refusal: Option<String>,
    /// The register of that name.
    trigger_mode: u32,
    /// Whether a condition that fires once has done so.
    pub(super) is_spent: bool,
    version: Option<i64>,
    /// Ties commands to this design.
    pub(super) key: u32,
    /// Whether each stream keeps a history. The emitter's own stream follows these.
    pub(super) histories: Vec<bool>,
    /// The cycle in which each stream's latest packet ended, and that clock's frequency.
    pub(super) ends: Vec<u64>,
    pub(super) hz: u64,
}

/// One of a device's sources.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// As in the description.
    pub name: String,
    /// False once the device has said that it is off.
    pub on: bool,
    /// Its clock's frequency, if it has a period.
    hz: Option<u64>,
}

/// The report of a device's trigger.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trigger {
    /// What it is doing.
    pub state: TriggerState,
    /// What fired it, unless it is armed.
    pub cause: String,
    /// How often it has fired since the device's reset; this wraps.
    pub count: u16,
}

/// What a trigger is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TriggerState {
    /// The streams keep their history, and send nothing.
    Armed,
    /// They send it, and what follows.
    Fired,
    /// They send what is left, before it is armed again.
    Draining,
}

/// The same as a user would put it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// It waits for the rest of a condition.
    Loading,
    /// Its condition was to fire once, and all that this caught has been sent.
    Spent,
    /// It goes by its description, or by a condition that runs.
    In(TriggerState),
}

impl Display for Activity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Loading => "loading",
            Self::Spent => "spent",
            Self::In(TriggerState::Armed) => "armed",
            Self::In(TriggerState::Fired) => "fired",
            Self::In(TriggerState::Draining) => "draining",
        })
    }
}

/// An event of the emitter's own stream.
pub(super) enum Report {
    /// With whether a source was off until then.
    Obeyed(Command, bool),
    Trigger(Trigger),
}

impl Device {
    /// The device that `metadata` describes, if it is such an emitter.
    pub fn of(metadata: &Metadata) -> Option<Self> {
        let env = metadata
            .env
            .iter()
            .map(|(key, value)| (key.as_str(), value));
        let env: HashMap<&str, &EnvValue> = env.collect();
        let text = |key: String| match env.get(key.as_str())? {
            EnvValue::Text(text) => Some(printable(text)),
            EnvValue::Integer(_) => None,
        };
        let number = |key: String| match env.get(key.as_str())? {
            EnvValue::Integer(number) => Some(*number),
            EnvValue::Text(_) => None,
        };

        let (own, declared) = metadata.streams.split_last()?;
        let has_trigger = own.events.iter().any(|event| event.name == TRIGGER_EVENT);
        let version = number(VERSION_KEY.into());
        if text(format!("hwtrace_stream_{}", own.id))? != "hwtrace" {
            return None;
        }
        let sources = (1..=u16::MAX).map_while(|id| {
            Some(Source {
                name: text(format!("hwtrace_source_{id}"))?,
                on: true,
                hz: number(format!("hwtrace_source_{id}_hz")).map(i64::cast_unsigned),
            })
        });
        let key = u32::from_le_bytes(*metadata.uuid?.as_bytes().first_chunk()?);
        let hz = metadata.clock_of(own)?.frequency_hz;
        (has_trigger || version.is_some()).then(|| Self {
            sources: sources.collect(),
            has_trigger,
            is_programmable: number("hwtrace_program_steps".into()).is_some(),
            trigger: None,
            refusal: None,
            trigger_mode: 0,
            is_spent: false,
            version,
            key,
            ends: vec![0; metadata.streams.len()],
            hz,
            histories: declared
                .iter()
                .map(|s| has_history(metadata, s.id))
                .collect(),
        })
    }

    /// Whether it has a control channel that this version can use.
    pub fn takes_orders(&self) -> bool {
        self.version == Some(VERSION)
    }

    /// What its trigger is doing, once it has said.
    pub fn activity(&self) -> Option<Activity> {
        Some(match self.trigger.as_ref()?.state {
            _ if self.trigger_mode == mode::IS_LOADED => Activity::Loading,
            TriggerState::Armed if self.is_spent => Activity::Spent,
            state => Activity::In(state),
        })
    }

    /// Whether it goes by a loaded condition.
    pub(super) fn is_running(&self) -> bool {
        self.trigger_mode & mode::RUNS != 0
    }

    pub(super) fn fires_once(&self) -> bool {
        self.trigger_mode & mode::ONCE != 0
    }

    /// It and some `others` as one device, in which its sources have its `name` before theirs.
    pub(crate) fn joined(&self, name: &str, others: Option<Self>) -> Self {
        let mut all = others.unwrap_or_else(|| Self {
            sources: Vec::new(),
            ..self.clone()
        });
        let dot = if name.is_empty() { "" } else { "." };
        let named = |it: &Source| Source {
            name: format!("{name}{dot}{}", it.name),
            ..it.clone()
        };
        all.sources.extend(self.sources.iter().map(named));
        all.has_trigger |= self.has_trigger;
        all.refusal = all.refusal.or(self.refusal.clone());
        all.is_programmable |= self.is_programmable;
        (all.trigger, all.version) = (
            all.trigger.or(self.trigger.clone()),
            all.version.or(self.version),
        );
        all
    }

    /// The commands that undo whatever another capture has set, and leave these `settings` alone.
    pub(super) fn defaults(&self, settings: &[Order]) -> Vec<Command> {
        let mut commands = Vec::new();
        for code in [Code::Enable, Code::Period] {
            let is_alike =
                |it: &&Order| matches!(it, Order::Switch { .. }) == (code == Code::Enable);
            let is_set = |it: &Source| {
                settings
                    .iter()
                    .filter(is_alike)
                    .any(|order| order.applies_to(&it.name))
            };
            let sources = self.sources.iter().zip(1..=u16::MAX);
            let sources = sources.filter(|(it, _)| code == Code::Enable || it.hz.is_some());
            let unset = Vec::from_iter(
                sources
                    .clone()
                    .filter(|(it, _)| !is_set(it))
                    .map(|(_, id)| id),
            );
            let ids = match !unset.is_empty() && unset.len() == sources.count() {
                true => vec![EVERY_SOURCE],
                false => unset,
            };
            commands.extend(ids.into_iter().map(|source| Command {
                code,
                source,
                value: 0,
            }));
        }
        commands
    }

    /// The latest cycle that the emitter's own stream has shown.
    pub(super) fn cycle(&self) -> u64 {
        self.ends[self.histories.len()]
    }

    /// The commands that carry out `order`, but for those that set registers.
    pub(super) fn commands(&self, order: &Order) -> Result<Vec<Command>, Refusal> {
        match self.version {
            None => return Err(Refusal::NoChannel),
            Some(VERSION) => {}
            Some(_) => return Err(Refusal::LaterVersion),
        }
        Ok(match order {
            Order::Switch { source, on } => vec![Command {
                code: if *on { Code::Enable } else { Code::Disable },
                source: self.number_of(source)?,
                value: 0,
            }],
            Order::Period { source, period } => self.periods(source, *period)?,
            Order::Announce => vec![Command::to_all(Code::Announce, 0)],
            Order::Arm | Order::Fire if !self.has_trigger => return Err(Refusal::NoTrigger),
            Order::Arm => vec![Command::PROBE, Command::to_all(Code::Arm, 0)],
            Order::Fire => vec![Command::PROBE, Command::to_all(Code::Fire, 0)],
            Order::Watch { .. } | Order::Trigger { .. } | Order::Only { .. } | Order::Stream => {
                Vec::new()
            }
        })
    }

    fn number_of(&self, name: &str) -> Result<u16, Refusal> {
        if name == Order::EVERY_SOURCE {
            return Ok(EVERY_SOURCE);
        }
        let names = || self.sources.iter().map(|source| source.name.as_str());
        let found = names().zip(1..=u16::MAX).find(|(each, _)| *each == name);
        found.map(|(_, id)| id).ok_or_else(|| Refusal::NoSource {
            name: printable(name),
            known: Vec::from_iter(names()).join(", "),
        })
    }

    /// One command for each source, since their clocks may differ.
    fn periods(&self, name: &str, period: Period) -> Result<Vec<Command>, Refusal> {
        let named = self.number_of(name)?;
        let mut commands = Vec::new();
        for (source, id) in self.sources.iter().zip(1..=u16::MAX) {
            if let Some(hz) = source.hz.filter(|_| [EVERY_SOURCE, id].contains(&named)) {
                commands.push(Command {
                    code: Code::Period,
                    source: id,
                    value: period_value(period, &source.name, hz)?,
                });
            }
        }
        if commands.is_empty() {
            return Err(Refusal::NoPeriod(name.into()));
        }
        Ok(commands)
    }

    pub(super) fn obeyed(&mut self, command: Command) {
        let on = match command.code {
            Code::Enable => true,
            Code::Disable => false,
            Code::Arm => return self.is_spent = false,
            Code::Set if command.source == TRIGGER_MODE => {
                return self.trigger_mode = command.value;
            }
            _ => return,
        };
        for (source, id) in self.sources.iter_mut().zip(1..=u16::MAX) {
            if [EVERY_SOURCE, id].contains(&command.source) {
                source.on = on;
            }
        }
    }

    pub(super) fn was_reset(&mut self) {
        self.obeyed(Command::to_all(Code::Enable, 0));
        (self.trigger, self.trigger_mode, self.is_spent) = (None, 0, false);
    }
}

fn period_value(period: Period, name: &str, hz: u64) -> Result<u32, Refusal> {
    let cycles = match period {
        Period::Described => return Ok(0),
        Period::Cycles(cycles) => cycles.into(),
        Period::Time(time) => nearest_cycles(time, hz),
    };
    let value = u32::try_from(cycles).ok();
    let value = value.filter(|value| PERIOD_CYCLES.contains(value));
    let name = name.to_owned();
    value.ok_or(Refusal::PeriodOutOfRange { name, cycles })
}

impl Report {
    pub fn of(event: &Event) -> Option<Self> {
        use TriggerState::{Armed, Draining, Fired};

        let fields = event.value(Scope::Payload).ok()??;
        let number = |name| fields.get(name)?.integer();
        match event.class().name.as_str() {
            CONTROL_EVENT => Some(Self::Obeyed(
                Command {
                    code: Code::of(number("command")?)?,
                    source: number("source")?.try_into().ok()?,
                    value: number("value")?.try_into().ok()?,
                },
                number("all_on") == Some(0),
            )),
            TRIGGER_EVENT => {
                let Value::Enum(cause, causes) = fields.get("cause")? else {
                    return None;
                };
                let state = usize::try_from(number("state")?).ok()?;
                Some(Self::Trigger(Trigger {
                    state: *[Armed, Fired, Draining].get(state)?,
                    cause: printable(causes.labels(*cause).next()?),
                    count: number("count")?.try_into().ok()?,
                }))
            }
            _ => None,
        }
    }
}
