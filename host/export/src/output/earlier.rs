//! Knows an earlier export by its content. What cannot be read is none.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use hwtrace_ctf::Trace;

use super::staging::entries;
use crate::tables::{self, Parquet};
use crate::{ctf, jsonl, perfetto, vcd};

/// Every format shows itself within this many bytes.
const START_BYTES: u64 = 256;

fn start(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    let file = Some(path).filter(|path| path.is_file()).map(File::open);
    if let Some(Ok(file)) = file {
        let _ = file.take(START_BYTES).read_to_end(&mut start);
    }
    start
}

/// Whether it is an export that is one file.
pub fn is_file(path: &Path) -> bool {
    let start = start(path);
    jsonl::is_ours(&start) || perfetto::is_ours(&start) || vcd::is_ours(&start)
}

/// Whether it holds an export and nothing else, or nothing at all.
pub fn is_folder(path: &Path) -> bool {
    // No table has a `=` in its name, and each partition of a data set does.
    let is_partition = |path: &Path| {
        path.file_name()
            .is_some_and(|it| it.as_encoded_bytes().contains(&b'='))
    };
    holds_only(path, |path| {
        is_csv(path) || is_parquet(path) && !is_partition(path)
    }) || is_trace(path)
}

fn holds_only(folder: &Path, is_ours: impl Fn(&Path) -> bool) -> bool {
    let is_ours = |path: &Path| !path.is_symlink() && is_ours(path);
    entries(folder).is_ok_and(|paths| paths.iter().all(|path| is_ours(path)))
}

fn is_csv(path: &Path) -> bool {
    path.extension() == Some("csv".as_ref())
        && tables::begins_table(String::from_utf8_lossy(&start(path)).split([',', '\n']))
}

/// Whether it is one table in Parquet, and nothing else.
pub fn is_parquet(folder: &Path) -> bool {
    let is_part = |path: &Path| {
        let columns = path.is_file().then(|| Parquet::columns_of(path)).flatten();
        columns.is_some_and(|names| tables::begins_table(names.iter().map(String::as_str)))
    };
    folder.join("part-00000.parquet").is_file() && holds_only(folder, is_part)
}

/// Whether it holds exported traces and nothing else.
fn is_trace(folder: &Path) -> bool {
    fn holds_traces(folder: &Path, streams: &HashSet<&Path>) -> bool {
        holds_only(folder, |path| match path.is_dir() {
            true => holds_traces(path, streams),
            false => streams.contains(path) || path.ends_with("metadata"),
        })
    }
    Trace::open(folder).is_ok_and(|trace| {
        let streams = trace.streams().iter().flat_map(|stream| stream.paths());
        trace.metadata().all(|it| ctf::is_ours(it)) && holds_traces(folder, &streams.collect())
    })
}

/// Whether the `metadata` in this folder is that of an exported trace.
pub fn has_exported_metadata(folder: &Path) -> bool {
    Trace::open(folder).is_ok_and(|trace| trace.metadata().all(|it| ctf::is_ours(it)))
}
