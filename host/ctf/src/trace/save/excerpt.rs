//! The selected events of each stream, in packets with the same bounds and losses as before.
//!
//! The sequence and the count of discards begin again at 0, so that readers report the losses in
//! the selected period, and no others.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use super::Target;
use super::recode::{self, Recoder};
use crate::decode::Progress;
use crate::trace::block::{Arrival, Block};
use crate::trace::file::StreamFile;
use crate::trace::packets::Packets;
use crate::trace::time::TimeBase;
use crate::trace::track::Selection;
use crate::{Cause, Decoder, Dialect, Metadata, Totals, TraceError, TraceErrorKind, Verdict};

/// A larger packet is split.
const PACKET_BYTES: usize = 8 << 20;

pub(super) fn write_all(target: &mut Target, selection: &Selection) -> Result<Verdict, TraceError> {
    let mut verdict = Verdict {
        streams: Vec::new(),
        errors: Vec::new(),
    };
    let mut descriptions = Descriptions::default();
    for packets in target.trace.packets(1) {
        let excerpt = Excerpt {
            target: &mut *target,
            selection,
            output: None,
            draft: None,
            clock: 0,
            since: None,
            sequence: 0,
            written_until: 0,
            skipped: 0,
            totals: Totals::NONE,
            has_ended: false,
        };
        let totals = excerpt.write(packets, &mut descriptions, &mut verdict.errors)?;
        verdict.streams.push(totals);
    }
    verdict.errors.extend_from_slice(&target.trace.errors);
    Ok(verdict)
}

/// The new metadata, by the address of the old, which the trace keeps alive.
#[derive(Default)]
struct Descriptions(HashMap<usize, Arc<Metadata>>);

impl Descriptions {
    fn of(&mut self, file: &StreamFile) -> Result<Arc<Metadata>, TraceError> {
        let address = Arc::as_ptr(file.metadata()).addr();
        if let Some(known) = self.0.get(&address) {
            return Ok(Arc::clone(known));
        }
        let new = Arc::new(recode::describe(file.metadata()));
        Decoder::new(Arc::clone(&new)).map_err(|error| {
            let (path, cause) = (
                file.path.with_file_name("metadata"),
                format_args!("its events do not fit another header: {error}"),
            );
            TraceError::new(TraceErrorKind::Metadata, &path, cause)
        })?;
        Ok(Arc::clone(self.0.entry(address).or_insert(new)))
    }
}

/// One stream. All times are in cycles.
struct Excerpt<'a, 't> {
    target: &'a mut Target<'t>,
    selection: &'a Selection,
    output: Option<Output>,
    draft: Option<Draft>,
    clock: u64,
    /// When the last packet that was read ended.
    since: Option<u64>,
    /// The count of the next packet to write, and the end of the last.
    sequence: u64,
    written_until: u64,
    /// The packets that were passed over for damage. They count as lost.
    skipped: u64,
    /// Of what has been written.
    totals: Totals,
    has_ended: bool,
}

/// The counterpart of one of the stream's files.
struct Output {
    input: Arc<StreamFile>,
    metadata: Arc<Metadata>,
    recoder: Recoder,
    /// For each class of event.
    wanted: Vec<bool>,
    has_failed: bool,
    /// It is made for its first packet.
    file: Option<(BufWriter<File>, PathBuf)>,
}

/// The packet that the recoder has open.
#[derive(Clone, Copy, Default)]
struct Draft {
    /// The end of the packet before, and its own bounds.
    since: Option<u64>,
    begin: Option<u64>,
    end: Option<u64>,
    /// The earliest and the latest of its events.
    events: Option<(u64, u64)>,
    lost: u64,
    discarded: u64,
    is_in_period: bool,
}

impl Excerpt<'_, '_> {
    /// What cannot be read goes to `errors`. What cannot be written ends it all.
    fn write(
        mut self,
        mut packets: Packets,
        descriptions: &mut Descriptions,
        errors: &mut Vec<TraceError>,
    ) -> Result<Totals, TraceError> {
        let before = packets.seek(self.selection.begin);
        self.since = before.and_then(|before| Some(before.timestamp_end?.raw));
        let mut spare = None;
        while !self.has_ended
            && let Some(block) = packets.read(spare.take()).transpose()
        {
            let block = match block {
                Ok(block) => block,
                Err(error) => {
                    if errors.last().is_none_or(|last| last.path() != error.path()) {
                        errors.push(error);
                    }
                    continue;
                }
            };
            let output = self.output.as_ref();
            if output.is_none_or(|output| !Arc::ptr_eq(&output.input, &block.file)) {
                self.close_file()?;
                let metadata = descriptions.of(&block.file)?;
                self.output = Some(Output::new(&block.file, metadata, self.selection));
            }
            for index in 0..block.packets.len() {
                errors.extend(self.add(&block, index)?);
            }
            spare = Some(block);
        }
        self.close_file()?;
        Ok(self.totals)
    }

