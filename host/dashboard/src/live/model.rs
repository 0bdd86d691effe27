//! A running capture, as the views need it.

use std::sync::Arc;
use std::time::Duration;

use hwtrace_analysis::Elf;
use hwtrace_analysis::figures::{bytes, clock, count, duration, plural, printable};
use hwtrace_capture::control::Device;

use hwtrace_capture::{Batch, Options, Snapshot, StreamSummary};
use hwtrace_query::SubjectId;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::archive::Archive;
use super::history::History;
use super::intake::Intake;
use super::links::Links;
use super::pace::Pace;
use super::verdict;
use crate::list::filter::Filter;
use crate::log::Entry;
use crate::model::{
    Account, Action, Lens, Listing, Model, Moment, NARROWEST_NS, StreamAccount, Traffic, places,
};
use crate::plots::Plots;
use crate::statistics::Statistics;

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

/// A running capture.
pub struct LiveModel {
    links: Links,
    dir: String,
    zone: TimeZone,
    elapsed: Duration,
    snapshot: Arc<Snapshot>,
    history: History,
    intake: Intake,
    pace: Pace,
    /// What the intake held at a pause.
    paused: Option<Still>,
    /// An index of [`WIDTHS_MS`].
    zoom: Option<usize>,
    listing: Listing,
}

struct Still {
    statistics: Statistics,
    pace: Pace,
    plots: Plots,
    archive: Archive,
    now: i64,
    /// The cursor, once it has been put somewhere, and the width of the window around it.
    cursor: Option<(i64, u64)>,
}

impl LiveModel {
    /// The same with a file that gives addresses and logs their meaning.
    #[must_use]
    pub fn with_elf(mut self, elf: Option<Arc<Elf>>) -> Self {
        self.intake.elf = elf;
        self
    }

    /// Of a capture with these `options`, whose log is shown in `zone`.
    pub fn new(links: Links, options: &Options, zone: TimeZone) -> Self {
        Self {
            links,
            dir: printable(&options.dir.to_string_lossy()),
            zone,
            elapsed: Duration::ZERO,
            snapshot: Arc::default(),
            history: History::new(),
            intake: Intake::new(options.orders_of_spans.clone()),
            pace: Pace::default(),
            paused: None,
            zoom: None,
            listing: Listing::default(),
        }
    }

    /// Takes in how the capture stood after `elapsed`, and the batches that came until then.
    pub fn take(&mut self, elapsed: Duration, snapshot: Arc<Snapshot>, batches: &[Batch]) {
        self.intake.take(batches, elapsed);
        let news = self.history.news(&snapshot).iter();
        for (time, cause) in news.filter_map(|it| it.notice.trigger()) {
            self.intake.trigger(time, cause);
        }
        self.history.push(elapsed, &snapshot);
        self.pace.push(elapsed, &self.intake.statistics);
        (self.elapsed, self.snapshot) = (elapsed, snapshot);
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
        if self.paused.is_none() {
            let intake = &self.intake;
            self.paused = Some(Still {
                statistics: intake.statistics.clone(),
                pace: self.pace.clone(),
                plots: intake.plots().clone(),
                archive: intake.archive().clone(),
                now: intake.now,
                cursor: None,
            });
            self.list_paused();
        }
    }

    fn cursor(&self) -> Option<(i64, u64)> {
        self.paused.as_ref()?.cursor
    }

    fn point_at(&mut self, time: i64, width: u64) {
        self.pause();
        let widest = WIDTHS_MS[WIDTHS_MS.len() - 1] * 1_000_000;
        if let Some(still) = &mut self.paused {
            still.cursor = Some((time.min(still.now), width.clamp(NARROWEST_NS, widest)));
        }
    }

    fn go_on(&mut self) {
        (self.paused, self.listing.selected) = (None, None);
    }

    fn list_paused(&mut self) {
        let (Some(still), listing) = (&self.paused, &mut self.listing) else {
            return;
        };
        let selected = listing.selected.map(|at| Arc::clone(&listing.rows[at]));
        listing.rows = still.archive.list(usize::MAX);
        listing.select(selected.as_ref().map_or((i64::MAX, 0), |it| it.place), None);
        // A condition's hit may have outlasted the rows around it.
        if let (Some(row), Some(at), "") = (selected, listing.selected, listing.filter.text())
            && listing.rows[at].place > row.place
        {
            listing.rows.insert(at, row);
        }
        listing.state = "paused".into();
    }

    fn filter(&mut self, filter: Filter) {
        self.intake.filter(filter.clone());
        if let Some(still) = &mut self.paused {
            let hits = |row: &_| self.intake.hits_of(row);
            still.archive.apply(filter.clone(), still.now, hits);
        }
        self.listing.filter = filter;
        match self.intake.applies_to_the_past() {
            true => self.list_paused(),
            false => self.go_on(),
        }
    }

