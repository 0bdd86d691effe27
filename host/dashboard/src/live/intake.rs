//! Feeds the tap's packets to the analysis.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use hwtrace_analysis::{
    Both, Elf, Event, GRACE_NS, Live, Mark, MarkKind, Observer, Orders, Stats, Stream, StreamId,
    counts_losses,
};
use hwtrace_capture::{Batch, TappedPacket, TappedStream};
use hwtrace_ctf::{Dates, Metadata};
use hwtrace_query::Subject;

use super::archive::Archive;
use super::recent;
use crate::list::filter::{Filter, Hits};
use crate::list::lister::{Lister, Sink, Want};
use crate::list::row::{Place, Row, Sort};
use crate::plots::{Plots, Plotter};
use crate::statistics::{Statistics, new_stats, split_buses};

/// The finest that a live plot gets.
const GRAIN_NS: u64 = 100_000;

/// So many hits in one intake get a row, though later events of their type would push it out.
const HITS: usize = 20_000;

pub struct Intake {
    live: Live,
    observer: Both<Stats, Both<Plotter, Lister<Keeper>>>,
    /// The names so far, and the streams' figures of the runs that have ended.
    former: Statistics,
    /// As of the last intake.
    pub statistics: Statistics,
    /// The latest time of any stream.
    pub now: i64,
    /// Events that the tap had no room for.
    pub skipped_events: u64,
    /// The streams of each device's latest run: by the device's position, their id and their instance.
    feeds: HashMap<(usize, u64, Option<u64>), Feed>,
    /// When a packet last came.
    heard: Duration,
    /// That of the firmware, for the streams that are still to come.
    pub elf: Option<Arc<Elf>>,
}

struct Feed {
    stream: Arc<TappedStream>,
    id: StreamId,
    /// When its last packet ended.
    end: Option<i64>,
}

/// Chooses the events that get a row, and keeps those.
#[derive(Default)]
pub struct Keeper {
    archive: Archive,
    /// How many rows a type keeps.
    room: usize,
    /// By stream and class: the events in the batches at hand that are still to come.
    ahead: Vec<Vec<u64>>,
    hits_left: usize,
    /// By a stream's name, the clock that its rows are stamped by. Of several devices, that is the first's.
    clocks: Vec<(String, Dates)>,
}

impl Sink for Keeper {
    const IS_LIVE: bool = true;

    #[inline]
    fn want(&mut self, event: &Event, _: Place) -> Want {
        let ahead = self.ahead[event.stream.id].get_mut(event.raw.class_index());
        let ahead = ahead.map_or(0, |ahead| {
            *ahead = ahead.saturating_sub(1);
            *ahead
        });
        match () {
            () if ahead < self.room as u64 => Want::Always,
            () if self.hits_left > 0 && self.archive.has_conditions() => Want::IfHit,
            () => Want::Never,
        }
    }

    #[inline]
    fn pass_over(&mut self, event: &Event, is_hit: bool) {
        let origin = Some((event.stream.group, event.subject));
        self.archive.pass_over(origin, is_hit);
    }

    /// The list shows the device's own times.
    fn take(&mut self, mut row: Row, hits: Hits) {
        let own = self.clocks.iter().rfind(|(name, _)| **name == *row.stream);
        if let Some((_, dates)) = own.or(self.clocks.first()) {
            let stamp = |time| {
                (dates.cycle_near(time) * 1_000_000_000 / i128::from(dates.frequency_hz())) as i64
            };
            row.stamp_ns = row.stamp_ns.map(stamp);
        }
        self.hits_left = self.hits_left.saturating_sub((hits != 0).into());
        self.archive.push(row, hits, self.room);
    }
}

impl Intake {
    pub fn new(orders: Orders) -> Self {
        let former = Statistics::new(&[]);
        let subjects = || Arc::clone(&former.subjects);
        let mut plotter = Plotter::new(subjects(), GRAIN_NS, i64::MAX);
        // A capture is not read again for a closer look.
        plotter.wave_grain_ns = 0;
        let lister = Lister::new(Keeper::default(), &Filter::default(), subjects());
        Self {
            live: Live::new(orders),
            observer: Both(new_stats(&[]), Both(plotter, lister)),
            statistics: former.clone(),
            former,
            now: 0,
            skipped_events: 0,

            feeds: HashMap::new(),
            heard: Duration::ZERO,
            elf: None,
        }
    }

