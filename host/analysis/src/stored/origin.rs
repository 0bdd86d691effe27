//! What a trace's streams are called, and where its capture's triggers fired.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use hwtrace_ctf::{self as ctf, Uuid};

use crate::notes;
use crate::observer::{Mark, MarkKind};
use crate::stream::{Stream, counts_losses, declared_name};

/// Names the streams under one folder.
#[derive(Clone, Debug)]
pub struct Namer {
    root: PathBuf,
    groups: HashMap<String, usize>,
    recordings: HashMap<(String, Option<Uuid>), usize>,
    /// The declared names that are in use, each with its trace's folder.
    taken: HashSet<(PathBuf, String)>,
}

impl Namer {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            groups: HashMap::default(),
            recordings: HashMap::default(),
            taken: HashSet::default(),
        }
    }

    pub fn name(&mut self, stream: &ctf::Stream) -> Stream {
        let folder = stream.path().parent().unwrap_or(&self.root);
        let file = stream.path().file_name().unwrap_or_default();
        let name = declared_name(stream.metadata(), stream.class().id, stream.instance_id())
            .filter(|name| self.taken.insert((folder.to_owned(), name.clone())))
            .unwrap_or_else(|| file.to_string_lossy().into_owned());
        let within = |folder: &Path| {
            let names = folder
                .strip_prefix(&self.root)
                .unwrap_or(Path::new(""))
                .iter();
            names
                .map(|name| name.to_string_lossy())
                .collect::<Vec<_>>()
                .join("/")
        };
        let run_folder = without(folder, "part-");
        let run = Some(within(run_folder)).filter(|run| !run.is_empty());
        let run = run.unwrap_or_else(|| ".".into());
        let (recording, next) = ((run.clone(), stream.metadata().uuid), self.recordings.len());
        let mut named = Stream {
            id: stream.index(),
            name,
            run,
            device: within(without(run_folder, "run-")),
            group: 0,
            recording: *self.recordings.entry(recording).or_insert(next),
            frequency_hz: stream.frequency_hz(),
            counts_losses: counts_losses(stream.class()),
            is_joined: stream.is_joined(),
            is_hardware: false,
        };
        let next = self.groups.len();
        named.group = *self.groups.entry(named.full_name()).or_insert(next);
        named
    }
}

/// The folder above, if `folder` is named like `part-00000` with this prefix.
fn without<'p>(folder: &'p Path, prefix: &str) -> &'p Path {
    let number = folder
        .file_name()
        .and_then(|name| name.to_str()?.strip_prefix(prefix));
    let is_numbered = number.is_some_and(|it| it.len() >= 5 && it.parse::<u32>().is_ok());
    folder.parent().filter(|_| is_numbered).unwrap_or(folder)
}

/// The host's triggers, the earliest first, from the log of each capture that these streams are of.
/// A trace that was moved away from its log has none, but an export lists them in its metadata.
pub fn triggers(trace: &ctf::Trace, root: &Path, streams: &[Stream]) -> Vec<Mark> {
    let mut captures: HashMap<PathBuf, Vec<usize>> = HashMap::default();
    for stream in trace.streams() {
        let folder = stream
            .path()
            .parent()
            .and_then(|it| std::path::absolute(it).ok());
        let run = without(folder.as_deref().unwrap_or(Path::new("")), "part-");
        let capture = Some(without(run, "run-")).filter(|&capture| capture != run);
        if let Some(capture) = capture {
            captures
                .entry(capture.to_owned())
                .or_default()
                .push(stream.index());
        }
    }
    let (mut marks, mut periods) = (Vec::new(), None);
    let root = std::path::absolute(root).unwrap_or_default();
    for (folder, members) in captures {
        let file = File::open(folder.join("log.jsonl"));
        let lines = file
            .into_iter()
            .flat_map(|file| BufReader::new(file).lines());
        for (time, cause) in lines
            .map_while(Result::ok)
            .filter_map(|line| trigger(&line))
        {
            let periods: &Vec<_> = periods.get_or_insert_with(|| trace.periods().collect());
            let period = |&index: &usize| Some((periods[index].clone()?.into_inner(), index));
            let begun = members
                .iter()
                .filter_map(period)
                .filter(|((begin, _), _)| *begin <= time);
            // A silence runs out after the last packet. But where only some pieces of the capture
            // are read, a later trigger is of another.
            let is_ours =
                folder.starts_with(&root) || begun.clone().any(|((_, end), _)| time <= end);
            marks.extend(begun.max().filter(|_| is_ours).map(|(_, index)| Mark {
                device: streams[index].device.clone(),
                run: streams[index].run.clone(),
                time,
                kind: MarkKind::Trigger(cause),
            }));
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
            marks.extend(own.map(|index| Mark {
                device: streams[index].device.clone(),
                run: streams[index].run.clone(),
                time,
                kind: MarkKind::Trigger(cause.into()),
            }));
        }
    }
    marks.sort_by_key(|mark| mark.time);
    // A condition that stops a flight recorder is logged as a trigger too.
    marks.dedup();
    marks
}

/// The time and the cause in a line of the log, if that tells of a trigger.
fn trigger(line: &str) -> Option<(i64, String)> {
    let line: serde_json::Value =
        serde_json::from_str(line.contains("\"nanoseconds\"").then_some(line)?).ok()?;
    let is_trigger = matches!(
        line["kind"].as_str()?,
        "trigger" | "stopping" | "trigger_again"
    );
    let cause = line["cause"].as_str().filter(|_| is_trigger)?;
    Some((line["nanoseconds"].as_i64()?, cause.to_owned()))
}
