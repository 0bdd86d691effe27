//! A running capture as a subject.
//!
//! Snapshots give the `history` and the `verdict`, whose counts are exact. The tap's packets go
//! through the `intake` into a digest and the `recent` rows.

mod history;
mod intake;
mod recent;
mod verdict;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hwtrace_capture::control::{Device, TriggerState};
use hwtrace_capture::link::About;
use hwtrace_capture::{Batch, Snapshot, StreamSummary, printable};
use jiff::tz::TimeZone;

use self::history::History;
use self::intake::Intake;
use self::recent::Recent;
use super::digest::Digest;
use super::log::Entry;
use super::subject::{Account, Action, Lens, Listing, StreamAccount, Subject, Traffic, places};
use crate::figures::{bytes, clock, count, duration, plural};

/// How long a plot can be, in milliseconds.
const WIDTHS_MS: [u64; 13] = [
    30,
    100,
    300,
    1000,
    3000,
    10_000,
    30_000,
    120_000,
    600_000,
    3_600_000,
    21_600_000,
    86_400_000,
    604_800_000,
];

/// Until the user zooms, plots grow with the capture from the one width to the other.
const AUTOMATIC_WIDTHS: (usize, usize) = (5, 7);

pub struct Live {
    about: About,
    dir: String,
    zone: TimeZone,
    elapsed: Duration,
    snapshot: Arc<Snapshot>,
    history: History,
    intake: Intake,
    /// The count of each kind, over the time for which rates are averaged.
    counts: VecDeque<(Duration, Vec<u64>)>,
    rates: Vec<f64>,
    /// What the intake held at a pause.
    paused: Option<Still>,
    /// An index of [`WIDTHS_MS`].
    zoom: Option<usize>,
    listing: Listing,
}

struct Still {
    digest: Digest,
    recent: Recent,
    now: i64,
}

impl Live {
    pub fn new(about: About, dir: &Path, zone: TimeZone) -> Self {
        Self {
            about,
            dir: printable(&dir.to_string_lossy()),
            zone,
            elapsed: Duration::ZERO,
            snapshot: Arc::default(),
            history: History::new(),
            intake: Intake::new(),
            counts: VecDeque::new(),
            rates: Vec::new(),
            paused: None,
            zoom: None,
            listing: Listing::default(),
        }
    }

    /// Takes in how the capture stood after `elapsed`, and the batches that came until then.
    pub fn take(&mut self, elapsed: Duration, snapshot: Arc<Snapshot>, batches: &[Batch]) {
        self.history.push(elapsed, &snapshot);
        self.intake.take(batches, elapsed);
        (self.elapsed, self.snapshot) = (elapsed, snapshot);
        self.take_rates();
    }

    /// Shares each stream's exact rate out among its kinds, which holds for a sample too.
    fn take_rates(&mut self) {
        let digest = &self.intake.digester.digest;
        let is_old = |(time, _): &(Duration, _)| *time + history::WINDOW <= self.elapsed;
        while self.counts.get(1).is_some_and(is_old) {
            self.counts.pop_front();
        }
        let counts: Vec<u64> = digest.kinds.iter().map(|kind| kind.count).collect();
        let before = self.counts.front().map_or(&[][..], |(_, counts)| counts);
        let gain = |kind: usize| (counts[kind] - before.get(kind).unwrap_or(&0)) as f64;
        let mut gains = vec![0.0; digest.streams.len()];
        for (index, kind) in digest.kinds.iter().enumerate() {
            gains[kind.stream] += gain(index);
        }
        let mut scales = vec![0.0; digest.streams.len()];
        for stream in &self.snapshot.streams {
            let name = stream.label();
            if let Some(at) = digest.streams.iter().position(|s| *s.name == name) {
                scales[at] += self.history.events_per_second(stream) / gains[at].max(1.0);
            }
        }
        let kinds = digest.kinds.iter().enumerate();
        self.rates = kinds
            .map(|(at, kind)| gain(at) * scales[kind.stream])
            .collect();
        self.counts.push_back((self.elapsed, counts));
    }

    fn trigger(&self) -> Option<TriggerState> {
        Some(self.device()?.trigger.as_ref()?.state)
    }

    fn load(&self) -> Option<(f64, u64)> {
        let capacity = self.about.bytes_per_second?;
        let share = self.history.bytes_per_second() / capacity as f64;
        Some((share.min(1.0), capacity))
    }

    fn zoom(&self) -> usize {
        let (least, most) = AUTOMATIC_WIDTHS;
        let outgrown =
            WIDTHS_MS.partition_point(|&ms| u128::from(ms) < self.elapsed.as_millis() * 4 / 5);
        self.zoom.unwrap_or(outgrown.clamp(least, most))
    }

    /// The lens that ends at `now`.
    fn lens_to(now: i64, zoom: usize, end: &str) -> Lens {
        let width = WIDTHS_MS[zoom] * 1_000_000;
        let [start, middle] = [width, width / 2].map(|ns| format!("-{}", duration(ns)));
        Lens {
            window: now.saturating_sub_unsigned(width)..=now,
            cursor: None,
            labels: [start, middle, end.into()],
        }
    }

    fn pause(&mut self) {
        let intake = &self.intake;
        self.paused = Some(Still {
            digest: intake.digester.digest.clone(),
            recent: intake.recent.clone(),
            now: intake.now,
        });
        self.list_paused();
    }

