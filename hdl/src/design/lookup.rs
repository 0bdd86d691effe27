//! A design's signals by path, by pattern, and by the names of a bus.

use std::collections::{HashMap, HashSet};

use hwtrace_query::path_matcher;

use super::model::{Design, Signal, SignalId};

impl Design {
    pub(crate) fn find(&self, path: &str) -> Option<SignalId> {
        let index = || {
            self.signals
                .iter()
                .map(|it| it.path.clone())
                .zip(0..)
                .collect()
        };
        self.by_path.get_or_init(index).get(path).copied()
    }

    pub(crate) fn matching_ids(&self, pattern: &str) -> Vec<SignalId> {
        let mut wholes = HashSet::new();
        let matches = path_matcher(pattern);
        // A part follows its whole, and says no more than that.
        let is_taken = |&id: &SignalId| {
            let Signal { path, whole, .. } = &self.signals[id];
            matches(path) && !wholes.contains(whole) && (*whole != id || wholes.insert(id))
        };
        (0..self.signals.len()).filter(is_taken).collect()
    }

    /// In the order of the design. `*` stands for any part of a name, and `**` for any levels.
    pub fn matching(&self, pattern: &str) -> impl Iterator<Item = &Signal> {
        self.matching_ids(pattern)
            .into_iter()
            .map(|id| &self.signals[id])
    }

    /// The widths that the signal's declaration has in all its instances, probed or not.
    pub(crate) fn widths_like<'a>(&'a self, signal: &'a Signal) -> impl Iterator<Item = u32> + 'a {
        let is_like = move |&(id, it): &(SignalId, &Signal)| {
            it.whole == id && it.local == signal.local && it.place == signal.place
        };
        self.signals
            .iter()
            .enumerate()
            .filter(is_like)
            .map(|(_, it)| it.bits)
    }

    /// The paths that are most like one which is not there, as advice.
    pub fn nearest(&self, typed: &str) -> String {
        let typed = typed.to_lowercase().replace('*', "");
        let last = |path: &str| path.rsplit('.').next().unwrap_or(path).to_owned();
        let score = |signal: &Signal| {
            let (path, likeness) = (
                signal.path.to_lowercase(),
                strsim::normalized_damerau_levenshtein,
            );
            likeness(&typed, &path) + 2.0 * likeness(&last(&typed), &last(&path))
        };
        let mut scored = Vec::from_iter(self.signals.iter().map(|it| (score(it), &it.path)));
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let paths = Vec::from_iter(scored.iter().take(3).map(|(_, path)| format!("`{path}`")));
        format!(
            "the nearest are {}; paths begin below `{}`",
            paths.join(", "),
            self.top()
        )
    }

    /// Whether a signal follows only registers of other clocks than `clock`, and none of them is `synchronous`.
    pub(crate) fn is_foreign(
        &self,
        signal: &Signal,
        clock: SignalId,
        synchronous: &[&str],
    ) -> bool {
        let root = &self.signals[clock].root_clock;
        let is_excused = |pattern: &&str| {
            let roots = self.matching(pattern).map(|it| &it.root_clock);
            path_matcher(pattern)(&signal.path)
                || roots.into_iter().any(|it| signal.clocks.contains(it))
        };
        !signal.clocks.is_empty()
            && !signal.clocks.contains(root)
            && !synchronous.iter().any(is_excused)
    }
}

/// A path in lower case, without what marks a port's direction; and that mark.
pub fn plain_name(path: &str) -> (String, Option<char>) {
    let path = path.to_lowercase();
    let (scope, name) = path.split_at(path.rfind('.').map_or(0, |dot| dot + 1));
    let without = |mark: char| {
        let name = name
            .strip_suffix(&format!("_{mark}"))
            .or(name.strip_prefix(&format!("{mark}_")))?;
        Some((format!("{scope}{name}"), Some(mark)))
    };
    without('i')
        .or_else(|| without('o'))
        .unwrap_or((path.clone(), None))
}

/// What else a bus's signals are called. The first that is there counts.
const OTHER_NAMES: [(&str, &[&str]); 4] = [
    ("adr", &["adr", "addr"]),
    (
        "dat",
        &["dat_w", "dat_mosi", "datwr", "wdata", "dat", "data"],
    ),
    ("rst", &["rst", "reset"]),
    ("pstrb", &["pstrb", "pwstrb"]),
];

/// Finds signals whose names differ from a standard's only as designs' usually do.
pub struct Spellings(HashMap<String, Vec<(SignalId, Option<char>)>>);

impl Spellings {
    pub fn of(design: &Design) -> Self {
        let mut all = HashMap::<_, Vec<_>>::new();
        for (id, signal) in design.signals.iter().enumerate() {
            let (name, mark) = plain_name(&signal.path);
            all.entry(name).or_default().push((id, mark));
        }
        Self(all)
    }

    pub fn find(&self, prefix: &str, signal: &str) -> Option<SignalId> {
        let named = |name: &str| self.0.get(&plain_name(&format!("{prefix}{name}")).0);
        let own = [signal];
        let names = OTHER_NAMES
            .iter()
            .find(|it| it.0 == signal)
            .map_or(&own[..], |it| it.1);
        let found = names.iter().find_map(|name| named(name))?;
        // Of Wishbone's `dat_i` and `dat_o`, what is written goes the way of `cyc`.
        let way = named("cyc")
            .and_then(|it| it[0].1)
            .filter(|_| signal == "dat");
        match way {
            Some(_) => found.iter().find(|it| it.1.is_none() || it.1 == way),
            None => found.first(),
        }
        .map(|it| it.0)
    }
}
