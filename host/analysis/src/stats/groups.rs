//! A subject, split by the value of a field.

use foldhash::HashMap;

use super::tally::Tally;
use crate::value::Value;

/// A subject, split by a field.
#[derive(Clone, Debug, Default)]
pub struct Groups {
    tallies: HashMap<(usize, Value), Tally>,
    /// The events or spans whose key there was no room for.
    pub left_out: u64,
}

impl Groups {
    /// Each with the position of its field and its key, in the order of the keys.
    pub fn sorted(&self) -> Vec<(usize, &Value, &Tally)> {
        let groups = self
            .tallies
            .iter()
            .map(|((field, key), tally)| (*field, key, tally));
        let mut groups: Vec<_> = groups.collect();
        groups.sort_by_key(|&(field, key, _)| (key, field));
        groups
    }

    pub(super) fn tallies_mut(&mut self) -> impl Iterator<Item = &mut Tally> {
        self.tallies.values_mut()
    }

    /// The tally of a key, unless that is new and there is no `room`.
    pub(super) fn tally(
        &mut self,
        key: (usize, Value),
        count: &mut usize,
        room: usize,
    ) -> Option<&mut Tally> {
        if *count >= room && !self.tallies.contains_key(&key) {
            self.left_out += 1;
            return None;
        }
        Some(self.tallies.entry(key).or_insert_with(|| {
            *count += 1;
            Tally::default()
        }))
    }

    /// That of a key that has had room.
    pub(super) fn known(&mut self, key: &(usize, Value)) -> Option<&mut Tally> {
        self.tallies.get_mut(key)
    }
}

/// The first of the fields `by` that has a value.
pub(super) fn key(by: &[usize], value: impl Fn(usize) -> Value) -> Option<(usize, Value)> {
    let mut keys = by.iter().map(|&field| (field, value(field)));
    keys.find(|(_, key)| !matches!(key, Value::Absent))
        .or(Some((*by.first()?, Value::Absent)))
}
