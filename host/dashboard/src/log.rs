//! Losses, triggers, resets and reconnects. A storm of losses is one entry, so that it hides nothing else.

use std::time::UNIX_EPOCH;

use hwtrace_analysis::figures::{duration, plural, printable};
use hwtrace_analysis::{Mark, MarkKind, Missing};
use hwtrace_capture::{Notice, Stamped};

/// Losses of one kind in one stream are added up while each follows within this time.
const STORM_NS: u64 = 1_000_000_000;

/// And while no more than this many other entries have come since the first.
const STORM_ENTRIES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Good,
    Doubtful,
    Bad,
}

#[derive(Clone)]
pub struct Entry {
    /// In nanoseconds since the epoch.
    pub time: i64,
    pub health: Health,
    /// The words or, of a loss, its stream or its cause.
    words: String,
    tally: Option<Tally>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    EventsDiscarded,
    PacketsLost,
    PacketsCorrupt,
}

#[derive(Clone)]
struct Tally {
    loss: Loss,
    count: u64,
    last: i64,
}

impl Entry {
    pub fn new(time: i64, health: Health, words: &str) -> Self {
        Self {
            time,
            health,
            words: printable(words),
            tally: None,
        }
    }

    pub fn of_loss(time: i64, loss: Loss, count: u64, words: &str) -> Self {
        let tally = Tally {
            loss,
            count,
            last: time,
        };
        Self {
            tally: Some(tally),
            ..Self::new(time, Health::Bad, words)
        }
    }

    pub fn of_notice(stamped: &Stamped) -> Self {
        let Stamped { time, notice, .. } = stamped;
        let since = time.duration_since(UNIX_EPOCH);
        let time = since.map_or(0, |since| since.as_nanos() as i64);
        let (loss, count, words) = match notice {
            Notice::EventsDiscarded(gap) => (Loss::EventsDiscarded, gap.count, &gap.label),
            Notice::PacketsLost(gap) => (Loss::PacketsLost, gap.count, &gap.label),
            Notice::PacketsCorrupt { count, cause } => (Loss::PacketsCorrupt, *count, cause),
            Notice::Reconnected { .. } => {
                return Self::new(time, Health::Good, &stamped.to_string());
            }
            _ => {
                return Self::new(
                    time,
                    Health::Doubtful,
                    &stamped.to_string().replace('\n', ". "),
                );
            }
        };
        Self::of_loss(time, loss, count, words)
    }

    pub fn is_loss(&self) -> bool {
        self.tally.is_some()
    }

    /// Puts it at the end of `log`, or adds it to a storm there.
    pub fn join(self, log: &mut Vec<Self>) {
        let latest = log.iter_mut().rev().take(STORM_ENTRIES);
        let alike = latest.map_while(|entry| Some((&entry.words, entry.tally.as_mut()?)));
        for (_, storm) in alike.filter(|(words, _)| **words == self.words) {
            if let Some(new) = &self.tally
                && (new.loss == storm.loss && new.last.abs_diff(storm.last) <= STORM_NS)
            {
                storm.count = storm.count.saturating_add(new.count);
                storm.last = new.last;
                return;
            }
        }
        log.push(self);
    }

    pub fn text(&self) -> String {
        let (words, Some(tally)) = (&self.words, &self.tally) else {
            return self.words.clone();
        };
        let text = match tally.loss {
            Loss::EventsDiscarded => format!("{words}: {}", missing(Missing::Events(tally.count))),
            Loss::PacketsLost => format!("{words}: {}", missing(Missing::Packets(tally.count))),
            Loss::PacketsCorrupt => format!("{}: {words}", plural(tally.count, "corrupt packet")),
        };
        match tally.last.abs_diff(self.time) {
            0 => text,
            length => format!("{text} in {}", duration(length)),
        }
    }
}

pub fn missing(missing: Missing) -> String {
    match missing {
        Missing::Events(count) => format!("{} discarded at the source", plural(count, "event")),
        Missing::Packets(count) => format!("{} lost on the link", plural(count, "packet")),
        Missing::Unreadable => "the rest of a file cannot be read".into(),
    }
}

pub fn marked(mark: &Mark) -> String {
    match &mark.kind {
        MarkKind::Reset => format!("{} begins", mark.run),
        MarkKind::Trigger(cause) => format!("by {cause}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_storm_is_added_up_until_a_lull_or_other_news() {
        let loss = |ms: i64, stream| Entry::of_loss(ms * 1_000_000, Loss::PacketsLost, 2, stream);
        let reset = Entry::new(0, Health::Doubtful, "reset");
        let mut log = Vec::new();
        for entry in [
            loss(0, "a"),
            loss(1, "b"),
            loss(900, "a"),
            loss(2000, "a"),
            reset,
            loss(2001, "a"),
        ] {
            entry.join(&mut log);
        }
        let texts: Vec<_> = log.iter().map(Entry::text).collect();
        let single = "a: 2 packets lost on the link";
        let storm = "a: 4 packets lost on the link in 900 ms";
        assert_eq!(
            texts,
            [
                storm,
                &single.replacen('a', "b", 1),
                single,
                "reset",
                single
            ]
        );
    }
}
