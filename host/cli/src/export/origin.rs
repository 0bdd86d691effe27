//! What each stream is called in an export.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use hwtrace_ctf::{EnvValue, Role, Stream, Trace};

/// Where events come from.
pub struct Origin {
    /// The folder of the stream's trace, from the one exported, less any `part-00000`.
    pub run: String,
    /// The name that the description gave the stream, or else that of its file.
    pub stream: String,
    /// A number, from 0 in the order of the streams, that a device's stream keeps from run to run.
    pub group: usize,
    /// `stream`, behind the folders that tell devices apart.
    pub group_name: String,
    /// Whether its packets would show both kinds of loss.
    pub counts_losses: bool,
}

/// For each of the trace's streams.
pub fn of_streams(trace: &Trace, root: &Path) -> Vec<Origin> {
    let (mut groups, mut taken) = (HashMap::new(), HashSet::new());
    let origin = |stream: &Stream| {
        let folder = stream.path().parent().unwrap_or(root);
        let file = stream.path().file_name().unwrap_or_default();
        let name = declared_name(stream)
            .filter(|name| taken.insert((folder.to_owned(), name.clone())))
            .unwrap_or_else(|| file.to_string_lossy().into_owned());
        let folders = folder.strip_prefix(root).unwrap_or(folder).iter();
        let mut folders: Vec<_> = folders.map(|name| name.to_string_lossy()).collect();
        folders.pop_if(|folder| is_numbered(folder, "part-"));
        let run = match folders.is_empty() {
            true => ".".to_owned(),
            false => folders.join("/"),
        };
        folders.pop_if(|folder| is_numbered(folder, "run-"));
        folders.push(name.as_str().into());
        let (group_name, next) = (folders.join("/"), groups.len());
        let context = stream.class().packet_context.as_ref();
        Origin {
            run,
            stream: name,
            group: *groups.entry(group_name.clone()).or_insert(next),
            group_name,
            counts_losses: [Role::EventsDiscarded, Role::PacketSeqNum]
                .into_iter()
                .all(|role| context.is_some_and(|context| context.field_with_role(role).is_some())),
        }
    };
    trace.streams().iter().map(origin).collect()
}

/// The first origin of each group, in their order.
pub fn groups(origins: &[Origin]) -> impl Iterator<Item = &Origin> {
    let mut seen = HashSet::new();
    origins
        .iter()
        .filter(move |origin| seen.insert(origin.group))
}

fn declared_name(stream: &Stream) -> Option<String> {
    let key = format!("hwtrace_stream_{}", stream.class().id);
    match (stream.metadata().env(&key)?, stream.instance_id()) {
        (EnvValue::Text(name), None) => Some(name.clone()),
        (EnvValue::Text(name), Some(instance)) => Some(format!("{name}_{instance}")),
        (EnvValue::Integer(_), _) => None,
    }
}

fn is_numbered(folder: &str, prefix: &str) -> bool {
    let number = folder.strip_prefix(prefix);
    number.is_some_and(|number| number.len() >= 5 && number.parse::<u32>().is_ok())
}
