//! Holds what `stats` says of spans against the record.

use std::collections::HashSet;

use serde_json::Value;

use super::spans::{Life, Lives, Resumes, Shape};
use super::trace::{Sight, Trace};
use super::workload::{CYCLE_NS, CYCLE_PS, FIRST_WORK_CYCLE};

/// The most by which a stamp of the far stream is late, by the manual's table.
const LATE_NS: u64 = 53;
/// So far from the edge of a gap, no stamp can lie on its other side.
pub const MARGIN_CYCLES: usize = 24;

/// One span of the design, in one trace.
pub struct Spans<'a> {
    pub shape: &'a Shape,
    pub lives: &'a Lives,
    /// What can be seen of its begins and of its ends, in each cycle.
    pub sights: [Vec<Sight>; 2],
    /// The worse of those two.
    pub sight: Vec<Sight>,
}

/// How many spans lay wholly in observed time after a gap, and how many of those were known.
#[derive(Clone, Copy, Debug, Default)]
pub struct Resumed {
    pub whole: usize,
    pub known: usize,
}

pub fn cycle(time_ps: u64) -> usize {
    (time_ps / CYCLE_PS) as usize
}

impl<'a> Spans<'a> {
    pub fn new(shape: &'a Shape, lives: &'a Lives, trace: &Trace) -> Self {
        let sights = shape.streams.map(|stream| trace.sight(stream, shape.name));
        let sight = sights[0]
            .iter()
            .zip(&sights[1])
            .map(|(a, b)| *a.min(b))
            .collect();
        Self {
            shape,
            lives,
            sights,
            sight,
        }
    }

    /// Each span that has a latency, with its id and that latency in picoseconds.
    pub fn ended(&self) -> impl Iterator<Item = (usize, &Life, u64)> {
        let spans = self.lives.spans.iter().enumerate();
        let spans = spans.filter(|(_, life)| !life.is_cancelled);
        spans.filter_map(|(id, life)| Some((id, life, life.end_ps? - life.begin_ps)))
    }

    /// The worst that can be seen during a span's life, and within `margin` cycles of it.
    pub fn worst_sight(&self, life: &Life, margin: usize) -> Sight {
        let last = life.end_ps.map_or(self.sight.len() - 1, cycle);
        let cycles = cycle(life.begin_ps).saturating_sub(margin)..=last + margin;
        let sights =
            cycles.map(|cycle| self.sight.get(cycle).copied().unwrap_or(Sight::Unrecorded));
        sights.min().unwrap()
    }

    /// Checks every latency that `stats` lists, and gives the ids of those spans.
    pub fn check_listed(&self, said: &Value) -> HashSet<usize> {
        let name = self.shape.name;
        let listed = said["slowest"].as_array().unwrap();
        let identify = |span: &Value| {
            let id = span["fields"]["id"].as_u64().map(|id| id as usize);
            assert_eq!(
                span["fields"]["id"], span["fields"]["closes"],
                "{name}: {span}"
            );
            let began_then = |life: &Life| span["cycle"] == cycle(life.begin_ps);
            let id = id.or_else(|| self.lives.spans.iter().position(began_then));
            let id = id.unwrap_or_else(|| panic!("{name}: none began so: {span}"));
            let life = &self.lives.spans[id];
            let end_ps = life.end_ps.filter(|_| !life.is_cancelled);
            let end_ps = end_ps.unwrap_or_else(|| panic!("{name}: {span} is {life:?}"));
            let said_ps = 1000 * span["duration_ns"].as_u64().unwrap();
            let error_ps = said_ps.abs_diff(end_ps - life.begin_ps);
            let is_right = match self.shape.is_exact() {
                true => error_ps == 0 && began_then(life),
                false => error_ps <= 1000 * LATE_NS,
            };
            assert!(is_right, "{name}: {span} is {life:?}");
            id
        };
        let known: HashSet<usize> = listed.iter().map(identify).collect();
        assert_eq!(
            (known.len(), &said["count"]),
            (listed.len(), &listed.len().into()),
            "{name}"
        );

        let durations = listed
            .iter()
            .map(|span| span["duration_ns"].as_u64().unwrap());
        assert_eq!(said["min_ns"].as_u64(), durations.clone().min(), "{name}");
        assert_eq!(said["max_ns"].as_u64(), durations.max(), "{name}");
        known
    }

    /// With nothing missing, every span is accounted for.
    pub fn check_whole(&self, said: &Value) {
        let (name, spans) = (self.shape.name, &self.lives.spans);
        let open = || spans.iter().filter(|life| life.end_ps.is_none());
        let (ended, strays) = (self.ended().count(), self.lives.strays as usize);
        let [count, unknown, unmatched, cancelled, said_open] =
            ["count", "unknown", "unmatched", "cancelled", "open"]
                .map(|key| said[key].as_u64().unwrap() as usize);
        // Stamps from another clock cannot always show which of two nested spans was the inner.
        if self.shape.is_nested && !self.shape.is_exact() {
            assert!(
                count + unknown >= ended && 2 * count > ended,
                "{name}: {count} of {ended}"
            );
            return;
        }
        let truly_cancelled = spans.iter().filter(|life| life.is_cancelled).count();
        assert_eq!(
            [count, unknown, unmatched, cancelled, said_open],
            [
                ended,
                0,
                strays + open().count(),
                truly_cancelled,
                open().count()
            ],
            "{name}: count, unknown, unmatched, cancelled, open"
        );
        if let Some(oldest) = open().next().filter(|_| self.shape.is_exact()) {
            let last = self.sights[1]
                .iter()
                .rposition(|&it| it == Sight::Observed)
                .unwrap();
            let open_ns = CYCLE_NS * (last + 1 - cycle(oldest.begin_ps)) as u64;
            assert_eq!(said["longest_open_ns"], open_ns, "{name}");
        }
    }

    /// Checks that pairing has resumed wherever the manual says that it does at once.
    pub fn check_resumed(&self, known: &HashSet<usize>) -> Resumed {
        let first_gap = self
            .sight
            .iter()
            .skip(FIRST_WORK_CYCLE as usize)
            .position(|&it| it != Sight::Observed);
        let mut resumed = Resumed::default();
        for (id, life, _) in self.ended() {
            if self.worst_sight(life, MARGIN_CYCLES) == Sight::Observed {
                let is_known = known.contains(&id);
                let is_due = self.shape.resumes == Resumes::AtOnce;
                assert!(is_known || !is_due, "{}: {id} is {life:?}", self.shape.name);
                if first_gap < Some(cycle(life.begin_ps)) {
                    resumed.whole += 1;
                    resumed.known += usize::from(is_known);
                }
            }
        }
        resumed
    }
}
