//! What a capture wrote beside its trace, and a trace cannot tell.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use hwtrace_capture::{Notice, Stamped};
use serde_json::Value;

use super::job::Outlet;
use crate::log::Entry;

/// So many corrupt packets are listed, and as many other entries.
const ENTRIES: usize = 10_000;

/// `capture.json`, or null.
pub fn summary(dir: &Path) -> Value {
    let text = fs::read(dir.join("capture.json")).unwrap_or_default();
    serde_json::from_slice(&text).unwrap_or_default()
}

/// The news in `log.jsonl`, without what the trace shows itself. One that `is_whole` shows all
/// resets and device's triggers, and a flight recorder's only those in its windows.
pub fn read(dir: &Path, is_whole: bool, outlet: &Outlet<Vec<Entry>>) {
    let summary = summary(dir);
    let devices = summary["devices"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|it| it["path"].as_str());
    let entries = devices
        .filter(|&it| it != ".")
        .chain([""])
        .flat_map(|device| {
            let file = File::open(dir.join(device).join("log.jsonl"));
            let lines = file
                .into_iter()
                .flat_map(|it| BufReader::new(it).lines().map_while(Result::ok));
            lines.filter_map(move |line| entry(&line, device, is_whole))
        });
    let (mut log, mut losses) = (Vec::new(), Vec::new());
    for entry in entries {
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

fn entry(line: &str, device: &str, is_whole: bool) -> Option<Entry> {
    let line: Value = serde_json::from_str(line).ok()?;
    let time = humantime::parse_rfc3339(line["time"].as_str()?).ok()?;
    match serde_json::from_value(line).ok()? {
        Notice::EventsDiscarded(_) | Notice::PacketsLost(_) => None,
        Notice::Reset { .. } | Notice::DeviceTriggered { .. } if is_whole => None,
        notice if notice.is_routine() || notice.trigger().is_some() => None,
        notice => Some(Entry::of_notice(&Stamped {
            time,
            device: device.into(),
            notice,
        })),
    }
}
