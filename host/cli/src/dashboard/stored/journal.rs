//! What a capture wrote beside its trace, and a trace cannot tell.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use hwtrace_capture::Notice;
use serde_json::Value;

use super::job::Outlet;
use crate::dashboard::log::Entry;

/// So many corrupt packets are listed, and as many other entries.
const ENTRIES: usize = 10_000;

/// `capture.json`, or null.
pub fn summary(dir: &Path) -> Value {
    let text = fs::read(dir.join("capture.json")).unwrap_or_default();
    serde_json::from_slice(&text).unwrap_or_default()
}

/// The news in `log.jsonl`, without the losses that the trace shows itself.
pub fn read(dir: &Path, outlet: &Outlet<Vec<Entry>>) {
    let Ok(file) = File::open(dir.join("log.jsonl")) else {
        return;
    };
    let lines = BufReader::new(file).lines().map_while(Result::ok);
    let (mut log, mut losses) = (Vec::new(), Vec::new());
    for entry in lines.filter_map(|line| entry(&line)) {
        let list = if entry.is_loss() {
            &mut losses
        } else {
            &mut log
        };
        if list.len() < ENTRIES {
            entry.join(list);
        }
    }
    outlet.give([log, losses].concat());
}

fn entry(line: &str) -> Option<Entry> {
    let line: Value = serde_json::from_str(line).ok()?;
    let time = humantime::parse_rfc3339(line["time"].as_str()?).ok()?;
    match serde_json::from_value(line).ok()? {
        Notice::EventsDiscarded(_) | Notice::PacketsLost(_) => None,
        notice => (!notice.is_routine()).then(|| Entry::of_notice(time, &notice)),
    }
}
