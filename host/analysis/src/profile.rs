//! Samples of a program counter, by function.

use std::collections::BTreeMap;

use foldhash::HashMap;
use hwtrace_query::{Field, Kind, Lookup, Subject, SubjectId};

use crate::observer::{Event, Observer};
use crate::stream::{Stream, StreamId};
use crate::symbols::Elf;
use crate::value::Value;

/// Past so many different addresses in one profile, later ones count as in no function.
const MOST_ADDRESSES: usize = 1 << 20;

/// The field by which a subject samples a program counter, if it is declared so: a gauge's last value,
/// a state's value, or an event's only field.
pub fn sampled_field(subject: &Subject) -> Option<usize> {
    let is_own = |(_, field): &(usize, &Field)| {
        !field.is_context && (subject.kind != Kind::Gauge || field.name == "last")
    };
    let mut own = subject.fields.iter().enumerate().filter(is_own);
    let (position, field) = own
        .next()
        .filter(|_| own.next().is_none() && subject.part_of.is_none())?;
    (field.lookup == Some(Lookup::Symbol)).then_some(position)
}

/// An [`Observer`] that gathers the samples of some fields.
#[derive(Clone, Debug, Default)]
pub struct Profiles {
    profiles: BTreeMap<SubjectId, Profile>,
    /// Each state's current address, and since when it has had that.
    states: HashMap<(StreamId, SubjectId), (u64, i64)>,
}

/// How much each address weighs: a sample each time, or for a state its cycles.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    field: usize,
    weights: HashMap<u64, u64>,
    /// Of all together, those without room among them.
    pub total: u64,
}

/// One line of a profile.
#[derive(Clone, Debug, PartialEq)]
pub struct Function<'a> {
    /// `None` stands for all addresses that are in no function.
    pub name: Option<&'a str>,
    /// Its samples or, for a state, its cycles.
    pub weight: u64,
    /// Its part of the whole, from 0 to 1.
    pub share: f64,
    /// Its address that weighs most.
    pub hottest: Option<u64>,
}

impl Profiles {
    /// From now on it gathers this field too. A subject has one profile at most.
    pub fn gather(&mut self, subject: SubjectId, field: usize) {
        self.profiles.entry(subject).or_default().field = field;
    }

    /// Each with its subject.
    pub fn iter(&self) -> impl Iterator<Item = (SubjectId, &Profile)> {
        self.profiles
            .iter()
            .map(|(subject, profile)| (*subject, profile))
    }
}

impl Profile {
    fn add(&mut self, address: u64, weight: u64) {
        self.total = self.total.saturating_add(weight);
        if self.weights.len() < MOST_ADDRESSES || self.weights.contains_key(&address) {
            let sum = self.weights.entry(address).or_default();
            *sum = sum.saturating_add(weight);
        }
    }

    /// The heaviest first.
    pub fn functions<'a>(&self, elf: &'a Elf) -> Vec<Function<'a>> {
        let mut named: HashMap<&str, (u64, (u64, u64))> = HashMap::default();
        for (&address, &weight) in &self.weights {
            if let Some(name) = elf.function(address) {
                let (sum, hottest) = named.entry(name).or_default();
                (*sum, *hottest) = (sum.saturating_add(weight), (weight, address).max(*hottest));
            }
        }
        let unnamed = named
            .values()
            .fold(self.total, |rest, (weight, _)| rest.saturating_sub(*weight));
        let named = named
            .into_iter()
            .map(|(name, (weight, (_, address)))| (Some(name), weight, Some(address)));
        let all = named.chain((unnamed > 0).then_some((None, unnamed, None)));
        let mut functions = Vec::from_iter(all.map(|(name, weight, hottest)| Function {
            name,
            weight,
            share: weight as f64 / self.total as f64,
            hottest,
        }));
        functions.sort_by_key(|it| (std::cmp::Reverse(it.weight), it.name));
        functions
    }
}

impl Observer for Profiles {
    fn reads_spans(&self, _: SubjectId) -> bool {
        false
    }

    fn event(&mut self, event: &Event) {
        if let Some(profile) = self.profiles.get_mut(&event.subject)
            && let Some(address) = event.value(profile.field).integer()
            && event.about.kind != Kind::State
        {
            profile.add(address as u64, 1);
        }
    }

    fn state(&mut self, stream: &Stream, state: SubjectId, time: i64, value: Option<&Value>) {
        let Some(profile) = self.profiles.get_mut(&state) else {
            return;
        };
        let last = match value.and_then(Value::integer) {
            Some(address) => self
                .states
                .insert((stream.id, state), (address as u64, time)),
            None => self.states.remove(&(stream.id, state)),
        };
        if let Some((address, since)) = last {
            profile.add(address, stream.cycles_between(since, time));
        }
    }
}
