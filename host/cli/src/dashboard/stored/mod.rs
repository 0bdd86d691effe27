//! A stored trace as a subject.
//!
//! Opening reads only its ends. Each longer task is a `job`: the `survey` of all the trace, another
//! of what is zoomed in on, the capture's `journal`, and each `search` for the `pages` of events.
//! The `account` says what they have found, and `jump` reads the times that a user types.

mod account;
mod job;
mod journal;
mod jump;
mod pages;
mod search;
mod survey;

use std::path::Path;

use hwtrace_capture::printable;
use hwtrace_ctf::{EnvValue, Stream, Trace};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use self::job::Job;
use self::pages::Pages;
use self::survey::{GRAINS, Survey};
use super::digest::Digest;
use super::digest::series::{self, Window};
use super::log::Entry;
use super::subject::{Account, Action, Lens, Listing, Subject, Traffic};
use crate::figures::{bytes, count, rounded};

const NARROWEST_NS: u64 = 100;

/// A step of the cursor is this share of a plot.
const STEPS: u64 = 32;

pub struct Stored {
    trace: Trace,
    trace_has_time: bool,
    dir: String,
    zone: TimeZone,
    whole: Window,
    /// The capture's own.
    summary: serde_json::Value,
    surveying: Job<Survey>,
    survey: Survey,
    closeup: Option<Closeup>,
    journaling: Job<Vec<Entry>>,
    journal: Vec<Entry>,
    /// The survey's and the journal's together.
    log: Vec<Entry>,
    pages: Pages,
    cursor: i64,
    window: Window,
}

struct Closeup {
    window: Window,
    job: Job<Survey>,
    survey: Option<Survey>,
}

impl Stored {
    /// Starts to read the `trace` in `dir`, whose times are shown in `zone`.
    pub fn new(trace: Trace, dir: &Path, zone: TimeZone) -> Self {
        let ends = trace.begin().zip(trace.end());
        let whole = ends.map_or(0..=0, |(begin, end)| begin..=end.max(begin));
        let (surveyed, window, folder) = (trace.clone(), whole.clone(), dir.to_owned());
        Self {
            trace_has_time: ends.is_some(),
            dir: printable(&dir.to_string_lossy()),
            zone,
            summary: journal::summary(dir),
            surveying: Job::start(move |outlet| survey::run(&surveyed, &window, None, outlet)),
            survey: Survey::empty(),
            closeup: None,
            journaling: Job::start(move |outlet| journal::read(&folder, outlet)),
            journal: Vec::new(),
            log: Vec::new(),
            pages: Pages::new(trace.clone(), whole.clone()),
            cursor: *whole.start(),
            window: whole.clone(),
            trace,
            whole,
        }
    }

    /// Moves the cursor, and has the events follow.
    fn go_to(&mut self, time: i64) {
        self.point_at(time);
        self.pages.go_to((self.cursor, 0));
    }

    /// Moves the cursor, and the window with it if it must.
    fn point_at(&mut self, time: i64) {
        self.cursor = time.clamp(*self.whole.start(), *self.whole.end());
        if !self.window.contains(&self.cursor) {
            self.frame(series::width(&self.window));
        }
    }

    /// Puts a window of this width around the cursor.
    fn frame(&mut self, width: u64) {
        let width = width.max(NARROWEST_NS).min(series::width(&self.whole));
        let latest = self.whole.end().saturating_sub_unsigned(width);
        let begin =
            (self.cursor.saturating_sub_unsigned(width / 2)).clamp(*self.whole.start(), latest);
        self.window = begin..=begin.saturating_add_unsigned(width);
    }

    fn refresh_closeup(&mut self, may_be_seen: bool) {
        let (window, whole_ns) = (&self.window, series::width(&self.whole));
        if !may_be_seen || series::width(window) >= whole_ns / 4 {
            self.closeup = None;
        } else if self.closeup.as_ref().is_none_or(|c| c.window != *window) {
            let (trace, window) = (self.trace.clone(), window.clone());
            // Beyond this margin, the survey of the whole knows what a state was.
            let (surveyed, margin_ns) = (window.clone(), whole_ns / GRAINS + 1);
            self.closeup = Some(Closeup {
                job: Job::start(move |outlet| {
                    survey::run(&trace, &surveyed, Some(margin_ns), outlet)
                }),
                window,
                survey: None,
            });
        }
        if let Some(closeup) = &mut self.closeup {
            closeup.survey = closeup.job.take().or(closeup.survey.take());
        }
    }

    fn jump(&mut self, text: &str) -> Option<String> {
        match jump::time(text, &self.whole, self.cursor, &self.zone) {
            None => return Some(jump::FORMS.into()),
            Some(time) if self.whole.contains(&time) => self.go_to(time),
            Some(_) => {
                let ends = [*self.whole.start(), *self.whole.end()];
                let [begin, end] = ends.map(|time| self.format(time, "%F %T%.3f"));
                return Some(format!("The trace runs from {begin} to {end}."));
            }
        }
        None
    }

