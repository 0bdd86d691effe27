//! How a stored trace stands, as far as it has been read.

use std::collections::BTreeMap;

use hwtrace_ctf::Totals;

use super::{Stored, stream_name};
use crate::dashboard::digest::series;
use crate::dashboard::subject::Health::{Bad, Doubtful, Good};
use crate::dashboard::subject::{Account, StreamAccount, Verdict, places};
use crate::figures::{duration, plural};

impl Stored {
    pub(super) fn totals(&self) -> Totals {
        self.survey.totals.iter().copied().sum()
    }

    /// The mean rate of `events` that were counted in what has been read.
    pub(super) fn per_second(&self, events: u64) -> f64 {
        let end = match self.surveying.is_done() {
            true => *self.whole.end(),
            false => self.survey.time,
        };
        match end.abs_diff(*self.whole.start()) {
            0 => 0.0,
            nanoseconds => events as f64 * 1e9 / nanoseconds as f64,
        }
    }

    pub(super) fn full_account(&self) -> Account {
        let (totals, length) = (self.totals(), duration(series::width(&self.whole)));
        let percent = series::column(&self.whole, 100, self.survey.time);
        let caveat = (!self.surveying.is_done()).then(|| format!("{percent}% read"));
        let noted = |key: &str| self.summary[key].as_u64();
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (stream, totals) in self.trace.streams().iter().zip(&self.survey.totals) {
            by_name
                .entry(stream_name(stream))
                .or_default()
                .push(*totals);
        }
        let stream = |(name, runs): (String, Vec<Totals>)| {
            let totals: Totals = runs.into_iter().sum();
            StreamAccount {
                name,
                events: totals.events,
                per_second: self.per_second(totals.events),
                events_discarded: totals.events_discarded,
                packets_lost: totals.packets_lost,
            }
        };
        Account {
            title: self.dir.clone(),
            progress: match self.trace_has_time {
                true => format!("{}  {length}", self.date(*self.whole.start())),
                false => "no timestamps".into(),
            },
            verdict: self.verdict(&totals, caveat.as_deref()),
            places: places(
                totals.events_discarded,
                [totals.packets_lost, noted("packets_corrupt")],
                [noted("overruns"), noted("bytes_skipped")],
            ),
            streams: by_name.into_iter().map(stream).collect(),
            caveat,
            is_paused: false,
        }
    }

    fn verdict(&self, totals: &Totals, unfinished: Option<&str>) -> Verdict {
        let events = plural(totals.events, "event");
        let windows = self.summary["flight_recorder"]["windows"].as_u64();
        let has_loss = totals.events_discarded.max(totals.packets_lost) > Some(0)
            || windows.is_none() && self.summary["packets_corrupt"].as_u64() > Some(0);
        let (health, word, headline, advice) = match (&self.survey.error, unfinished) {
            (Some(error), _) => (
                Bad,
                "damaged",
                "Some of it cannot be read.".into(),
                &**error,
            ),
            (_, Some(read)) => {
                let advice = "The counts will grow. Every view works meanwhile.";
                (Doubtful, "reading", format!("So far, {read}."), advice)
            }
            _ if has_loss => {
                let advice = "View 6 lists them.";
                (Bad, "has losses", format!("{events}, with losses."), advice)
            }
            _ if totals.is_lossless() => {
                (Good, "no loss", format!("{events}. Nothing was lost."), "")
            }
            _ => {
                let advice = "Their packets do not reveal every kind of loss.";
                (Doubtful, "loss unknown", format!("{events}."), advice)
            }
        };
        let between = windows.map_or(String::new(), |windows| {
            format!(
                " A flight recorder kept {}; rates, corrupt packets and the host's counts are of all the time.",
                plural(windows, "window")
            )
        });
        Verdict {
            health,
            word,
            headline,
            advice: format!("{advice}{between}").trim_start().into(),
        }
    }
}