    /// Takes a packet or a piece of one, and gives what is wrong with it.
    fn add(&mut self, block: &Block, index: usize) -> Result<Option<TraceError>, TraceError> {
        let arrival = block.packets[index].arrival;
        if self.has_ended || self.output().has_failed {
            let lost = arrival.map(|arrival| arrival.packets_lost.unwrap_or(0).saturating_add(1));
            self.skipped = self.skipped.saturating_add(lost.unwrap_or(0));
            return Ok(None);
        }
        if arrival.is_some() {
            self.close_packet()?;
        } else if self.output().recoder.size_bytes() > PACKET_BYTES {
            self.split_packet()?;
        }
        let error = self.copy_events(block, index, arrival).err();
        self.output().has_failed = error.is_some();
        self.skipped += u64::from(error.is_some() && self.draft.is_none());
        Ok(error)
    }

    fn copy_events(
        &mut self,
        block: &Block,
        index: usize,
        arrival: Option<Arrival>,
    ) -> Result<(), TraceError> {
        block.verify(index)?;
        let (content, locate) = (block.content(index), |error| block.locate(index, error));
        let time_base = block.file.time.unwrap_or(TimeBase::NONE);
        let recoder = &mut self.output().recoder;
        let mut reader = match arrival {
            Some(_) => recoder.open(content),
            None => recoder.resume(content),
        }
        .map_err(|cause| locate(cause.at(0)))?;
        if let Some(arrival) = arrival {
            self.arrive(arrival, time_base, block.file.metadata().dialect);
        }
        let (Some(output), Some(draft)) = (&mut self.output, &mut self.draft) else {
            unreachable!("a packet's first piece opens both");
        };
        let start = Progress {
            offset: content.extent.start,
            clock: self.clock,
        };
        let (mut events, mut failure) = (content.events(start).map_err(locate)?, None);
        let found = events.find(|event| {
            let outcome = match time_base.nanoseconds(event.clock) {
                None => Err(Cause::TimeOutOfRange),
                Some(time) if time > self.selection.end => {
                    self.has_ended = true;
                    Ok(())
                }
                Some(time) if time < self.selection.begin || !output.wanted[event.class] => Ok(()),
                Some(_) => output.recoder.event(&mut reader, &event).map(|()| {
                    let (first, last) = draft.events.unwrap_or((event.clock, event.clock));
                    draft.events = Some((first.min(event.clock), last.max(event.clock)));
                    self.totals.events += 1;
                }),
            };
            failure = outcome.err().map(|cause| cause.at(event.start));
            failure.is_none() && !self.has_ended
        });
        self.clock = events.progress.clock;
        failure.map_or(found, Err).map_err(locate)
    }

    /// Begins a draft, with the losses that touch the selected period.
    fn arrive(&mut self, arrival: Arrival, time_base: TimeBase, dialect: Dialect) {
        let begin = arrival.begin.map(|begin| begin.widen(self.clock));
        self.clock = begin.unwrap_or(self.clock);
        let end = arrival.end.map(|end| end.widen(self.clock));
        let since = std::mem::replace(&mut self.since, end).or(begin);
        let time = |cycles: Option<u64>| time_base.nanoseconds(cycles?);
        let is_in_period = |a, b| {
            time(a).zip(time(b)).is_none_or(|(a, b)| {
                a.max(b) >= self.selection.begin && a.min(b) <= self.selection.end
            })
        };
        let until = if dialect == Dialect::Proposal {
            begin
        } else {
            end
        };
        let skipped = std::mem::take(&mut self.skipped);
        let lost = arrival.packets_lost.map(|it| it.saturating_add(skipped));
        let within = |count: Option<u64>, until| count.filter(|_| is_in_period(since, until));
        self.draft = Some(Draft {
            since,
            begin,
            end,
            events: None,
            lost: within(lost, begin).unwrap_or(0),
            discarded: within(arrival.events_discarded, until).unwrap_or(0),
            is_in_period: begin.and(end).is_some() && is_in_period(begin, end),
        });
        // Where only empty packets follow, no event would show that the period is over.
        self.has_ended = time(since.min(begin)).is_some_and(|since| since > self.selection.end);
        // This keeps a count unknown that the stream does not have.
        self.totals.add(Totals {
            events_discarded: arrival.events_discarded.and(Some(0)),
            packets_lost: arrival.packets_lost.and(Some(0)),
            ..Totals::NONE
        });
    }

