//! Moves through a link's bytes.
//!
//! A packet is accepted on its magic number, UUID, stream, sizes, checksum and events. Anything
//! else moves the search **one byte** on, because a good packet may begin inside a bad one. What
//! comes out depends on the bytes alone, and never on how they were divided among calls to
//! [`Framer::push`].

use std::borrow::Cow;
use std::iter;
use std::ops::Range;
use std::sync::Arc;

use hwtrace_ctf::{Metadata, MetadataHeader, Unpacker, Uuid};

use super::announcement::{self, Announcement};
use super::backlog::Backlog;
use super::check::{Candidate, Verdict};
use super::crcs::Crcs;
use super::magic::{self, Kind};
use super::sightings::Sightings;
use crate::amount::Moment;
use crate::input::Ending;
use crate::layout::Layout;
use crate::packet::{Damage, Facts, Packet};
use crate::trouble::Trouble;

/// A packet that has not grown for so many ticks was not under way as we stopped.
const STALLED_TICKS: u32 = 4;

/// What the framer found.
pub(crate) enum Frame<'a> {
    Packet(Packet<'a>),
    Corrupt(Damage),
    /// The packets that follow have this layout. So many corrupt ones are among them again.
    Layout {
        layout: Arc<Layout>,
        retried: u64,
    },
    /// Metadata arrived whole, but cannot be used.
    BadMetadata(String),
}

pub(crate) struct Framer {
    buffer: Vec<u8>,
    crcs: Crcs,
    /// Everything in `buffer` before this has been dealt with.
    position: usize,
    /// A packet that begins in `buffer` before this is not waited for.
    patience_from: usize,
    /// An incomplete packet that begins in `buffer` before this counts as corrupt.
    blame_before: usize,
    /// How much of what follows belongs to the last packet, unless a magic number says otherwise.
    padding: usize,
    unpacker: Unpacker,
    /// The packet that was last checked, if that was compressed or encrypted.
    plain: Vec<u8>,
    /// Of the last packet that was good.
    facts: Box<Facts>,
    layout: Option<Arc<Layout>>,
    /// The user's metadata, which wins over the device's text of the same UUID.
    given: Option<Arc<Layout>>,
    announcement: Announcement,
    /// Whether announcements are passed over.
    is_deaf: bool,
    /// Where in `buffer` the last packet lies, or the last corrupt one begins.
    last_frame: Range<usize>,
    backlog: Backlog,
    /// Bytes that were packets or good metadata.
    accepted: u64,
    /// Skipped bytes that are no sign of damage: zeros, and the parts of packets that were under way
    /// as we began or stopped to listen.
    excused: u64,
    /// Those of them that came before the first magic number.
    lead_in: u64,
    /// Whether what is skipped now is such a part.
    is_excusing: bool,
    /// When the last bytes came, and how many ticks ago.
    arrival: Moment,
    idle_ticks: u32,
    /// Where the packet began that was being waited for at the last tick.
    waited_at: Option<u64>,
    sightings: Sightings,
}

impl Framer {
    pub fn new(given: Option<Arc<Layout>>, unpacker: Unpacker) -> Self {
        Self {
            buffer: Vec::new(),
            crcs: Crcs::default(),
            position: 0,
            patience_from: 0,
            blame_before: 0,
            padding: 0,
            unpacker,
            plain: Vec::new(),
            facts: Box::default(),
            sightings: Sightings::new(given.as_deref()),
            layout: given.clone(),
            given,
            announcement: Announcement::default(),
            is_deaf: false,
            last_frame: 0..0,
            backlog: Backlog::default(),
            accepted: 0,
            excused: 0,
            lead_in: 0,
            is_excusing: true,
            arrival: 0,
            idle_ticks: 0,
            waited_at: None,
        }
    }

    /// The same, but it keeps to the metadata that it was given.
    pub fn deaf(self) -> Self {
        Self {
            is_deaf: true,
            ..self
        }
    }

    /// Where the packet that [`next`](Self::next) has just given lies, counted in the link's bytes.
    pub fn last_frame(&self) -> Range<u64> {
        let offset = self.sightings.bytes - self.buffer.len() as u64;
        offset + self.last_frame.start as u64..offset + self.last_frame.end as u64
    }

