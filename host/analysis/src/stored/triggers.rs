//! Where a capture's triggers fired.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use hwtrace_ctf as ctf;
use serde::Deserialize;

use super::origin::capture_of;
use crate::notes;
use crate::observer::{Mark, MarkKind};
use crate::stream::Stream;

/// A line of a capture's log that tells of one.
#[derive(Deserialize)]
struct Logged {
    kind: String,
    cause: String,
    /// By the dates that the capture had then.
    nanoseconds: i64,
    /// By the device, which stays true as those dates are refined.
    run: Option<u64>,
    clock: Option<String>,
    cycle: Option<u64>,
}

/// The host's triggers, the earliest first, from the log of each capture that these streams are of.
/// A trace that was moved away from its log has none, but an export lists them in its metadata.
pub fn of(trace: &ctf::Trace, root: &Path, streams: &[Stream]) -> Vec<Mark> {
    let mark = |index: usize, time, cause: &str| Mark {
        device: streams[index].device.clone(),
        run: streams[index].run.clone(),
        time,
        kind: MarkKind::Trigger(cause.into()),
    };
    let mut captures: HashMap<PathBuf, Vec<(&ctf::Stream, u64)>> = HashMap::default();
    for stream in trace.streams() {
        if let Some((folder, run)) = capture_of(stream) {
            captures.entry(folder).or_default().push((stream, run));
        }
    }
    let (mut marks, mut periods) = (Vec::new(), None);
    let root = std::path::absolute(root).unwrap_or_default();
    for (folder, members) in captures {
        let file = File::open(folder.join("log.jsonl"));
        let lines = file
            .into_iter()
            .flat_map(|file| BufReader::new(file).lines());
        for logged in lines
            .map_while(Result::ok)
            .filter_map(|line| Logged::parse(&line))
        {
            let time = logged.time(&members);
            let periods: &Vec<_> = periods.get_or_insert_with(|| trace.periods().collect());
            let period = |(it, _): &(&ctf::Stream, u64)| {
                Some((periods[it.index()].clone()?.into_inner(), it.index()))
            };
            let begun = members
                .iter()
                .filter_map(period)
                .filter(|((begin, _), _)| *begin <= time);
            // A silence runs out after the last packet. But where only some pieces of the capture
            // are read, a later trigger is of another.
            let is_ours =
                folder.starts_with(&root) || begun.clone().any(|((_, end), _)| time <= end);
            marks.extend(
                begun
                    .max()
                    .filter(|_| is_ours)
                    .map(|(_, index)| mark(index, time, &logged.cause)),
            );
        }
    }
    for metadata in trace.metadata() {
        for (time, cause) in notes::triggers(metadata) {
            // A stream has the metadata of its last piece.
            let own = trace
                .streams()
                .iter()
                .map(ctf::Stream::metadata)
                .position(|it| {
                    Arc::ptr_eq(it, metadata) || it.uuid.is_some() && it.uuid == metadata.uuid
                });
            marks.extend(own.map(|index| mark(index, time, cause)));
        }
    }
    marks.sort_by_key(|mark| mark.time);
    // A condition that stops a flight recorder is logged as a trigger too.
    marks.dedup();
    marks
}

impl Logged {
    fn parse(line: &str) -> Option<Self> {
        let logged: Self =
            serde_json::from_str(line.contains("\"nanoseconds\"").then_some(line)?).ok()?;
        matches!(&*logged.kind, "trigger" | "stopping" | "trigger_again").then_some(logged)
    }

    /// On the timeline of these streams, each of which has the number of its run.
    fn time(&self, streams: &[(&ctf::Stream, u64)]) -> i64 {
        let has_clock = |it: &ctf::Stream| {
            it.metadata().clock_of(it.class()).map(|it| &it.name) == self.clock.as_ref()
        };
        let own = streams
            .iter()
            .find(|&&(it, run)| Some(run) == self.run && has_clock(it));
        own.zip(self.cycle)
            .and_then(|((it, _), cycle)| it.time_of(cycle))
            .unwrap_or(self.nanoseconds)
    }
}