    /// Writes the events so far as a packet. The discards stay with the rest.
    fn split_packet(&mut self) -> Result<(), TraceError> {
        let Some(draft) = self.draft else {
            return Ok(());
        };
        self.draft = Some(Draft {
            end: None,
            discarded: 0,
            ..draft
        });
        self.close_packet()?;
        self.output().recoder.forget_events();
        self.draft = Some(Draft {
            since: None,
            begin: None,
            events: None,
            lost: 0,
            ..draft
        });
        Ok(())
    }

    fn close_packet(&mut self) -> Result<(), TraceError> {
        let Some(mut draft) = self.draft.take() else {
            return Ok(());
        };
        let has_losses = (draft.lost, draft.discarded) != (0, 0);
        if !(draft.is_in_period || draft.events.is_some() || has_losses) {
            return Ok(());
        }
        let (first, last) = draft.events.unzip();
        let begin = draft.begin.unwrap_or(0).max(self.written_until);
        let begin = first.map_or(begin, |first| first.min(begin));
        let end = draft.end.max(last).unwrap_or(0).max(begin);
        // Readers count losses from the packet before.
        if has_losses && self.sequence == 0 {
            let since = draft.since.map_or(begin, |since| since.min(begin));
            self.write_packet(since, since, (0, 0), false)?;
        }
        // The proposal's packets count what was discarded before their first event.
        if draft.discarded > 0 && self.output().input.metadata().dialect == Dialect::Proposal {
            self.write_packet(begin, begin, (draft.lost, draft.discarded), false)?;
            (draft.lost, draft.discarded) = (0, 0);
        }
        self.write_packet(begin, end, (draft.lost, draft.discarded), true)
    }

    fn write_packet(
        &mut self,
        begin: u64,
        end: u64,
        (lost, discarded): (u64, u64),
        has_events: bool,
    ) -> Result<(), TraceError> {
        self.totals.add(Totals {
            packets: 1,
            events_discarded: Some(discarded),
            packets_lost: Some(lost),
            ..Totals::NONE
        });
        let sequence = self.sequence.wrapping_add(lost);
        (self.sequence, self.written_until) = (sequence.wrapping_add(1), end);
        let discarded = self.totals.events_discarded.unwrap_or(0);
        let output = self.output.as_mut().expect(HAS_OUTPUT);
        let packet = (output.recoder).packet([begin, end, sequence, discarded], has_events);
        let (file, path) = match &mut output.file {
            Some(file) => file,
            none => {
                let (file, path) = self.target.create(&output.input, &output.metadata)?;
                none.insert((BufWriter::with_capacity(128 << 10, file), path))
            }
        };
        file.write_all(&packet).map_err(TraceError::io(path))
    }

    fn close_file(&mut self) -> Result<(), TraceError> {
        self.close_packet()?;
        match self.output.take().and_then(|output| output.file) {
            Some((mut file, path)) => file.flush().map_err(TraceError::io(&path)),
            None => Ok(()),
        }
    }

    fn output(&mut self) -> &mut Output {
        self.output.as_mut().expect(HAS_OUTPUT)
    }
}

const HAS_OUTPUT: &str = "a block has an output before its packets are taken";

impl Output {
    fn new(input: &Arc<StreamFile>, metadata: Arc<Metadata>, selection: &Selection) -> Self {
        let classes = metadata.streams[input.first.stream_index].events.iter();
        let filter = selection.classes.as_ref();
        Self {
            wanted: (classes.map(|class| filter.is_none_or(|wanted| wanted(class)))).collect(),
            recoder: Recoder::new(Arc::clone(&metadata), input),
            input: Arc::clone(input),
            metadata,
            has_failed: false,
            file: None,
        }
    }
}
