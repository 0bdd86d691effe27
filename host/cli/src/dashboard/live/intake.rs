//! From the tap's batches to a digest and the latest rows, on one axis of device time.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use hwtrace_capture::{Batch, TappedPacket, TappedStream};
use hwtrace_ctf::StreamClass;

use super::recent::Recent;
use crate::dashboard::digest::{Digester, Origin};
use crate::dashboard::row::{self, Row};
use crate::figures::plural;

/// The finest that a live plot gets.
const GRAIN_NS: u64 = 100_000;

pub struct Intake {
    pub digester: Digester,
    pub recent: Recent,
    /// The latest time on the axis, along which each run follows the one before.
    pub now: i64,
    /// Events that the tap had no room for.
    pub skipped_events: u64,
    run: u64,
    /// Where on the axis each of this run's clocks was 0, by its name.
    zeros: HashMap<Option<String>, i64>,
    /// By the stream's id and instance.
    slots: HashMap<(u64, Option<u64>), usize>,
    feeds: Vec<Feed>,
    /// How many rows have been made.
    serial: u64,
}

/// A stream of the tap.
struct Feed {
    stream: Arc<TappedStream>,
    origin: Origin,
    zero: i64,
    /// When its last packet ended, on the axis.
    end: i64,
    /// By the index of the class: the events in the batches at hand that are still to come.
    ahead: Vec<u64>,
}

impl Intake {
    pub fn new() -> Self {
        Self {
            digester: Digester::new(GRAIN_NS),
            recent: Recent::default(),
            now: 0,
            skipped_events: 0,
            run: 0,
            zeros: HashMap::new(),
            slots: HashMap::new(),
            feeds: Vec::new(),
            serial: 0,
        }
    }

    /// Takes in batches that came when the capture had run for `elapsed`.
    pub fn take(&mut self, batches: &[Batch], elapsed: Duration) {
        let packets = || (batches.iter()).flat_map(|b| b.packets().iter().map(move |p| (b, p)));
        // Counting first shows which events are worth a row: the last few of each kind.
        let mut ahead: HashMap<*const TappedStream, Vec<u64>> = HashMap::new();
        for (batch, packet) in packets() {
            let counts = ahead.entry(Arc::as_ptr(&packet.stream));
            let classes = class(&packet.stream).events.len();
            batch.count(packet, counts.or_insert_with(|| vec![0; classes]));
        }
        for (batch, packet) in packets() {
            let slot = self.slot(packet);
            if let Some(counts) = ahead.remove(&Arc::as_ptr(&packet.stream)) {
                self.feeds[slot].ahead = counts;
            }
            self.take_packet(slot, batch, packet, elapsed.as_nanos() as i64);
        }
        self.skipped_events += batches.iter().map(Batch::skipped_events).sum::<u64>();
    }

    fn slot(&mut self, packet: &TappedPacket) -> usize {
        let (stream, id) = (&packet.stream, packet.stream.summary.id);
        let key = (id.stream_id, id.stream_instance_id);
        let slot = *self.slots.entry(key).or_insert(self.feeds.len());
        if (self.feeds.get(slot)).is_some_and(|feed| Arc::ptr_eq(&feed.stream, stream)) {
            return slot;
        }
        if id.run != self.run {
            self.run = id.run;
            self.zeros.clear();
            let text = format!("run {} begins", id.run);
            self.notice(self.now, None, &"".into(), "reset", &text);
        }
        let begin = nanoseconds(stream, packet.cycles.start).unwrap_or(0);
        let zero = self.zeros.entry(class(stream).clock.clone());
        let feed = Feed {
            zero: *zero.or_insert(self.now.saturating_sub(begin)),
            end: self.now,
            origin: (self.digester).origin(slot, &stream.summary.label(), class(stream)),
            stream: Arc::clone(stream),
            ahead: Vec::new(),
        };
        match self.feeds.get_mut(slot) {
            Some(earlier) => *earlier = feed,
            None => self.feeds.push(feed),
        }
        slot
    }

    /// A stream that has no clock goes by the host's, which is at `host_ns`.
    fn take_packet(&mut self, slot: usize, batch: &Batch, packet: &TappedPacket, host_ns: i64) {
        let (stream, zero) = (&packet.stream, self.feeds[slot].zero);
        let on_axis = |stamp: Option<i64>| stamp.map_or(host_ns, |ns| ns.saturating_add(zero));
        let [begin, end] = [packet.cycles.start, packet.cycles.end]
            .map(|cycles| on_axis(nanoseconds(stream, cycles)));
        self.take_losses(slot, packet, begin, end);

        let (feed, room) = (
            &mut self.feeds[slot],
            Recent::room(self.digester.digest.kinds.len()),
        );
        for event in batch.events(packet) {
            let stamp_ns = nanoseconds(stream, event.clock());
            let time = on_axis(stamp_ns);
            let kind = self.digester.event(&mut feed.origin, time, &event);
            let ahead = &mut feed.ahead[event.class_index()];
            *ahead = ahead.saturating_sub(1);
            if *ahead >= room as u64 {
                self.recent.pass_over(kind);
                continue;
            }
            self.serial += 1;
            let digest = &self.digester.digest;
            let row = Row {
                place: (time, self.serial),
                stamp_ns,
                cycles: stamp_ns.map(|_| event.clock()),
                stream: Arc::clone(digest.name_of(feed.origin.stream)),
                name: Arc::clone(&digest.kinds[kind].name),
                text: row::text(&event),
                is_notice: false,
            };
            self.recent.push(Some(kind), row, room);
        }
        self.digester.hear(&feed.origin, end);
        (feed.end, self.now) = (end, self.now.max(end));
    }

    fn take_losses(&mut self, slot: usize, packet: &TappedPacket, begin: i64, end: i64) {
        let feed = &self.feeds[slot];
        let (since, stamp) = (
            feed.end.min(begin),
            packet.stream.frequency_hz.map(|_| feed.zero),
        );
        let stream = Arc::clone(self.digester.digest.name_of(feed.origin.stream));
        let stamp = stamp.map(|zero| since.saturating_sub(zero));
        if packet.follows_skip {
            self.digester.skip(&feed.origin, since);
            let text = "events came too fast for the dashboard";
            self.notice(since, stamp, &stream, "not shown", text);
        }
        if let Some(count @ 1..) = packet.counts.packets_lost {
            self.digester.loss(&self.feeds[slot].origin, since..=begin);
            let text = format!("{} lost on the link", plural(count, "packet"));
            self.notice(since, stamp, &stream, "loss", &text);
        }
        if let Some(count @ 1..) = packet.counts.events_discarded {
            self.digester.loss(&self.feeds[slot].origin, since..=end);
            let text = format!("{} discarded at the source", plural(count, "event"));
            self.notice(since, stamp, &stream, "loss", &text);
        }
    }

    fn notice(
        &mut self,
        time: i64,
        stamp_ns: Option<i64>,
        stream: &Arc<str>,
        name: &str,
        text: &str,
    ) {
        self.serial += 1;
        let row = Row {
            stamp_ns,
            ..Row::notice((time, self.serial), stream, name, text)
        };
        self.recent.push(None, row, Recent::room(1));
    }
}

fn class(stream: &TappedStream) -> &StreamClass {
    &stream.decoder().metadata().streams[stream.class_index]
}

/// The device's time, if the stream has a clock.
#[inline]
fn nanoseconds(stream: &TappedStream, cycles: u64) -> Option<i64> {
    let hz = u128::from(stream.frequency_hz?.max(1));
    Some(i64::try_from(u128::from(cycles) * 1_000_000_000 / hz).unwrap_or(i64::MAX))
}