    pub fn plots(&self) -> &Plots {
        &self.observer.1.0.plots
    }

    pub fn archive(&self) -> &Archive {
        &self.observer.1.1.sink.archive
    }

    fn lister(&mut self) -> &mut Lister<Keeper> {
        &mut self.observer.1.1
    }

    /// Takes in batches that came when the capture had run for `elapsed`.
    pub fn take(&mut self, batches: &[Batch], elapsed: Duration) {
        let packets = || (batches.iter()).flat_map(|b| b.packets().iter().map(move |p| (b, p)));
        // Counting first shows which events are worth a row: the last few of each type.
        let mut ahead: HashMap<*const TappedStream, Vec<u64>> = HashMap::new();
        for (batch, packet) in packets() {
            let counts = ahead.entry(Arc::as_ptr(&packet.stream));
            let classes = &metadata(&packet.stream).streams[packet.stream.class_index].events;
            batch.count(packet, counts.or_insert_with(|| vec![0; classes.len()]));
        }
        self.lister().sink.hits_left = HITS;
        for (batch, packet) in packets() {
            let id = self.follow(packet);
            if let Some(counts) = ahead.remove(&Arc::as_ptr(&packet.stream)) {
                self.lister().sink.ahead[id] = counts;
            }
            (self.live).packet(id, &batch.open(packet), &mut self.observer);
            (self.now, self.heard) = (self.now.max(packet.end_ns), elapsed);
        }
        self.skipped_events += batches.iter().map(Batch::skipped_events).sum::<u64>();
        // The device's clock may have stopped, so nothing is taken to be later than its last packet.
        if elapsed.saturating_sub(self.heard).as_nanos() >= GRACE_NS as u128 {
            let now = self.now.saturating_add(GRACE_NS);
            self.live.wait(now, &mut self.observer);
        }
        self.settle();
    }

    /// The host's trigger has fired.
    pub fn trigger(&mut self, time: i64, cause: &str) {
        self.observer.mark(&Mark {
            device: String::new(),
            run: String::new(),
            time,
            kind: MarkKind::Trigger(cause.into()),
        });
    }

    /// Has the list pass only this from now on and, where it can, among the rows that are kept.
    pub fn filter(&mut self, filter: Filter) {
        let (subjects, now) = (Arc::clone(&self.former.subjects), self.now);
        self.live.merge(Vec::new(), &mut self.observer);
        let Both(_, Both(_, lister)) = &mut self.observer;
        lister.watch(&filter, subjects);
        for (watch, _) in &mut lister.watches {
            self.live.tell_state(now, watch);
        }
        let watches = lister.watches.iter().map(|(watch, _)| watch);
        let ordered = watches
            .filter(|it| !it.is_simple())
            .flat_map(|it| it.subjects());
        let ordered = ordered.collect();
        let mut archive = std::mem::take(&mut lister.sink.archive);
        archive.apply(filter, now, |row| lister.hits_of(row));
        lister.sink.archive = archive;
        self.live.merge(ordered, &mut self.observer);
    }

    /// Whether that filter can be applied to rows that were made before it.
    pub fn applies_to_the_past(&self) -> bool {
        self.observer.1.1.is_simple()
    }

    /// What that filter's conditions say of an earlier row, if they can tell.
    pub fn hits_of(&self, row: &Row) -> Option<Hits> {
        self.observer.1.1.hits_of(row)
    }