    fn show(&mut self, Moment { time, subject, .. }: Moment) -> Option<String> {
        self.filter(Filter::default());
        self.pause();
        self.listing.select((time, 0), subject);
        let is_whole = (self.paused.as_ref()).is_some_and(|it| it.archive.is_whole_at(time));
        (!is_whole).then(|| {
            let time = self.time_of_day(time);
            format!(
                "Not all are kept. For all: g {time} in hwtrace view {}",
                self.dir
            )
        })
    }

    /// As `view` will show it.
    fn time_of_day(&self, time: i64) -> String {
        let date = i128::from(time) + i128::from(self.snapshot.date_shift_ns);
        let date = Timestamp::from_nanosecond(date).unwrap_or_default();
        self.zone.to_datetime(date).strftime("%T%.9f").to_string()
    }

    fn stream_account(&self, stream: &StreamSummary) -> StreamAccount {
        StreamAccount {
            name: stream.label(),
            events: stream.counts.events,
            per_second: Some(self.history.events_per_second(stream)),
            events_discarded: stream.counts.events_discarded,
            packets_lost: stream.counts.packets_lost,
        }
    }
}

impl Model for LiveModel {
    fn is_live(&self) -> bool {
        true
    }

    fn refresh(&mut self, listed: Option<usize>) {
        if let (None, Some(most)) = (&self.paused, listed) {
            let listing = &mut self.listing;
            listing.rows = self.intake.archive().list(most);
            (listing.selected, listing.state) = (None, "following".into());
        }
    }

    fn act(&mut self, action: Action) -> Option<String> {
        match action {
            Action::Point(time, width) => self.point_at(time, width),
            Action::Zoom(steps) if let Some((time, width)) = self.cursor() => {
                self.point_at(time, if steps > 0 { width / 2 } else { width * 2 });
            }
            Action::Zoom(steps) => {
                let zoom = self.zoom().saturating_add_signed(-steps as isize);
                self.zoom = Some(zoom.min(WIDTHS_MS.len() - 1));
            }
            Action::Pause if self.paused.is_none() => self.pause(),
            Action::Pause | Action::Scroll(isize::MAX) => self.go_on(),
            Action::Scroll(rows) => {
                self.pause();
                let last = self.listing.rows.len().saturating_sub(1);
                let moved = |at: usize| at.saturating_add_signed(rows).min(last);
                self.listing.selected = self.listing.selected.map(moved);
            }
            Action::Filter(filter) => self.filter(filter),
            Action::Show(moment) => return self.show(moment),
            Action::Pan(_) | Action::Jump(_) => {
                return Some(format!("To move in time, run: hwtrace view {}", self.dir));
            }
        }
        None
    }

    fn account(&self) -> Account {
        let totals = &self.snapshot.totals;
        let mut streams: Vec<_> = self.snapshot.streams.iter().collect();
        streams.sort_by_cached_key(|stream| stream.label());
        let run = streams.iter().map(|it| it.id.run).max().unwrap_or(0);
        let trigger = match self.snapshot.device.as_ref().and_then(Device::activity) {
            _ if self.snapshot.is_holding => "holding for a trigger  ".into(),
            activity => activity
                .map(|it| format!("trigger {it}  "))
                .unwrap_or_default(),
        };
        let skipped = Some(self.intake.skipped_events).filter(|&events| events > 0);
        Account {
            title: format!("{} → {}", self.links.names(), self.dir),
            progress: format!("{trigger}run {run}  {}", clock(self.elapsed)),
            verdict: verdict::of(&self.snapshot, &self.history, &self.links, self.elapsed),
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
            load: self.history.load(&self.links),
            label: |rate| bytes(rate as u64) + "/s",
            series,
            marks: &self.history.marks,
            lens: Self::lens_to(now, self.zoom().max(AUTOMATIC_WIDTHS.0), "now"),
        }
    }

    fn statistics(&self) -> &Statistics {
        (self.paused.as_ref()).map_or(&self.intake.statistics, |still| &still.statistics)
    }

    fn current_rate(&self, subject: SubjectId) -> Option<f64> {
        let pace = self.paused.as_ref().map_or(&self.pace, |still| &still.pace);
        pace.per_second(subject)
    }

    fn plots(&self) -> &Plots {
        (self.paused.as_ref()).map_or(self.intake.plots(), |still| &still.plots)
    }

    fn lens(&self) -> Lens {
        if let Some((time, width)) = self.cursor() {
            let begin = time.saturating_sub_unsigned(width / 2);
            let end = begin.saturating_add_unsigned(width);
            return Lens {
                window: begin..=end,
                cursor: Some(time),
                labels: [begin, time, end].map(|it| self.time_of_day(it)),
            };
        }
        match &self.paused {
            Some(still) => Self::lens_to(still.now, self.zoom(), "pause"),
            None => Self::lens_to(self.intake.now, self.zoom(), "now"),
        }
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
