//! What `stats` has to show.

use hwtrace_analysis::figures::{count, duration, percent, plural, significant};
use hwtrace_analysis::{Completeness, Excerpt, Place, Reading, Stats, StoredTrace, Tally, Value};
use hwtrace_query::{Field, Kind, Subject, SubjectId};

use super::profile::Gathered;

pub struct Report<'a> {
    pub trace: &'a StoredTrace,
    pub stats: &'a Stats,
    pub reading: Reading,
    pub lists_slowest: bool,
    pub profile: Option<Gathered<'a>>,
    is_all_the_time: bool,
    /// Those that were taken, by name.
    subjects: Vec<SubjectId>,
}

/// The figures of a subject, or of one of its groups.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub id: SubjectId,
    pub subject: &'a Subject,
    pub tally: &'a Tally,
    pub per_second: Option<f64>,
    /// The field that makes it a group, and its value there.
    pub key: Option<(&'a Field, &'a Value)>,
}

impl<'a> Report<'a> {
    pub fn new(
        trace: &'a StoredTrace,
        excerpt: &Excerpt,
        stats: &'a Stats,
        reading: Reading,
    ) -> Self {
        let takes = excerpt.takes(trace.subjects());
        let mut subjects: Vec<_> = (0..takes.len()).filter(|&id| takes[id]).collect();
        subjects.sort_by_cached_key(|&id| trace.subjects()[id].full_name());
        Self {
            trace,
            stats,
            reading,
            lists_slowest: false,
            profile: None,
            is_all_the_time: excerpt.is_all_the_time(),
            subjects,
        }
    }

    /// The reader has also counted what it passed over.
    pub fn count_only_what_was_taken(&mut self) {
        for (stream, totals) in self.reading.totals.iter_mut().enumerate() {
            let taken = self.stats.stream_tally(stream);
            totals.events = taken.events;
            totals.events_discarded = totals.events_discarded.and(Some(taken.events_discarded));
            totals.packets_lost = totals.packets_lost.and(Some(taken.packets_lost));
        }
    }

    pub fn completeness(&self) -> Completeness {
        Completeness::of_trace(
            self.trace.trace(),
            self.trace.root(),
            &self.reading,
            self.is_all_the_time,
        )
    }

    /// When the streams that have times begin and end.
    pub fn period(&self) -> Option<(i64, i64)> {
        let timed = self
            .trace
            .streams()
            .iter()
            .filter(|it| it.frequency_hz.is_some());
        let periods = timed.filter_map(|stream| self.stats.stream_tally(stream.id).period);
        periods.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// The subjects of the kinds that are `wanted`, by name.
    pub fn lines(&self, wanted: impl Fn(Kind) -> bool) -> impl Iterator<Item = Line<'a>> {
        let lines = self.subjects.iter().map(|&id| Line {
            id,
            subject: &self.trace.subjects()[id],
            tally: self.stats.tally(id),
            per_second: self
                .stats
                .per_second((id, &self.trace.subjects()[id]), self.stats.tally(id)),
            key: None,
        });
        lines.filter(move |line| wanted(line.subject.kind))
    }

    /// Those of a subject that is split.
    pub fn groups(&self, whole: Line<'a>) -> Option<Vec<Line<'a>>> {
        let group = |(field, key, tally): (usize, &'a Value, &'a Tally)| Line {
            tally,
            per_second: self.stats.per_second((whole.id, whole.subject), tally),
            key: Some((&whole.subject.fields[field], key)),
            ..whole
        };
        Some(
            self.stats
                .groups(whole.id)?
                .sorted()
                .into_iter()
                .map(group)
                .collect(),
        )
    }

    /// Where a field's value lies in the firmware, if it is an address there.
    pub fn place(&self, field: &Field, value: &Value) -> Option<Place<'a>> {
        self.trace.elf()?.place_of(field, value)
    }

    /// A field's value, and that place.
    pub fn show(&self, field: &Field, value: &Value) -> String {
        let place = self.place(field, value).map(|place| format!(" in {place}"));
        value.show(&field.ty) + &place.unwrap_or_default()
    }

    /// What did not fit in memory, and what the user can do about spans that are unknown.
    pub fn warnings(&self) -> Vec<String> {
        let (mut warnings, lost_by_gaps) = (Vec::new(), self.trace.spans_lost_by_gaps());
        for line in self.lines(|_| true) {
            let name = line.subject.full_name();
            if let Some(left_out @ 1..) = self.stats.groups(line.id).map(|it| it.left_out) {
                warnings.push(format!(
                    "{name} has too many groups to keep; {} are in none of those shown",
                    count(left_out)
                ));
            }
            let unlisted = self.stats.shares(line.id, &line.subject.fields).unlisted;
            if unlisted > 0.0 {
                warnings.push(format!(
                    "{name} has too many values to list; those left out took {} of the time",
                    percent(unlisted)
                ));
            }
            if self.stats.has_only_unusual((line.id, line.subject)) {
                warnings.push(format!(
                    "no whole histogram of {name} is here, so only those that were sent in full are counted\n\
                     Trace for longer than its period, or shorten that."
                ));
            }
            let Some(latencies) = &line.tally.latencies else {
                continue;
            };
            if let unmeasured @ 1.. = latencies.unmeasured() {
                warnings.push(format!(
                    "the chip could not measure {} of {name}\nMore were open than its `in_flight`, one took \
                     too long to count, or its bus was reset or broke a rule.",
                    count(unmeasured)
                ));
            }
            if let Some(broken @ 1..) = latencies.periods.map(|it| it.broken) {
                warnings.push(format!(
                    "{name} lacks {}: its clock's side was reset, or a count overflowed while the link was stalled",
                    plural(broken, "histogram")
                ));
            }
            if latencies.forgotten > 0 {
                warnings.push(format!(
                    "too many spans were open at once; the oldest {} of {name} were given up",
                    count(latencies.forgotten)
                ));
            }
            if latencies.unknown > 0 && lost_by_gaps.contains(&line.id) {
                warnings.push(format!(
                    "after a gap or a late start, {} of {name} could not be paired, since its events do not say how \
                     many are open\nAn emitter from today's `hwtrace gen` says so. If these spans never overlap, or \
                     if they nest, give --order {name}=nested.",
                    plural(latencies.unknown, "span")
                ));
            }
            let groups = self.groups(line).into_iter().flatten().chain([line]);
            let errors =
                groups.filter_map(|it| it.tally.latencies.as_ref()?.histogram.coarse_error());
            if let Some(error) = errors.reduce(f64::max) {
                warnings.push(format!(
                    "to fit in memory, percentiles of {name} are up to {}% too high",
                    significant(100.0 * error, 2)
                ));
            }
        }
        if let unlisted @ 1.. = self.stats.unlisted_threads.nanoseconds() {
            warnings.push(format!(
                "there are too many threads to list; those left out ran for {}",
                duration(unlisted)
            ));
        }
        warnings
    }
}

impl<'a> Line<'a> {
    /// Each payload field that has had a number, with its least, mean and greatest.
    pub fn ranges(self) -> impl Iterator<Item = (&'a Field, (Value, f64, Value))> {
        let fields = self.subject.fields.iter().zip(&self.tally.ranges);
        // Only some values of a wide field fit a range.
        let is_shown = |field: &Field| {
            !field.is_context
                && !matches!(field.ty, hwtrace_query::Type::Integer { bits: 65.., .. })
        };
        fields
            .filter(move |(field, _)| is_shown(field))
            .filter_map(|(field, range)| Some((field, range.figures()?)))
    }
}
