//! What a trace's streams are called, and which capture they are of.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use hwtrace_ctf::{self as ctf, EnvValue, Metadata, Uuid};

use crate::stream::{DEVICE_KEY, Stream, UNDATED_KEY, counts_losses, declared_name};

/// Names the streams under one folder.
#[derive(Clone, Debug)]
pub struct Namer {
    root: PathBuf,
    /// Whether it holds several devices of a capture.
    has_boards: bool,
    groups: HashMap<String, usize>,
    recordings: HashMap<(String, Option<Uuid>), usize>,
    /// The declared names that are in use, each with its trace's folder.
    taken: HashSet<(PathBuf, String)>,
}

impl Namer {
    pub fn new(root: &Path, trace: &ctf::Trace) -> Self {
        let boards: HashSet<_> = trace.metadata().map(|it| board_of(it)).collect();
        Self {
            has_boards: boards.len() > 1,
            root: root.to_owned(),
            groups: HashMap::default(),
            recordings: HashMap::default(),
            taken: HashSet::default(),
        }
    }

    /// As [`Stream::board`].
    pub fn board<'m>(&self, metadata: &'m Metadata) -> &'m str {
        if self.has_boards {
            board_of(metadata)
        } else {
            ""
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
            board: self.board(stream.metadata()).into(),
            dates: stream.dates().cloned(),
            is_undated: stream.metadata().env(UNDATED_KEY).is_some(),
            group: 0,
            recording: *self.recordings.entry(recording).or_insert(next),
            frequency_hz: stream.frequency_hz(),
            counts_losses: counts_losses(stream.class()),
            is_joined: stream.is_joined(),
            is_hardware: (stream.metadata().env.iter()).any(|(key, _)| key == "hwtrace_emitter"),
            ..Stream::default()
        };
        let next = self.groups.len();
        named.group = *self.groups.entry(named.full_name()).or_insert(next);
        named
    }
}

fn board_of(metadata: &Metadata) -> &str {
    match metadata.env(DEVICE_KEY) {
        Some(EnvValue::Text(name)) => name,
        _ => "",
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

/// The folder of the capture, or of its device, that a stream lies in. The run's number follows.
pub fn capture_of(stream: &ctf::Stream) -> Option<(PathBuf, u64)> {
    let folder = std::path::absolute(stream.path().parent()?).ok()?;
    let run = without(&folder, "part-");
    let number = run
        .file_name()?
        .to_str()?
        .strip_prefix("run-")?
        .parse()
        .ok()?;
    Some(without(run, "run-"))
        .filter(|&capture| capture != run)
        .map(|it| (it.to_owned(), number))
}