    fn format(&self, nanoseconds: i64, pattern: &str) -> String {
        let time = Timestamp::from_nanosecond(nanoseconds.into()).unwrap_or_default();
        self.zone.to_datetime(time).strftime(pattern).to_string()
    }

    fn date(&self, nanoseconds: i64) -> String {
        self.format(nanoseconds, "%F %T")
    }
}

impl Subject for Stored {
    fn is_live(&self) -> bool {
        false
    }

    fn is_busy(&self) -> bool {
        !(self.surveying.is_done() && self.journaling.is_done())
            || self.closeup.as_ref().is_some_and(|c| !c.job.is_done())
            || self.pages.is_busy()
    }

    fn refresh(&mut self, listed: Option<usize>) {
        let (survey, journal) = (self.surveying.take(), self.journaling.take());
        if survey.is_some() || journal.is_some() {
            if let Some(survey) = survey {
                self.survey = survey;
            }
            self.journal.extend(journal.into_iter().flatten());
            self.log = [&self.survey.log[..], &self.journal].concat();
            self.log.sort_by_key(|entry| entry.time);
        }
        self.refresh_closeup(listed.is_none());
        self.pages.refresh(listed.is_some());
        if let (Some(_), Some(time)) = (listed, self.pages.selected().and_then(|row| row.stamp_ns))
        {
            self.point_at(time);
        }
    }

    fn act(&mut self, action: Action) -> Option<String> {
        let width = series::width(&self.window);
        match action {
            Action::Zoom(1..) => self.frame(width / 2),
            Action::Zoom(_) => self.frame(width.saturating_mul(2)),
            Action::Pan(steps) => {
                let step = i64::try_from((width / STEPS).max(1)).unwrap_or(i64::MAX);
                self.go_to(
                    self.cursor
                        .saturating_add(step.saturating_mul(steps.into())),
                );
            }
            Action::Jump(text) => return self.jump(&text),
            Action::Show(time, length_ns) => {
                self.go_to(time);
                self.frame(length_ns.map_or(width, |length| length.saturating_mul(20)));
            }
            Action::Scroll(isize::MIN) => self.pages.go_to((i64::MIN, 0)),
            Action::Scroll(isize::MAX) => self.pages.go_to((i64::MAX, 0)),
            Action::Scroll(rows) => self.pages.scroll(rows),
            Action::Filter(filter) => {
                self.pages.go_to(self.pages.place());
                self.pages.listing.filter = filter;
            }
            Action::Pause => {}
        }
        None
    }

    fn account(&self) -> Account {
        self.full_account()
    }

    fn traffic(&self) -> Traffic<'_> {
        let closeup = self.closeup.as_ref().and_then(|c| c.survey.as_ref());
        let (survey, events) = (closeup.unwrap_or(&self.survey), self.totals().events);
        Traffic {
            title: "Events",
            rate: format!("{}/s on average", rounded(self.per_second(events))),
            total: format!("{}, {} events", bytes(self.trace.bytes()), count(events)),
            load: None,
            label: |rate| rounded(rate) + "/s",
            series: &survey.rates,
            losses: &survey.digest.losses,
            lens: self.lens(),
        }
    }

    fn digest(&self) -> &Digest {
        &self.survey.digest
    }

    fn closeup(&self) -> Option<&Digest> {
        Some(&self.closeup.as_ref()?.survey.as_ref()?.digest)
    }

    fn lens(&self) -> Lens {
        let pattern = match series::width(&self.window) {
            ..1_000_000 => "%T%.9f",
            1_000_000..1_000_000_000 => "%T%.6f",
            1_000_000_000..1_000_000_000_000 => "%T%.3f",
            1_000_000_000_000..80_000_000_000_000 => "%T",
            _ => "%b %d %T",
        };
        let times = [*self.window.start(), self.cursor, *self.window.end()];
        Lens {
            window: self.window.clone(),
            cursor: Some(self.cursor),
            labels: times.map(|time| self.format(time, pattern)),
        }
    }

    fn rate(&self, kind: usize) -> f64 {
        self.per_second(self.survey.digest.kinds[kind].count)
    }

    fn listing(&self) -> &Listing {
        &self.pages.listing
    }

    fn log(&self) -> &[Entry] {
        &self.log
    }

    fn stamp(&self, nanoseconds: i64) -> String {
        self.format(nanoseconds, "%T%.9f")
    }

    fn zone(&self) -> &TimeZone {
        &self.zone
    }
}

/// The name that our emitters give a stream, or else its file's.
fn stream_name(stream: &Stream) -> String {
    let key = format!("hwtrace_stream_{}", stream.class().id);
    printable(&match (stream.metadata().env(&key), stream.instance_id()) {
        (Some(EnvValue::Text(name)), Some(instance)) => format!("{name}/{instance}"),
        (Some(EnvValue::Text(name)), None) => name.clone(),
        _ => stream
            .path()
            .file_name()
            .unwrap_or_default()
            .display()
            .to_string(),
    })
}
