//! Finds the subjects and fields that a path means. Only the vocabulary tells where a name ends.

use std::collections::{BTreeSet, HashMap};

use crate::error::ErrorKind::{Meaning, UnknownName};
use crate::error::{QueryError, Result, shorten};
use crate::scanner::Word;
use crate::spelling::{list, meant, nearest, suggest};
use crate::vocabulary::{Field, Kind, Subject, SubjectId, Type};

/// A subject, and a position among its fields.
pub type FieldId = (SubjectId, usize);

/// The fields that a path means.
pub struct Found {
    /// Never empty, and in order.
    pub fields: Vec<FieldId>,
    /// The subjects that the path names, with or without the field. None, for a field's bare name.
    pub named: Vec<SubjectId>,
}

/// The fields of a subject that its name alone stands for.
pub type Implied<'a> = &'a dyn Fn(&Subject) -> Vec<usize>;

/// An index of a vocabulary.
pub struct Names<'v> {
    pub subjects: &'v [Subject],
    by_name: HashMap<String, Vec<SubjectId>>,
    by_lowercase: HashMap<String, Vec<String>>,
    longest_bytes: usize,
}

impl<'v> Names<'v> {
    pub fn new(subjects: &'v [Subject]) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (id, subject) in subjects.iter().enumerate() {
            let qualified = (!subject.device.is_empty()).then(|| subject.full_name());
            for name in qualified.into_iter().chain([subject.name.clone()]) {
                by_name.entry(name).or_default().push(id);
            }
        }
        let mut by_lowercase: HashMap<_, Vec<_>> = HashMap::new();
        for name in by_name.keys() {
            by_lowercase
                .entry(name.to_lowercase())
                .or_default()
                .push(name.clone());
        }
        Self {
            subjects,
            longest_bytes: by_name.keys().map(|name| name.len()).max().unwrap_or(0),
            by_name,
            by_lowercase,
        }
    }

    pub fn field(&self, (subject, position): FieldId) -> &'v Field {
        &self.subjects[subject].fields[position]
    }

    fn exactly(&self, name: &str) -> &[SubjectId] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Those of that name, or else of the only name that differs in case alone.
    fn loosely(&self, name: &str) -> &[SubjectId] {
        match self
            .by_lowercase
            .get(&name.to_lowercase())
            .map(Vec::as_slice)
        {
            Some([only]) => self.exactly(only),
            _ => self.exactly(name),
        }
    }

    /// The names of the subjects that are `wanted`, with and without their devices'.
    fn names(&self, wanted: impl Fn(&SubjectId) -> bool) -> impl Iterator<Item = &str> + Clone {
        let named = self.by_name.iter().filter_map(|(name, ids)| {
            Some((
                *ids.iter().find(|id| wanted(id))?,
                name.len(),
                name.as_str(),
            ))
        });
        BTreeSet::from_iter(named)
            .into_iter()
            .map(|(.., name)| name)
            .collect::<Vec<_>>()
            .into_iter()
    }

    /// The events and spans of that name.
    pub fn subjects(&self, name: &Word) -> Result<Vec<SubjectId>> {
        match self.loosely(&name.text) {
            [] => Err(self.unknown_subject(name, [])),
            found => Ok(found.to_vec()),
        }
    }

    /// The spans of that name.
    pub fn spans(&self, name: &Word) -> Result<Vec<SubjectId>> {
        let is_span = |id: &SubjectId| self.subjects[*id].kind == Kind::Span;
        let names = self.names(is_span);
        let Some(found) = meant(&name.text, names.clone()) else {
            let cause = format!("there is no span `{}`", shorten(&name.text));
            return Err(UnknownName.at(&name.place, cause, suggest(&name.text, "spans", names)));
        };
        Ok(self
            .exactly(found)
            .iter()
            .copied()
            .filter(is_span)
            .collect())
    }

    /// Reads `path` as `EVENT.FIELD` or `EVENT`, or else as `FIELD`. The exact spelling goes first.
    pub fn fields(&self, path: &Word, implied: Implied) -> Result<Found> {
        let bare = |name: &str| {
            let fields = self.fields_named(name, 0..self.subjects.len());
            let named = Vec::new();
            (!fields.is_empty()).then_some(Found { fields, named })
        };
        (self.qualified(&path.text, implied, true))
            .or_else(|| bare(&path.text))
            .or_else(|| self.qualified(&path.text, implied, false))
            .or_else(|| bare(meant(&path.text, self.field_names(0..self.subjects.len()))?))
            .ok_or_else(|| self.unknown_path(path))
    }

    /// Each way to part `path` into a subject's name and a field's, the longest subject first.
    fn splits<'p>(&self, path: &'p str) -> impl Iterator<Item = (&'p str, Option<&'p str>)> {
        let dots = path.rmatch_indices('.');
        let splits = dots.map(|(at, _)| (path[..at].trim_end(), Some(path[at + 1..].trim_start())));
        // A letter may take up to three times the bytes in the other case.
        let most_bytes = 3 * self.longest_bytes;
        (std::iter::once((path, None)).chain(splits))
            .filter(move |(name, _)| name.len() <= most_bytes)
    }

    fn qualified(&self, path: &str, implied: Implied, is_exact: bool) -> Option<Found> {
        let (mut fields, mut named) = (Vec::new(), Vec::new());
        for (name, field) in self.splits(path) {
            let ids = if is_exact {
                self.exactly(name)
            } else {
                self.loosely(name)
            };
            let ids = ids.iter().copied();
            let found = match field {
                Some(field) if is_exact => self.fields_named(field, ids.clone()),
                Some(field) => meant(field, self.field_names(ids.clone()))
                    .map_or(Vec::new(), |field| self.fields_named(field, ids.clone())),
                None => (ids.clone())
                    .flat_map(|id| {
                        implied(&self.subjects[id])
                            .into_iter()
                            .map(move |at| (id, at))
                    })
                    .collect(),
            };
            if !found.is_empty() {
                fields.extend(found);
                named.extend(ids);
            }
        }
        fields.sort_unstable();
        (!fields.is_empty()).then_some(Found { fields, named })
    }

    fn fields_named(&self, name: &str, ids: impl Iterator<Item = SubjectId>) -> Vec<FieldId> {
        let of = |id: SubjectId| {
            let found = positions(&self.subjects[id], |field| field.name == name);
            found.into_iter().map(move |at| (id, at))
        };
        ids.flat_map(of).collect()
    }

    fn field_names(&self, ids: impl IntoIterator<Item = SubjectId>) -> Vec<&'v str> {
        let fields = ids.into_iter().flat_map(|id| &self.subjects[id].fields);
        fields.map(|field| field.name.as_str()).collect()
    }

    /// The subjects among `ids` that are no part of a span among them.
    pub fn without_parts(&self, ids: &BTreeSet<SubjectId>) -> BTreeSet<SubjectId> {
        let is_part = |id: SubjectId| {
            self.subjects[id]
                .part_of
                .is_some_and(|it| ids.contains(&it))
        };
        ids.iter().copied().filter(|&id| !is_part(id)).collect()
    }

    /// The fields that a measure is of: for a bare name, a span's and not those of its parts.
    pub fn each_once(&self, mut found: Found) -> Vec<FieldId> {
        if found.named.is_empty() {
            let kept = self.without_parts(&found.fields.iter().map(|&(id, _)| id).collect());
            found.fields.retain(|(id, _)| kept.contains(id));
        }
        found.fields
    }

    /// Refuses a path that stands alone and is no subject's name.
    pub fn no_subject(&self, path: &Word) -> QueryError {
        let Ok(found) = self.fields(path, &|_| Vec::new()) else {
            return self.unknown_path(path);
        };
        let kind = if found.named.is_empty() {
            UnknownName
        } else {
            Meaning
        };
        let name = shorten(&path.text);
        let cause = format!("the field `{name}` is not compared to anything");
        kind.at(
            &path.place,
            cause,
            format!("write a test, such as {name} != 0"),
        )
    }

    fn unknown_path(&self, path: &Word) -> QueryError {
        let mut splits = self.splits(&path.text);
        let Some((name, field)) = splits.find(|(name, _)| !self.loosely(name).is_empty()) else {
            return self.unknown_subject(path, self.field_names(0..self.subjects.len()));
        };
        let ids = self.loosely(name);
        if let Some(field) = field {
            return self.unknown_field(&path.tail(path.text.len() - field.len()), ids);
        }
        let fields = self.field_names(ids.iter().copied());
        let (cause, help) = match fields.first() {
            None => (
                format!("`{name}` has no fields"),
                "an event without fields can only be named or counted".into(),
            ),
            Some(first) => (
                format!("`{name}` has several fields"),
                format!(
                    "name one, as in {name}.{first}; {}",
                    list("fields", fields.clone())
                ),
            ),
        };
        Meaning.at(&path.place, cause, help)
    }

    /// Refuses a field that none of these subjects has.
    pub fn unknown_field(&self, field: &Word, ids: &[SubjectId]) -> QueryError {
        let (subject, name) = (&self.subjects[ids[0]].name, shorten(&field.text));
        let cause = format!("`{}` has no field `{name}`", shorten(subject));
        let help = suggest(&field.text, "fields", self.field_names(ids.iter().copied()));
        UnknownName.at(&field.place, cause, help)
    }

    /// `fields` are what the whole path may also be a misspelling of.
    fn unknown_subject(
        &self,
        path: &Word,
        fields: impl IntoIterator<Item = &'v str>,
    ) -> QueryError {
        let (subjects, fields) = (self.names(|_| true), fields.into_iter().map(|it: &str| it));
        let whole = (
            path.text.as_str(),
            nearest(&path.text, subjects.clone().chain(fields)),
        );
        let heads = [path.text.rfind('.'), path.text.find('.')]
            .into_iter()
            .flatten();
        let heads = heads.map(|at| {
            (
                &path.text[..at],
                nearest(&path.text[..at], subjects.clone()),
            )
        });
        let guesses: Vec<_> = std::iter::once(whole).chain(heads).collect();
        let best = guesses.iter().find(|(_, near)| near.is_some());
        let (name, near) = *best.unwrap_or(&guesses[guesses.len() - 1]);
        let is_logic = |word: &str| ["and", "or", "not"].contains(&&*word.to_lowercase());
        let help = match near {
            _ if name.contains(' ') && name.split(' ').any(is_logic) => {
                "write && for and, || for or, and ! for not".into()
            }
            _ if name.starts_with("posedge ") || name.starts_with("negedge ") => {
                "write rises(SIGNAL) or falls(SIGNAL)".into()
            }
            _ if let Some((whole, _)) = name.rsplit_once('[')
                && !self.loosely(whole).is_empty() =>
            {
                format!("choose bits with a mask, as in {whole} & 0x8 == 0x8")
            }
            Some(near) => format!("did you mean `{near}`?"),
            None => list("events", subjects),
        };
        let mut place = path.place.clone();
        if !path.is_quoted() {
            place.end = place.start + name.len();
        }
        UnknownName.at(
            &place,
            format!("there is no event `{}`", shorten(name)),
            help,
        )
    }
}

/// Where a subject has such fields.
pub fn positions(subject: &Subject, is_wanted: impl Fn(&Field) -> bool) -> Vec<usize> {
    let all = 0..subject.fields.len();
    all.filter(|&at| is_wanted(&subject.fields[at])).collect()
}

/// A span's `duration`.
pub fn duration(subject: &Subject) -> Vec<usize> {
    positions(subject, |field| field.ty == Type::Duration)
}

/// The only field of a payload, in each of its types, or else a state's `value`.
pub fn lone_field(subject: &Subject) -> Vec<usize> {
    let own = positions(subject, |field| {
        !field.is_context && field.ty != Type::Duration
    });
    let name = |at: usize| &subject.fields[at].name;
    match own.iter().all(|&at| name(at) == name(own[0])) {
        true => own,
        false => positions(subject, |field| {
            subject.kind == Kind::State && field.name == "value"
        }),
    }
}