    /// Takes the link's next bytes. Call [`next`](Self::next) until it gives `None`, first.
    pub fn push(&mut self, bytes: &[u8], arrival: Moment) {
        (self.arrival, self.idle_ticks) = (arrival, 0);
        self.sightings.bytes_arrived(bytes);
        // Moving only as much as was consumed keeps a long wait for one packet linear.
        if self.position >= self.buffer.len() / 2 {
            self.buffer.drain(..self.position);
            self.patience_from = self.patience_from.saturating_sub(self.position);
            self.blame_before = self.blame_before.saturating_sub(self.position);
            (self.position, self.crcs) = (0, Crcs::default());
        }
        self.buffer.extend_from_slice(bytes);
    }

    /// Stops waiting for the end of a packet that was waited for at the last tick too, if a good one
    /// has arrived inside it, or if it is whole and only the next bytes were wanted to be sure. A
    /// damaged size could otherwise hold a slow link up for minutes.
    pub fn tick(&mut self) {
        self.idle_ticks = self.idle_ticks.saturating_add(1);
        let waiting_at = self.waiting_at();
        if waiting_at.is_none() || std::mem::replace(&mut self.waited_at, waiting_at) != waiting_at
        {
            return;
        }
        let whole = matches!(
            self.verdict(self.position, true),
            Verdict::Packet(_) | Verdict::Metadata(_)
        );
        let resume = if whole {
            Some(self.position + 1)
        } else {
            self.good_packet_after(self.position)
        };
        if let Some(resume) = resume {
            (self.patience_from, self.blame_before) = (resume, resume);
        }
    }

    /// Waits for nothing more of what has arrived so far.
    pub fn end(&mut self, ending: Ending) {
        self.patience_from = self.buffer.len();
        self.blame_before = match ending {
            Ending::Link => self.buffer.len(),
            Ending::Stopped => {
                let good = iter::successors(Some(self.position), |&at| self.good_packet_after(at));
                good.last().unwrap_or(0)
            }
        };
    }

    /// Where the packet that is being waited for begins, counted in the link's bytes.
    pub fn waiting_at(&self) -> Option<u64> {
        let unread = self.buffer.len() - self.position;
        (unread > 0).then(|| self.sightings.bytes - unread as u64)
    }

    /// Bytes that were neither a packet nor good metadata, with those that wait for metadata.
    pub fn bytes_skipped(&self) -> u64 {
        self.sightings.bytes - self.accepted - (self.buffer.len() - self.position) as u64
    }

    /// Those of them that may have been a packet.
    #[inline]
    pub fn noise_bytes(&self) -> u64 {
        self.bytes_skipped().saturating_sub(self.excused)
    }

    /// Bytes that are kept in the hope of their metadata.
    pub fn bytes_waiting(&self) -> u64 {
        self.backlog.len() as u64
    }

    pub fn sightings(&self) -> &Sightings {
        &self.sightings
    }

    /// Why no packets are being found.
    pub fn trouble(&self) -> Trouble {
        self.sightings.trouble(self.accepted > 0)
    }

