//! A stored trace, as the views need it.

use std::path::Path;
use std::sync::Arc;

use hwtrace_analysis::figures::{bytes, count, duration, printable, rounded};
use hwtrace_analysis::{Completeness, StoredTrace};
use hwtrace_query::QueryError;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::job::Job;
use super::pages::Pages;
use super::search::Search;
use super::survey::{self, GRAINS, Picture, Survey};
use super::{account, journal, jump};
use crate::list::filter::Filter;
use crate::log::Entry;
use crate::model::{Account, Action, Lens, Listing, Model, NARROWEST_NS, STEPS, Traffic, places};
use crate::plots::Plots;
use crate::plots::series::{self, Window};
use crate::statistics::{Group, Statistics};

/// A stored trace.
pub struct StoredModel {
    trace: Arc<StoredTrace>,
    trace_has_time: bool,
    dir: String,
    zone: TimeZone,
    whole: Window,
    /// The capture's own.
    summary: serde_json::Value,
    noted: Completeness,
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
    job: Job<Picture>,
    picture: Option<Picture>,
}

impl StoredModel {
    /// Starts to read the `trace` in `dir`, whose times are shown in `zone`.
    pub fn new(trace: StoredTrace, dir: &Path, zone: TimeZone) -> Self {
        let ends = trace.trace().begin().zip(trace.trace().end());
        let whole = ends.map_or(0..=0, |(begin, end)| begin..=end.max(begin));
        let (survey, trace) = (Survey::new(&trace), Arc::new(trace));
        let surveying = {
            let (survey, trace, whole) = (survey.clone(), Arc::clone(&trace), whole.clone());
            Job::start(move |outlet| survey.run(&trace, &whole, outlet))
        };
        let (summary, folder) = (journal::summary(dir), dir.to_owned());
        let is_whole = summary["flight_recorder"].is_null();
        let search = Search {
            trace: Arc::clone(&trace),
            subjects: Arc::clone(&survey.statistics.subjects),
            filter: Filter::default(),
            checkpoints: survey.checkpoints.clone(),
            begin: *whole.start(),
        };
        Self {
            trace_has_time: ends.is_some(),
            noted: Completeness::noted_of(trace.trace(), dir, true),
            dir: printable(&dir.to_string_lossy()),
            zone,
            summary,
            surveying,
            survey,
            closeup: None,
            journaling: Job::start(move |outlet| journal::read(&folder, is_whole, outlet)),
            journal: Vec::new(),
            log: Vec::new(),
            pages: Pages::new(search, whole.clone()),
            cursor: *whole.start(),
            window: whole.clone(),
            trace,
            whole,
        }
    }

    /// Moves the cursor, and has the events follow.
    fn go_to(&mut self, time: i64) {
        self.point_at(time);
        self.pages.go_to((self.cursor, 0), None);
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
            let (trace, window) = (Arc::clone(&self.trace), window.clone());
            // Beyond this margin, the survey of the whole has the samples.
            let (drawn, margin_ns) = (window.clone(), whole_ns / GRAINS + 1);
            let begin = window.start().saturating_sub_unsigned(margin_ns);
            let until = window.end().saturating_add_unsigned(margin_ns);
            let from = self.survey.checkpoints.near(begin);
            let subjects = Arc::clone(&self.survey.statistics.subjects);
            self.closeup = Some(Closeup {
                job: Job::start(move |outlet| {
                    survey::close_up((&trace, subjects), &drawn, (&from, until), outlet);
                }),
                window,
                picture: None,
            });
        }
        if let Some(closeup) = &mut self.closeup {
            closeup.picture = closeup.job.take().or(closeup.picture.take());
        }
    }

    fn jump(&mut self, text: &str) -> Option<String> {
        let time = jump::cycles(text, self.trace.trace(), self.cursor);
        match time.or_else(|| jump::time(text, &self.whole, self.cursor, &self.zone)) {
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
}

impl Model for StoredModel {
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
                self.pages.use_checkpoints(survey.checkpoints.clone());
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

    fn admit(&self, filter: &Filter) -> Result<(), QueryError> {
        let mut conditions = filter.conditions().iter();
        conditions.try_for_each(|(query, it)| self.trace.refuse_mixing(it, query.text()))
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
            Action::Point(time, wanted) => {
                self.go_to(time);
                if wanted != width {
                    self.frame(wanted);
                }
            }
            Action::Jump(text) => return self.jump(&text),
            Action::Show(moment) => {
                self.point_at(moment.time);
                self.pages.filter(Filter::default());
                self.pages.go_to((self.cursor, 0), moment.subject);
                self.frame(moment.length_ns.map_or(width, |it| it.saturating_mul(20)));
            }
            Action::Scroll(isize::MIN) => self.pages.go_to((i64::MIN, 0), None),
            Action::Scroll(isize::MAX) => self.pages.go_to((i64::MAX, 0), None),
            Action::Scroll(rows) => self.pages.scroll(rows),
            Action::Filter(filter) => self.pages.filter(filter),
            Action::Pause => {}
        }
        None
    }

    fn account(&self) -> Account {
        let (survey, totals) = (&self.survey, account::totals(&self.survey));
        let percent = series::column(&self.whole, 100, survey.checkpoints.reached);
        let caveat = (!self.surveying.is_done()).then(|| format!("{percent}% read"));
        let noted = |key: &str| self.summary[key].as_u64();
        let date = self.format(*self.whole.start(), "%F %T");
        Account {
            title: self.dir.clone(),
            progress: match self.trace_has_time {
                true => format!("{date}  {}", duration(series::width(&self.whole))),
                false => "no timestamps".into(),
            },
            verdict: account::verdict(survey, (&self.summary, &self.noted), caveat.as_deref()),
            places: places(
                totals.events_discarded,
                [totals.packets_lost, noted("packets_corrupt")],
                [noted("overruns"), noted("bytes_skipped")],
            ),
            streams: account::streams(&self.trace, survey),
            caveat,
            is_paused: false,
        }
    }

    fn traffic(&self) -> Traffic<'_> {
        let closeup = self.closeup.as_ref().and_then(|it| it.picture.as_ref());
        let picture = closeup.unwrap_or(&self.survey.picture);
        let rates = self
            .statistics()
            .groups
            .iter()
            .filter_map(Group::per_second);
        let rate = rates.reduce(|a, b| a + b);
        let (size, events) = (
            self.trace.trace().bytes(),
            account::totals(&self.survey).events,
        );
        Traffic {
            title: "Events",
            rate: rate.map_or(String::new(), |it| format!("{}/s on average", rounded(it))),
            total: format!("{}, {} events", bytes(size), count(events)),
            load: None,
            label: |rate| rounded(rate) + "/s",
            series: &picture.rates,
            marks: &picture.plots.marks,
            lens: self.lens(),
        }
    }

    fn statistics(&self) -> &Statistics {
        &self.survey.statistics
    }

    fn plots(&self) -> &Plots {
        &self.survey.picture.plots
    }

    fn closeup(&self) -> Option<&Plots> {
        Some(&self.closeup.as_ref()?.picture.as_ref()?.plots)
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
