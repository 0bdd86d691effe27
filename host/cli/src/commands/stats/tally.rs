//! For each name of event, its count and the range of each numeric field.

use std::collections::{BTreeMap, HashMap};

use hwtrace_ctf::{DecodeError, Leaf, Record, Scope, Value};

use super::spans::{Edge, Spans};

#[derive(Default)]
pub struct Tally {
    names: BTreeMap<String, usize>,
    kinds: Vec<Kind>,
    pub spans: Spans,
    classes: Vec<Class>,
    /// Indices into `classes`, by the address of the class, which the trace keeps alive.
    by_address: HashMap<usize, usize>,
    /// The same for the class that last had each index in its stream, which saves the hashing.
    recent: Vec<(usize, usize)>,
}

/// All the events of one name.
#[derive(Default)]
pub struct Kind {
    pub count: u64,
    /// In the order in which they were first seen. Nested names are joined with dots.
    pub fields: Vec<(String, Range)>,
    by_path: HashMap<String, usize>,
}

/// One trace's declaration of a [`Kind`].
struct Class {
    kind: usize,
    edge: Option<Edge>,
    /// The addresses of the fields that lead to each leaf, and its index in [`Kind::fields`].
    leaves: Vec<(Vec<usize>, usize)>,
    /// Indices into `leaves`.
    by_addresses: HashMap<Vec<usize>, usize>,
}

/// The values of a field, or of all an array's elements.
#[derive(Clone, Copy, Default)]
pub struct Range {
    pub integers: Option<(i128, i128)>,
    /// Of the finite ones.
    pub floats: Option<(f64, f64)>,
    sum: f64,
    count: u64,
}

impl Range {
    #[inline]
    fn add(&mut self, value: &Value) {
        self.sum += match (value.integer(), value) {
            (Some(value), _) => {
                let (least, most) = self.integers.unwrap_or((value, value));
                self.integers = Some((least.min(value), most.max(value)));
                i64::try_from(value).map_or(value as u64 as f64, |value| value as f64)
            }
            (_, &Value::Float(value)) if value.is_finite() => {
                let (least, most) = self.floats.unwrap_or((value, value));
                self.floats = Some((least.min(value), most.max(value)));
                value
            }
            _ => return,
        };
        self.count += 1;
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

fn address<T>(of: &T) -> usize {
    std::ptr::from_ref(of).addr()
}

impl Tally {
    /// By name.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, &Kind)> {
        self.names
            .iter()
            .map(|(name, &index)| (name.as_str(), &self.kinds[index]))
    }

    pub fn add(&mut self, record: &Record) -> Result<(), DecodeError> {
        let class = self.class_of(record);
        let class = &mut self.classes[class];
        let kind = &mut self.kinds[class.kind];
        kind.count += 1;
        let mut last = 0;
        record.event.leaves(Scope::Payload, |leaf| {
            last = class.find(&leaf, last, kind);
            kind.fields[class.leaves[last].1].1.add(&leaf.value);
        })?;
        class
            .edge
            .as_ref()
            .map_or(Ok(()), |edge| self.spans.add(edge, record))
    }

    fn class_of(&mut self, record: &Record) -> usize {
        let (class, index) = (record.event.class(), record.event.class_index());
        self.recent.resize(self.recent.len().max(index + 1), (0, 0));
        if self.recent[index].0 != address(class) {
            let found = *self.by_address.entry(address(class)).or_insert_with(|| {
                let kind = *self
                    .names
                    .entry(class.name.clone())
                    .or_insert(self.kinds.len());
                self.kinds.resize_with(self.names.len(), Kind::default);
                let edge = self.spans.edge(record);
                self.classes.push(Class {
                    kind,
                    edge,
                    leaves: Vec::new(),
                    by_addresses: HashMap::new(),
                });
                self.classes.len() - 1
            });
            self.recent[index] = (address(class), found);
        }
        self.recent[index].1
    }
}

impl Class {
    /// The index of `leaf`, which is most often at or just after the `last`.
    #[inline]
    fn find(&mut self, leaf: &Leaf, last: usize, kind: &mut Kind) -> usize {
        let fields = || leaf.parents.iter().copied().chain([leaf.field]);
        let is_it = |&index: &usize| {
            self.leaves[index]
                .0
                .iter()
                .copied()
                .eq(fields().map(address))
        };
        let mut near = (last..self.leaves.len()).take(2);
        near.find(is_it).unwrap_or_else(|| {
            let addresses = self.by_addresses.entry(fields().map(address).collect());
            *addresses.or_insert_with_key(|addresses| {
                let names: Vec<_> = fields().map(|field| field.name.as_str()).collect();
                let field = *kind
                    .by_path
                    .entry(names.join("."))
                    .or_insert_with_key(|path| {
                        kind.fields.push((path.clone(), Range::default()));
                        kind.fields.len() - 1
                    });
                self.leaves.push((addresses.clone(), field));
                self.leaves.len() - 1
            })
        })
    }
}
