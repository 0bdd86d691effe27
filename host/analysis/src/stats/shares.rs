//! How a state has spent its time.

use foldhash::HashMap;
use hwtrace_query::{Field, Type};

use crate::coverage::Length;
use crate::value::Value;

/// The most values of one state that are listed.
const VALUES: usize = 10_000;

/// How a state has spent its time.
#[derive(Clone, Debug)]
pub struct Shares {
    /// Each label that it has had, or each value without one, with its part of the time.
    pub listed: Vec<(String, f64)>,
    /// The part of the values that there was no room to list.
    pub unlisted: f64,
    /// The time in which its value was known.
    pub whole: Length,
}

/// For how long a state has had each value.
#[derive(Clone, Debug, Default)]
pub(super) struct Dwell {
    listed: HashMap<Value, Length>,
    unlisted: Length,
}

impl Dwell {
    #[inline]
    pub fn add(&mut self, value: Value, length: Length) {
        if self.listed.len() < VALUES || self.listed.contains_key(&value) {
            *self.listed.entry(value).or_default() += length;
        } else {
            self.unlisted += length;
        }
    }

    /// As parts of the `whole`, or else of the time that it has.
    pub fn shares(self, fields: &[Field], whole: Option<Length>) -> Shares {
        let mut listed: Vec<_> = self.listed.into_iter().collect();
        listed.sort();
        let known = listed
            .iter()
            .fold(self.unlisted, |sum, (_, length)| sum + *length);
        let whole = whole.map_or(known, |whole| whole.max(known));
        let field = fields.iter().rfind(|field| field.name == "value");
        // Several values may have one label.
        let (mut lengths, mut places) = (Vec::<(String, Length)>::new(), HashMap::default());
        for (value, length) in listed.into_iter().filter(|(_, it)| *it > Length::default()) {
            let name = value.show(field.map_or(&Type::Text, |field| &field.ty));
            let place = *places.entry(name.clone()).or_insert(lengths.len());
            lengths.resize(lengths.len().max(place + 1), (name, Length::default()));
            lengths[place].1 += length;
        }
        let share = |length: Length| length.share_of(whole).unwrap_or(0.0);
        Shares {
            listed: lengths
                .into_iter()
                .map(|(name, length)| (name, share(length)))
                .collect(),
            unlisted: share(self.unlisted),
            whole,
        }
    }
}