    fn list_paused(&mut self) {
        if let Some(still) = &self.paused {
            let listing = &mut self.listing;
            let place = listing.selected.map(|at| listing.rows[at].place);
            listing.rows = still.recent.list(&listing.filter, usize::MAX);
            let at = (listing.rows).partition_point(|row| place.is_none_or(|p| row.place < p));
            listing.selected = listing.rows.len().checked_sub(1).map(|last| at.min(last));
            listing.state = "paused".into();
        }
    }

    fn stream_account(&self, stream: &StreamSummary) -> StreamAccount {
        StreamAccount {
            name: stream.label(),
            events: stream.counts.events,
            per_second: self.history.events_per_second(stream),
            events_discarded: stream.counts.events_discarded,
            packets_lost: stream.counts.packets_lost,
        }
    }
}

impl Subject for Live {
    fn is_live(&self) -> bool {
        true
    }

    fn refresh(&mut self, listed: Option<usize>) {
        if let (None, Some(most)) = (&self.paused, listed) {
            let listing = &mut self.listing;
            listing.rows = self.intake.recent.list(&listing.filter, most);
            (listing.selected, listing.state) = (None, "following".into());
        }
    }

    fn act(&mut self, action: Action) -> Option<String> {
        match action {
            Action::Zoom(steps) => {
                let zoom = self.zoom().saturating_add_signed(-steps as isize);
                self.zoom = Some(zoom.min(WIDTHS_MS.len() - 1));
            }
            Action::Pause if self.paused.is_none() => self.pause(),
            Action::Pause | Action::Scroll(isize::MAX) => {
                (self.paused, self.listing.selected) = (None, None);
            }
            Action::Scroll(rows) => {
                if self.paused.is_none() {
                    self.pause();
                }
                let last = self.listing.rows.len().saturating_sub(1);
                let moved = |at: usize| at.saturating_add_signed(rows).min(last);
                self.listing.selected = self.listing.selected.map(moved);
            }
            Action::Filter(filter) => {
                self.listing.filter = filter;
                self.list_paused();
            }
            Action::Pan(_) | Action::Jump(_) | Action::Show(..) => {
                return Some(format!("To move in time, run: hwtrace view {}", self.dir));
            }
        }
        None
    }

    fn account(&self) -> Account {
        let totals = &self.snapshot.totals;
        let mut streams: Vec<_> = self.snapshot.streams.iter().collect();
        streams.sort_by_cached_key(|stream| stream.label());
        let run = totals.runs.saturating_sub(1);
        let trigger = match self.trigger() {
            _ if self.snapshot.is_holding => "holding for a trigger  ",
            None => "",
            Some(TriggerState::Armed) => "trigger armed  ",
            Some(TriggerState::Fired) => "trigger fired  ",
            Some(TriggerState::Draining) => "trigger draining  ",
        };
        let skipped = Some(self.intake.skipped_events).filter(|&events| events > 0);
        Account {
            title: format!("{} → {}", self.about.name, self.dir),
            progress: format!("{trigger}run {run}  {}", clock(self.elapsed)),
            verdict: self.verdict(),
            places: places(
                totals.counts.events_discarded,
                [totals.counts.packets_lost, Some(totals.packets_corrupt)],
                [totals.overruns, totals.bytes_skipped].map(Some),
            ),
            streams: streams.iter().map(|s| self.stream_account(s)).collect(),
            caveat: skipped
                .map(|events| format!("a sample: {} came too fast", plural(events, "event"))),
            is_paused: self.paused.is_some(),
        }
    }

    fn device(&self) -> Option<&Device> {
        self.snapshot.device.as_ref()
    }

    fn has_flight_recorder(&self) -> bool {
        self.snapshot.has_history
    }

    fn traffic(&self) -> Traffic<'_> {
        let (totals, series) = (&self.snapshot.totals, &self.history.link_rates);
        let now = series.bins().last().map_or(0, |bin| bin.end);
        Traffic {
            title: "Link",
            rate: format!("{}/s", bytes(self.history.bytes_per_second() as u64)),
            total: format!(
                "{}, {} events",
                bytes(totals.bytes),
                count(totals.counts.events)
            ),
            load: self.load(),
            label: |rate| bytes(rate as u64) + "/s",
            series,
            losses: &self.history.losses,
            lens: Self::lens_to(now, self.zoom().max(AUTOMATIC_WIDTHS.0), "now"),
        }
    }

    fn digest(&self) -> &Digest {
        let paused = self.paused.as_ref();
        paused.map_or(&self.intake.digester.digest, |still| &still.digest)
    }

    fn lens(&self) -> Lens {
        match &self.paused {
            Some(still) => Self::lens_to(still.now, self.zoom(), "pause"),
            None => Self::lens_to(self.intake.now, self.zoom(), "now"),
        }
    }

    fn rate(&self, kind: usize) -> f64 {
        self.rates.get(kind).copied().unwrap_or(0.0)
    }

    fn listing(&self) -> &Listing {
        &self.listing
    }

    fn log(&self) -> &[Entry] {
        &self.history.log
    }

    fn stamp(&self, nanoseconds: i64) -> String {
        let time = Duration::from_nanos(nanoseconds.max(0) as u64);
        format!("{}.{:09}", clock(time), time.subsec_nanos())
    }

    fn zone(&self) -> &TimeZone {
        &self.zone
    }
}
