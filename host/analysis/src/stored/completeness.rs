//! Whether anything is missing from a stored trace.
//!
//! Its packets show most losses. The rest only its capture saw, which says so in `capture.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use hwtrace_ctf::Trace;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::origin::capture_of;
use super::pass::Reading;
use crate::completeness::{Completeness, Flaw};
use crate::notes;

/// What `capture.json` says of that.
#[derive(Deserialize)]
struct Summary {
    /// Absent from those of the first release, which have only the counts.
    flaws: Option<Vec<Flaw>>,
    packets_corrupt: u64,
    bytes_skipped: u64,
    overruns: u64,
}

/// What it says of the files that there should be.
#[derive(Deserialize)]
struct Contents {
    streams: Vec<StreamEntry>,
    pieces: Option<Pieces>,
    /// With any of these, a stream that it lists need have no file in this folder.
    flight_recorder: Option<IgnoredAny>,
    devices: Option<IgnoredAny>,
    flaws: Option<Vec<Flaw>>,
}

#[derive(Deserialize)]
struct StreamEntry {
    run: u64,
    events: u64,
}

#[derive(Deserialize)]
struct Pieces {
    deleted: u64,
}

impl Completeness {
    /// That of a `trace` which was opened by `root`. Unless it `is_whole`, only a part of it was taken.
    pub fn of_trace(trace: &Trace, root: &Path, reading: &Reading, is_whole: bool) -> Self {
        let mut all = Self::noted_of(trace, root, is_whole);
        for totals in &reading.totals {
            all.add_counts(totals.events_discarded, totals.packets_lost);
        }
        all.extend(reading.totals.is_empty().then_some(Flaw::NoPackets));
        all.extend((!reading.errors.is_empty()).then_some(Flaw::Unreadable));
        all
    }

    /// The same without what its packets show. It reads none of those.
    pub fn noted_of(trace: &Trace, root: &Path, is_whole: bool) -> Self {
        let root = std::path::absolute(root).unwrap_or_default();
        let mut folders: BTreeSet<_> = trace
            .streams()
            .iter()
            .filter_map(|it| Some(capture_of(it)?.0))
            .collect();
        // That of several devices also tells of one which never sent a packet.
        folders.insert(root.clone());
        let mut all = Self::default();
        let mut add = |flaws: Vec<Flaw>, is_whole: bool| match is_whole {
            true => all.extend(flaws),
            false => all.extend(flaws.into_iter().filter_map(Flaw::of_a_part)),
        };
        for folder in folders {
            add(flaws_of(&folder), is_whole && folder.starts_with(&root));
        }
        trace
            .metadata()
            .for_each(|it| add(notes::flaws(it), is_whole));
        all.extend(lacks_a_stream(trace, &root).then_some(Flaw::Unreadable));
        all
    }
}

fn flaws_of(capture: &Path) -> Vec<Flaw> {
    let Ok(text) = fs::read(capture.join("capture.json")) else {
        // A capture writes its log first.
        let is_capture = capture.join("log.jsonl").exists();
        return Vec::from_iter(is_capture.then_some(Flaw::Unfinished));
    };
    let Ok(summary) = serde_json::from_slice::<Summary>(&text) else {
        return vec![Flaw::UnknownAccount];
    };
    let counts = [
        (summary.packets_corrupt, Flaw::PacketsCorrupt),
        (summary.bytes_skipped, Flaw::DamagedEdge),
        (summary.overruns, Flaw::Overrun),
    ];
    let counted = || counts.iter().filter(|it| it.0 > 0).map(|it| it.1).collect();
    summary.flaws.unwrap_or_else(counted)
}

/// Whether a run that lies wholly under `root` has fewer streams than its capture stored events of.
pub(crate) fn lacks_a_stream(trace: &Trace, root: &Path) -> bool {
    let root = std::path::absolute(root).unwrap_or_default();
    let mut found: BTreeMap<_, BTreeMap<u64, usize>> = BTreeMap::new();
    for (capture, run) in trace.streams().iter().filter_map(capture_of) {
        if capture.join(format!("run-{run:05}")).starts_with(&root) {
            *found.entry(capture).or_default().entry(run).or_default() += 1;
        }
    }
    found.into_iter().any(|(capture, mut runs)| {
        let mut stored = stored_streams(&capture)
            .into_iter()
            .flatten()
            .filter(|it| it.events > 0);
        stored.any(|it| {
            runs.get_mut(&it.run)
                .is_some_and(|left| std::mem::replace(left, left.saturating_sub(1)) == 0)
        })
    })
}

fn stored_streams(capture: &Path) -> Option<Vec<StreamEntry>> {
    let it: Contents =
        serde_json::from_slice(&fs::read(capture.join("capture.json")).ok()?).ok()?;
    let has_all = it.flight_recorder.or(it.devices).is_none()
        && it.pieces.is_none_or(|it| it.deleted == 0)
        && !it.flaws.unwrap_or_default().contains(&Flaw::Unfinished);
    has_all.then_some(it.streams)
}
