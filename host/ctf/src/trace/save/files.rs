//! The file that a stream's excerpt is read from, and the one that it is written to.
//!
//! In each period the sequence and the count of discards begin again, so that readers report the
//! losses in that period, and no others.

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;

use super::draft::Plan;
use super::options::SaveOptions;
use super::recode::{self, Recoder};
use super::target::{Created, Target};
use crate::trace::file::StreamFile;
use crate::{Batch, Counters, Decoder, Metadata, Shaper, Stream, TraceError, TraceErrorKind};

/// Packets are written once this much has gathered.
const BATCH_BYTES: u64 = 128 << 10;

/// The new metadata, by the address of the old, which the trace keeps alive.
pub(super) type Descriptions = HashMap<usize, Arc<Decoder>>;

fn describe(file: &StreamFile, known: &mut Descriptions) -> Result<Arc<Decoder>, TraceError> {
    let address = Arc::as_ptr(file.metadata()).addr();
    if let Some(known) = known.get(&address) {
        return Ok(Arc::clone(known));
    }
    let new = Arc::new(recode::describe(file.metadata()));
    let new = Decoder::new(new).map_err(|error| {
        let cause = format_args!("its events do not fit another header: {error}");
        let path = file.path.with_file_name("metadata");
        TraceError::new(TraceErrorKind::Metadata, &path, cause)
    })?;
    Ok(Arc::clone(known.entry(address).or_insert(new.into())))
}

/// One of the stream's files.
pub(super) struct Input {
    pub file: Arc<StreamFile>,
    pub metadata: Arc<Metadata>,
    pub recoder: Recoder,
    /// For each class of event.
    pub wanted: Vec<bool>,
    pub has_failed: bool,
}

impl Input {
    pub fn new(
        file: &Arc<StreamFile>,
        options: &SaveOptions,
        descriptions: &mut Descriptions,
    ) -> Result<Self, TraceError> {
        let decoder = describe(file, descriptions)?;
        let metadata = Arc::clone(decoder.metadata());
        let classes = metadata.streams[file.first.stream_index].events.iter();
        let is_wanted = |class| options.classes.is_none_or(|wanted| wanted(class));
        Ok(Self {
            wanted: classes.map(is_wanted).collect(),
            recoder: Recoder::new(decoder, file),
            file: Arc::clone(file),
            metadata,
            has_failed: false,
        })
    }
}

/// What has been written in one period.
pub(super) struct Output {
    pub period: usize,
    /// The counterpart of the input, with its trace's UUID. It is made for its first packet.
    file: Option<Created>,
    shaper: Shaper,
    /// How much of the file has been written.
    written_bytes: u64,
    /// The sequence count and the end of the last packet.
    last: Option<(u64, u64)>,
    discarded: u64,
}

impl Output {
    pub fn new(period: usize) -> Self {
        Self {
            period,
            file: None,
            shaper: Shaper::default(),
            written_bytes: 0,
            last: None,
            discarded: 0,
        }
    }

    /// The cycle at which its last packet ends.
    pub fn written_until(&self) -> Option<u64> {
        self.last.map(|(_, end)| end)
    }

    /// Writes the packet that `input` has open. `is_joined` tells whether the stream began earlier
    /// than the period.
    pub fn write(
        &mut self,
        plan: Plan,
        is_joined: bool,
        (stream, input): (&Stream, &Input),
        target: &mut Target,
    ) -> Result<(), TraceError> {
        let next = (self.last).map_or(is_joined.into(), |(last, _)| last.wrapping_add(1));
        let sequence = next.wrapping_add(plan.lost);
        self.last = Some((sequence, plan.end));
        self.discarded = self.discarded.saturating_add(plan.discarded);
        let uuid = match &mut self.file {
            Some(file) => file.uuid,
            none => {
                let new = target.create((stream, &input.file), self.period, &input.metadata)?;
                none.insert(new).uuid
            }
        };
        let counters = Counters {
            begin: plan.begin,
            end: plan.end,
            sequence,
            discarded: self.discarded,
        };
        (input.recoder).push(&mut self.shaper, uuid, counters, plan.has_events);
        match self.shaper.bytes() - self.written_bytes {
            ..BATCH_BYTES => Ok(()),
            _ => self.flush(true),
        }
    }

    pub fn close_file(&mut self) -> Result<(), TraceError> {
        self.shaper.end_file();
        self.flush(false)?;
        self.shaper.begin_file();
        (self.file, self.written_bytes) = (None, 0);
        Ok(())
    }

    fn flush(&mut self, keeps_last: bool) -> Result<(), TraceError> {
        let batch = self.shaper.take(Batch::default(), keeps_last);
        self.written_bytes += batch.bytes.len() as u64;
        let write =
            |it: &mut Created| (it.file.write_all(&batch.bytes)).map_err(TraceError::io(&it.path));
        self.file.as_mut().map_or(Ok(()), write)
    }
}
