//! Finds the sectors of zeros that a power cut leaves at the end of a file.

use std::ops::Range;
use std::path::Path;

use super::folder::Folder;
use super::open_file::OpenFile;
use super::{TraceError, TraceErrorKind};

const SECTOR_BYTES: u64 = 512;
/// What is read at once in search of the last byte that is not zero.
const CHUNK_BYTES: u64 = 64 << 10;

/// `error`, unless the packet at `packet` is wrong only for lying in sectors of zeros that go on to
/// the end of a file of `bytes`.
pub(super) fn unless_unwritten(
    error: TraceError,
    bytes: u64,
    folder: &Folder,
    packet: u64,
) -> TraceError {
    let path = error.path();
    let tear = || {
        let written = written_bytes(path, packet, bytes).ok()?;
        let is_cut = match OpenFile::new(path, written).ok()?.envelope(folder, packet) {
            Ok(envelope) => {
                let trailer_end = envelope.packet_bits.filter(|_| folder.has_trailer);
                let bits = trailer_end
                    .or(envelope.content_bits)
                    .or(envelope.packet_bits)?;
                packet + bits.div_ceil(8) > written
            }
            Err(error) => error.kind() == TraceErrorKind::Torn,
        };
        let cause = format_args!("the file holds only zeros from byte {written} on");
        (is_cut && written < bytes).then(|| TraceError::torn(path, packet..bytes, cause))
    };
    let tear = (error.kind() == TraceErrorKind::Damaged).then(tear);
    tear.flatten().unwrap_or(error)
}

/// `error`, unless it lies in the `rest` of a file and that is all zeros.
pub(super) fn unless_zeros(error: TraceError, rest: Range<u64>) -> TraceError {
    match written_bytes(error.path(), rest.start, rest.end) {
        Ok(written) if written == rest.start && !rest.is_empty() => {
            let cause = format_args!("the file holds only zeros from byte {written} on");
            TraceError::torn(error.path(), rest, cause)
        }
        _ => error,
    }
}

/// Where the last sector that is not all zeros ends, or else `from`.
fn written_bytes(path: &Path, from: u64, bytes: u64) -> Result<u64, TraceError> {
    let (mut open, mut chunk, mut end) = (OpenFile::new(path, bytes)?, Vec::new(), bytes);
    let zeros = vec![0; CHUNK_BYTES as usize];
    while end > from {
        let start = end.saturating_sub(CHUNK_BYTES).max(from);
        open.read(start, end - start, &mut chunk)?;
        // Comparing slices is many times as fast as searching them.
        if chunk != zeros[..chunk.len()]
            && let Some(last) = chunk.iter().rposition(|&byte| byte != 0)
        {
            return Ok(bytes.min((start + last as u64 + 1).next_multiple_of(SECTOR_BYTES)));
        }
        end = start;
    }
    Ok(from)
}