    /// The next thing that the bytes so far hold.
    pub fn next(&mut self) -> Option<Frame<'_>> {
        loop {
            self.skip_to_magic();
            let last = self.position < self.patience_from;
            let at_end = self.position == self.buffer.len();
            if self.announcement.has_grown() && self.text_ends_here(last) {
                match self.take_announcement() {
                    Some(frame) => return Some(frame),
                    None => continue,
                }
            }
            if at_end {
                return None;
            }
            let damage = match self.verdict(self.position, last) {
                Verdict::Packet(_) if let Some(layout) = self.reversed_layout() => {
                    return Some(self.adopt(Arc::clone(layout)));
                }
                Verdict::Packet(length) => return Some(self.accept(length)),
                Verdict::Incomplete { .. } if !last => return None,
                Verdict::Incomplete { ours } => {
                    let is_metadata =
                        magic::kind(&self.buffer[self.position..]) == Some(Kind::Metadata);
                    self.is_excusing = is_metadata && self.patience_from == self.buffer.len()
                        || self.position >= self.blame_before && self.idle_ticks < STALLED_TICKS;
                    (ours && self.position < self.blame_before).then_some(Damage::Cut)
                }
                Verdict::Corrupt(damage) => {
                    if let Damage::Scheme(cause) = damage {
                        self.sightings.unreadable(cause);
                    }
                    if damage.may_lack_a_declaration() && self.announcement.is_in_use() {
                        self.backlog.open();
                    }
                    Some(damage)
                }
                Verdict::Metadata(header) if self.accept_metadata(&header) => continue,
                Verdict::Metadata(_) | Verdict::CorruptMetadata => {
                    self.announcement.interrupt();
                    self.sightings.damaged_metadata += 1;
                    None
                }
                Verdict::Foreign(uuid) => match self.meet_foreign(uuid) {
                    Some(frame) => return Some(frame),
                    None => None,
                },
                Verdict::Noise => None,
            };
            self.last_frame = self.position..self.position;
            self.skip(1);
            if let Some(damage) = damage {
                self.sightings.damage = Some(damage);
                self.backlog.blamed += u64::from(self.backlog.is_open());
                return Some(Frame::Corrupt(damage));
            }
        }
    }

    /// A text is parsed when anything but its next piece comes, and not once for each piece.
    fn text_ends_here(&mut self, last: bool) -> bool {
        match magic::kind(&self.buffer[self.position..]) {
            Some(Kind::Data) => true,
            Some(Kind::Metadata) => match self.verdict(self.position, last) {
                Verdict::Metadata(header) => {
                    let payload = header.payload(&self.buffer[self.position..]);
                    let content = self.unpacker.text(&header, payload.unwrap_or_default());
                    let piece = content.ok().and_then(announcement::as_text);
                    !piece.is_some_and(|piece| self.announcement.is_continued_by(&piece))
                }
                verdict => matches!(verdict, Verdict::CorruptMetadata),
            },
            None => self.position == self.buffer.len() && self.position <= self.patience_from,
        }
    }

    #[inline]
    fn verdict(&mut self, start: usize, last: bool) -> Verdict {
        let candidate = Candidate {
            buffer: &self.buffer,
            start,
            crcs: &mut self.crcs,
            unpacker: &self.unpacker,
            plain: &mut self.plain,
            facts: &mut self.facts,
            last,
        };
        let bytes = &self.buffer[start..];
        match (magic::kind(bytes), &self.layout) {
            (None, _) => Verdict::Incomplete { ours: false },
            (Some(Kind::Metadata), _) => candidate.metadata(),
            (Some(Kind::Data), None) => Verdict::Foreign(None),
            (Some(Kind::Data), Some(layout)) => {
                candidate.data(layout.reversed_for(bytes).unwrap_or(layout))
            }
        }
    }

    #[inline]
    fn reversed_layout(&self) -> Option<&Arc<Layout>> {
        self.layout
            .as_ref()?
            .reversed_for(&self.buffer[self.position..])
    }

    /// Where the first good packet begins that begins after `start`.
    fn good_packet_after(&mut self, mut start: usize) -> Option<usize> {
        loop {
            start += 1 + magic::places(self.buffer.get(start + 1..)?).next()?;
            if let Verdict::Packet(_) | Verdict::Metadata(_) = self.verdict(start, true) {
                return Some(start);
            }
        }
    }

    #[inline]
    fn skip_to_magic(&mut self) {
        let rest = &self.buffer[self.position..];
        if magic::kind(rest).is_none() {
            let distance = magic::places(rest).next().unwrap_or(rest.len());
            self.skip(distance);
        }
        if (self.padding > 0 || self.is_excusing)
            && magic::kind(&self.buffer[self.position..]).is_some()
        {
            if self.bytes_skipped() == self.excused && self.accepted == 0 {
                self.lead_in = self.excused;
            }
            (self.padding, self.is_excusing) = (0, false);
        }
    }

    fn skip(&mut self, count: usize) {
        let padding = count.min(self.padding);
        self.padding -= padding;
        self.accepted += padding as u64;
        let skipped = &self.buffer[self.position + padding..self.position + count];
        if !self.backlog.is_open() {
            self.excused += match self.is_excusing {
                true => skipped.len(),
                false => skipped.iter().filter(|&&byte| byte == 0).count(),
            } as u64;
        }
        self.backlog.keep(skipped);
        self.position += count;
    }

    #[inline]
    fn accept(&mut self, length: usize) -> Frame<'_> {
        // The device has not changed, so no other metadata will explain what came before.
        if self.backlog.is_open() {
            self.backlog.take();
            self.sightings.foreign_packets = 0;
        }
        if self.lead_in > 0 && self.sightings.begins_with_header(self.lead_in) {
            self.excused -= self.lead_in;
        }
        self.lead_in = 0;
        (self.facts.arrival, self.facts.noise_bytes) = (self.arrival, self.noise_bytes());
        let (start, end) = (self.position, self.position + length);
        // A packet that lost its last byte or two passes if the next begins with the same ones.
        if magic::kind(&self.buffer[end..]).is_none() {
            let tail = magic::places(&self.buffer[end - 2..end]).next();
            self.padding = tail.map_or(0, |at| 2 - at);
        }
        self.last_frame = start..end;
        self.position = end - self.padding;
        self.accepted += (length - self.padding) as u64;
        let facts = Cow::Borrowed(&self.facts);
        if facts.envelope.encryption_scheme > Some(0) {
            self.sightings.unlocked();
        }
        let bytes = Cow::Borrowed(match facts.envelope.is_packed() {
            true => &self.plain[..],
            false => &self.buffer[start..end],
        });
        Frame::Packet(Packet { bytes, facts })
    }

    /// Nothing protects the header's `packet_size`, so the padding ends at any magic number.
    fn accept_metadata(&mut self, header: &MetadataHeader) -> bool {
        let payload = header.payload(&self.buffer[self.position..]);
        let content = self.unpacker.text(header, payload.unwrap_or_default());
        let content = content.inspect_err(|&cause| self.sightings.unreadable_metadata(cause));
        let Some(piece) = content.ok().and_then(announcement::as_text) else {
            return false;
        };
        if header.encryption_scheme > 0 {
            self.sightings.unlocked();
        }
        if !self.is_deaf {
            self.announcement.add(&piece);
        }
        let length = header.content_bits as usize / 8;
        self.position += length;
        self.accepted += length as u64;
        self.padding = header.packet_bytes() - length;
        true
    }

    /// Returns to the user's metadata if the packet is of that; else lets the packet wait.
    fn meet_foreign(&mut self, uuid: Option<Uuid>) -> Option<Frame<'static>> {
        let given = self
            .given
            .clone()
            .filter(|given| uuid.is_some() && given.uuid() == uuid);
        if let Some(given) = given {
            self.announcement.forget();
            return Some(self.adopt(given));
        }
        self.sightings.foreign_packet(uuid);
        self.backlog.open();
        None
    }

    fn take_announcement(&mut self) -> Option<Frame<'static>> {
        let metadata = match self.announcement.take_new()? {
            Err(error) if error.is_incomplete() => {
                self.sightings.unfinished_metadata = Some(error.to_string());
                return None;
            }
            parsed => parsed.map_err(|error| error.to_string()),
        };
        match metadata.and_then(|metadata| self.layout_for(metadata)) {
            Ok(layout)
                if self
                    .layout
                    .as_ref()
                    .is_some_and(|known| known.extends(&layout)) =>
            {
                None
            }
            Ok(layout) => Some(self.adopt(layout)),
            Err(cause) => {
                self.sightings.bad_metadata = Some(cause.clone());
                Some(Frame::BadMetadata(cause))
            }
        }
    }

    fn layout_for(&self, metadata: Metadata) -> Result<Arc<Layout>, String> {
        match &self.given {
            Some(given) if given.uuid() == metadata.uuid => Ok(Arc::clone(given)),
            _ => Layout::new(metadata)
                .map(Arc::new)
                .map_err(|error| error.to_string()),
        }
    }

    /// Switches to `layout`, and goes back over the bytes that waited for it.
    fn adopt(&mut self, layout: Arc<Layout>) -> Frame<'static> {
        let is_same_device = self
            .layout
            .as_ref()
            .is_some_and(|old| old.uuid() == layout.uuid());
        let retried = if is_same_device {
            self.backlog.blamed
        } else {
            0
        };
        let mut bytes = self.backlog.take();
        let moved = |index: usize| match index.checked_sub(self.position) {
            Some(ahead) if index > 0 => bytes.len() + ahead,
            _ => 0,
        };
        (self.patience_from, self.blame_before) =
            (moved(self.patience_from), moved(self.blame_before));
        bytes.reserve_exact(self.buffer.len() - self.position);
        bytes.extend_from_slice(&self.buffer[self.position..]);
        (self.buffer, self.position, self.crcs) = (bytes, 0, Crcs::default());
        self.sightings.expect(&layout);
        self.layout = Some(Arc::clone(&layout));
        Frame::Layout { layout, retried }
    }
}
