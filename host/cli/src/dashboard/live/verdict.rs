//! How the capture is going, and what to do about it.

use std::time::Duration;

use hwtrace_capture::Trouble;
use hwtrace_capture::control::TriggerState;

use super::Live;
use crate::dashboard::subject::Health::{Bad, Doubtful, Good};
use crate::dashboard::subject::Verdict;
use crate::figures::clock;

/// A loss is news for this long.
const RECENT: Duration = Duration::from_secs(5);

/// An emitter sends empty packets when it is idle, so a longer silence means something.
const SILENCE: Duration = Duration::from_secs(3);

/// Above this share of the link, discards come from the link's rate and not from bursts.
const SATURATED: f64 = 0.85;

impl Live {
    pub(super) fn verdict(&self) -> Verdict {
        let verdict = |health, word, headline: &str, advice: &str| Verdict {
            health,
            word,
            headline: headline.into(),
            advice: advice.into(),
        };
        let (history, totals) = (&self.history, &self.snapshot.totals);
        let is_recent = |time: Option<Duration>| time.is_some_and(|t| self.elapsed < t + RECENT);
        let since = |time: Duration| self.elapsed.saturating_sub(time);
        let quiet = since(history.last_bytes.unwrap_or_default());
        let is_full = self.load().is_some_and(|(share, _)| share >= SATURATED);

        if let Some(time) = self.snapshot.stalled {
            let headline = format!("The disk has taken nothing for {} s.", time.as_secs());
            let advice = "Reading pauses once the buffers are full. These counts are as old.";
            verdict(Bad, "stalled", &headline, advice)
        } else if let Some(cause) = &self.snapshot.away {
            let advice = format!("{cause}. The capture will go on in the same folder.");
            verdict(Bad, "away", "Waiting for the device to come back.", &advice)
        } else if let Some(trouble) = &self.snapshot.trouble
            && self.elapsed >= Trouble::GRACE
        {
            let headline = format!("Nothing to store: {}.", trouble.cause());
            verdict(Bad, "stuck", &headline, &trouble.advice(self.about.medium))
        } else if totals.counts.packets == 0 {
            verdict(Doubtful, "waiting", "Waiting for the first packet.", "")
        } else if quiet >= SILENCE {
            let headline = format!("No bytes for {} s.", quiet.as_secs());
            let advice = "The device may be held in reset, or have lost its clock.";
            verdict(Doubtful, "silent", &headline, advice)
        } else if is_recent(history.last_link_loss) && is_recent(history.last_overrun) {
            let advice = "Store on a faster disk, stop other work, or lower the link's rate.";
            verdict(Bad, "losing", "This host is not keeping up.", advice)
        } else if is_recent(history.last_link_loss) {
            let advice = "Check the cable and its ground, or lower the link's rate.";
            verdict(Bad, "losing", "Packets are being lost on the link.", advice)
        } else if is_recent(history.last_discard) {
            let advice = match is_full {
                true => {
                    "The link is full: trace less, or use a faster link. View 2 shows what fills it."
                }
                false => "Bursts overflow its buffer: make that larger, or trace less.",
            };
            verdict(Bad, "losing", "The source is discarding events.", advice)
        } else if let Some(last) = history.last_discard.max(history.last_link_loss) {
            let headline = format!("Receiving. The last loss was {} ago.", clock(since(last)));
            verdict(Doubtful, "had losses", &headline, "View 6 lists them.")
        } else if !totals.is_lossless() {
            let advice = "This producer's packets do not reveal every kind of loss.";
            verdict(Doubtful, "receiving", "Receiving.", advice)
        } else {
            let advice = match is_full {
                true => "But the link is nearly full: a burst may overflow the source's buffer.",
                false if self.snapshot.is_holding => "Nothing is stored until a trigger.",
                false if self.trigger() == Some(TriggerState::Armed) => {
                    "Streams that keep a history send it when the trigger fires."
                }
                false => "",
            };
            verdict(Good, "no loss", "Receiving. Nothing has been lost.", advice)
        }
    }
}