    /// Gets ready for a packet, and gives the number of its stream.
    fn follow(&mut self, packet: &TappedPacket) -> StreamId {
        let (stream, id) = (&packet.stream, packet.stream.summary.id);
        let is_over = |_: &_, it: &mut Feed| {
            it.stream.device == stream.device && it.stream.summary.id.run != id.run
        };
        let over = Vec::from_iter(self.feeds.extract_if(is_over).map(|(_, it)| it.id));
        if !over.is_empty() {
            self.live.end_streams(over, &mut self.observer);
            if self.live.is_spent() {
                self.end_run();
            }
        }
        let key = (stream.device, id.stream_id, id.stream_instance_id);
        let known = self.feeds.remove(&key);
        if (known.as_ref()).is_none_or(|feed| !Arc::ptr_eq(&feed.stream, stream)) {
            self.learn(stream);
        }
        let (id, end) = known.map_or_else(|| (self.add(stream), None), |it| (it.id, it.end));
        if packet.follows_skip {
            let (name, text) = (
                stream.summary.label(),
                "events came too fast for the dashboard",
            );
            self.lister().notice(end, &name, Sort::Skip, text, 0);
        }
        let (stream, end) = (Arc::clone(stream), Some(packet.end_ns));
        self.feeds.insert(key, Feed { stream, id, end });
        id
    }

    #[cold]
    fn learn(&mut self, stream: &TappedStream) {
        self.live.learn(metadata(stream), &stream.summary.device);
        if *self.former.subjects != *self.live.subjects() {
            let subjects: Arc<[Subject]> = self.live.subjects().into();
            split_buses(&mut self.observer.0, &subjects);
            self.observer.1.0.subjects = Arc::clone(&subjects);
            let filter = Filter::new(self.archive().filter.text(), &subjects);
            self.former.subjects = subjects;
            self.filter(filter.unwrap_or_else(|_| self.archive().filter.clone()));
        }
    }

    #[cold]
    fn add(&mut self, tapped: &TappedStream) -> StreamId {
        let (name, groups) = (tapped.summary.label(), &self.former.groups);
        let (class, device) = (
            (metadata(tapped), tapped.class_index),
            &tapped.summary.device,
        );
        let stream = Stream {
            run: format!("run {}", tapped.summary.id.run),
            group: (groups.iter().position(|it| it.name == name)).unwrap_or(groups.len()),
            device: device.clone(),
            board: device.clone(),
            counts_losses: counts_losses(&class.0.streams[class.1]),
            name: tapped.summary.own_label(),
            elf: self.elf.clone(),
            ..Stream::default()
        };
        let id = self.live.add_stream(
            stream,
            class,
            tapped.dates.as_ref(),
            (tapped.device, tapped.summary.id.run),
        );
        self.name_streams();
        let room = recent::room(self.former.types());
        let keeper = &mut self.lister().sink;
        keeper.room = room;
        if device.is_empty() || keeper.clocks.is_empty() {
            keeper
                .clocks
                .extend(tapped.dates.clone().map(|dates| (name, dates)));
        }
        keeper.ahead.push(Vec::new());
        id
    }

    /// A stream's types may grow with its metadata.
    fn name_streams(&mut self) {
        for stream in self.live.streams() {
            self.former.meet(stream, self.live.subjects_of(stream.id));
        }
    }

    #[cold]
    fn end_run(&mut self) {
        self.name_streams();
        let streams = self.live.streams().to_vec();
        self.live.end_run(&mut self.observer);
        self.lister().finish();
        let stats = std::mem::take(&mut self.observer.0);
        self.former = self.former.with(stats, &streams);
        std::mem::swap(&mut self.observer.0, &mut self.former.stats);
        self.feeds.clear();
        let keeper = &mut self.lister().sink;
        (keeper.clocks, keeper.ahead) = Default::default();
    }

    /// Renews the statistics, and keeps the rows that a key can go to.
    fn settle(&mut self) {
        self.name_streams();
        let mut stats = self.observer.0.clone();
        self.live.tell_as_if_ended(&mut stats);
        self.statistics = self.former.with(stats, self.live.streams());

        let (statistics, Both(_, Both(plotter, lister))) = (&self.statistics, &mut self.observer);
        let spans = (0..statistics.subjects.len()).flat_map(|span| {
            let slowest = statistics.slowest(span);
            let end = slowest.map(|it| it.time.saturating_add_unsigned(it.duration_ns));
            let begins = [slowest, statistics.oldest_open(span)]
                .into_iter()
                .flatten();
            begins.map(|it| it.time).chain(end)
        });
        let peaks = plotter.plots.signals.iter().filter_map(|it| it.peak());
        lister.sink.archive.pin(spans.chain(peaks), self.now);
    }
}

fn metadata(stream: &TappedStream) -> &Arc<Metadata> {
    stream.decoder().metadata()
}
