//! Holds what `stats` says of states, counters, handshakes and plain events against the record.

use serde_json::Value;

use super::trace::{Sight, Trace};
use super::workload::{CYCLE_NS, FIRST_WORK_CYCLE, Signals};

pub const LABELS: [&str; 4] = ["idle", "busy", "waiting", "done"];
const HANDSHAKE_PERIOD_CYCLES: usize = 700;
/// A packet that follows an overwritten one may begin so long before its first event.
const HISTORY_SLACK_CYCLES: usize = 18;

/// The entry of `stats[list]` that has this name.
pub fn entry<'a>(stats: &'a Value, list: &str, name: &str) -> &'a Value {
    let mut entries = stats[list].as_array().unwrap().iter();
    let found = entries.find(|entry| entry["name"] == name);
    found.unwrap_or_else(|| panic!("{list} lacks {name}"))
}

/// One stream's sources other than spans, in one trace.
pub struct Figures<'a> {
    pub signals: &'a Signals,
    pub trace: &'a Trace,
}

impl Figures<'_> {
    pub fn name(&self, source: &str) -> String {
        format!("{}_{source}", self.signals.prefix)
    }

    pub fn sight(&self, source: &str) -> Vec<Sight> {
        self.trace.sight(self.signals.stream, &self.name(source))
    }

    /// The cycles of the source's events that the trace holds.
    pub fn kept(&self, source: &str) -> Vec<usize> {
        let name = self.name(source);
        self.trace
            .named(&name)
            .map(|event| event.cycle as usize)
            .collect()
    }

    /// By how many cycles two right accounts of the observed time may differ: the cycle at each edge
    /// of a gap holds events on both sides. Without a gap it is 0.
    fn slack_cycles(&self, sight: &[Sight]) -> f64 {
        let stretches = sight
            .chunk_by(|a, b| a == b)
            .filter(|it| it[0] == Sight::Observed);
        let has_history = self.signals.prefix == "past";
        let per_gap = if has_history { HISTORY_SLACK_CYCLES } else { 2 };
        let joined = self.trace.cycles_within_losses(self.signals.stream);
        (per_gap * stretches.count().saturating_sub(1) + joined) as f64
    }

    pub fn check(&self, stats: &Value) {
        self.check_rate(entry(stats, "event_types", &self.name("tick")));
        self.check_shares(entry(stats, "states", &self.name("phase")));
        self.check_counter(entry(stats, "counters", &self.name("bytes")));
        self.check_handshake(entry(stats, "handshakes", &self.name("bus")));
    }

    fn check_rate(&self, said: &Value) {
        let (sight, kept) = (self.sight("tick"), self.kept("tick"));
        assert!(kept.iter().all(|&cycle| self.signals.tick[cycle]));
        assert_eq!(said["count"], kept.len(), "{said}");

        let cycles = sight.iter().filter(|&&it| it == Sight::Observed).count() as f64;
        let said_cycles = number(&said["observed_ns"]) / CYCLE_NS as f64;
        assert_near(said_cycles, cycles, self.slack_cycles(&sight), said);

        // A tick that is in the trace counts if it lies at the very edge of the observed time.
        let counts = |&cycle: &usize| {
            let around = [cycle.saturating_sub(1), cycle].map(|it| sight[it] == Sight::Observed);
            around == [true; 2] || around.contains(&true) && kept.contains(&cycle)
        };
        let ticks = (0..sight.len()).filter(|&cycle| self.signals.tick[cycle]);
        let rate = per_second(ticks.filter(counts).count() as f64, said_cycles);
        assert_near(number(&said["per_second"]), rate, 0.0, said);
    }

    /// In each cycle, whether the state's value is known: a reader has seen it since the last gap.
    pub fn known(&self) -> Vec<bool> {
        let mut known = vec![false; self.signals.phase.len()];
        self.kept("phase")
            .into_iter()
            .for_each(|cycle| known[cycle] = true);
        let mut is_known = false;
        for (known, sight) in known.iter_mut().zip(self.sight("phase")) {
            is_known = sight == Sight::Observed && (is_known || *known);
            *known = is_known;
        }
        known
    }

    fn check_shares(&self, said: &Value) {
        let mut cycles = [0.0; 4];
        for (&value, is_known) in self.signals.phase.iter().zip(self.known()) {
            cycles[usize::from(value)] += f64::from(u8::from(is_known));
        }
        let slack = self.slack_cycles(&self.sight("phase"));
        let said_cycles = number(&said["observed_ns"]) / CYCLE_NS as f64;
        assert_near(said_cycles, cycles.iter().sum(), slack, said);
        for (label, cycles) in LABELS.into_iter().zip(cycles) {
            let share = said["shares"][label].as_f64().unwrap_or(0.0);
            assert_near(share * said_cycles, cycles, slack, said);
        }
    }

    /// A total goes on counting in a gap, so it is known from the first sample to the last, or from
    /// the reset if the trace reaches back to that.
    pub fn counted(&self) -> (f64, f64) {
        let kept = self.kept("bytes");
        let stream = self.trace.sight(self.signals.stream, "");
        let is_from_reset =
            self.signals.prefix == "live" && stream[FIRST_WORK_CYCLE as usize] != Sight::Unrecorded;
        let cycles = if is_from_reset { 0 } else { kept[0] }..kept[kept.len() - 1];
        let added = self.signals.bytes[cycles.clone()].iter();
        (
            added.map(|&bytes| f64::from(bytes)).sum(),
            cycles.len() as f64,
        )
    }

    fn check_counter(&self, said: &Value) {
        let (total, cycles) = self.counted();
        assert_near(number(&said["total"]), total, 0.0, said);
        assert_near(
            number(&said["per_second"]),
            per_second(total, cycles),
            0.0,
            said,
        );
    }

    fn check_handshake(&self, said: &Value) {
        let Signals { valid, ready, .. } = self.signals;
        let kept = self.kept("bus");
        let sampled = || {
            kept.iter()
                .flat_map(|&end| end - HANDSHAKE_PERIOD_CYCLES..end)
        };
        let is_stalled = |&cycle: &usize| valid[cycle] && !ready[cycle];
        let beats = sampled().filter(|&cycle| valid[cycle] && ready[cycle]);
        assert_eq!(said["beats"], beats.count(), "{said}");
        assert_eq!(
            said["stalls"],
            sampled().filter(is_stalled).count(),
            "{said}"
        );

        // A sample may take over the longest stall of those that were dropped before it.
        let stall = |cycle: usize| (0..=cycle).rev().take_while(is_stalled).count() as u64;
        let least = sampled().map(stall).max();
        let most = (0..kept[kept.len() - 1]).map(stall).max();
        assert!(
            (least..=most).contains(&said["longest_stall"].as_u64()),
            "{said}"
        );
    }
}

pub fn per_second(count: f64, cycles: f64) -> f64 {
    1e9 * count / (CYCLE_NS as f64 * cycles)
}

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

/// Floating point may differ in its last digits, besides the `slack`.
#[track_caller]
fn assert_near(said: f64, truth: f64, slack: f64, entry: &Value) {
    let allowed = slack + 1e-9 * truth;
    assert!(
        (said - truth).abs() <= allowed,
        "{said} is not {truth}, in {entry}"
    );
}
