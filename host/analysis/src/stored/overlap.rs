//! Separate captures that ran at the same time, and have the same names.

use std::path::PathBuf;

use hwtrace_query::{Case, Condition, Occasion, QueryError};

use super::origin::capture_of;
use super::trace::StoredTrace;
use crate::figures::printable;
use crate::watch::Watch;

impl StoredTrace {
    /// Refuses a condition that would relate one such capture's events to another's, as if they were one device's.
    /// `text` is what it was written in.
    pub fn refuse_mixing(&self, condition: &Condition, text: &str) -> Result<(), QueryError> {
        let first = &condition.steps[0];
        if !(condition.is_sequence() || first.cases.iter().any(looks_further)) {
            return Ok(());
        }
        let mut streams = vec![Vec::new(); self.subjects().len()];
        for (stream, period) in self.trace().streams().iter().zip(self.trace().periods()) {
            if let Some((period, (folder, _))) = period.zip(capture_of(stream)) {
                for subject in self.subjects_of(stream.index()) {
                    streams[subject].push((period.clone().into_inner(), folder.clone()));
                }
            }
        }
        for subject in Watch::new(condition, self.subjects()).subjects() {
            if let Some(folders) = overlapping(&mut streams[subject]) {
                let [one, other] = folders.map(|it| printable(&it.to_string_lossy()));
                let name = printable(&self.subjects()[subject].name);
                return Err(QueryError::new(
                    text,
                    0..text.len(),
                    format!(
                        "{one} and {other} ran at the same time and both have `{name}`, so this would mix them up"
                    ),
                    "ask each by itself. Devices that are captured together have names, and are told apart",
                ));
            }
        }
        Ok(())
    }
}

/// Whether it needs more than one event or span.
fn looks_further(case: &Case) -> bool {
    let mut tests = case.formula.tests().into_iter();
    match case.occasion {
        Occasion::Subject(own) | Occasion::Open(own, _) => tests.any(|it| it.subject != own),
        Occasion::Silent(..) => true,
    }
}

/// Two folders whose streams do, given each stream's begin and end.
fn overlapping(streams: &mut [((i64, i64), PathBuf)]) -> Option<[&PathBuf; 2]> {
    streams.sort_unstable();
    let (mut until, mut latest) = (i64::MIN, &streams.first()?.1);
    for ((begin, end), folder) in &*streams {
        if *begin < until && folder != latest {
            return Some([latest, folder]);
        }
        (until, latest) = (until, latest).max((*end, folder));
    }
    None
}
