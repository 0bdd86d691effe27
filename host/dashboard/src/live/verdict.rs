//! How the capture is going, and what to do about it.

use std::time::Duration;

use hwtrace_analysis::figures::clock;
use hwtrace_capture::control::TriggerState;

use hwtrace_capture::{Snapshot, Trouble};

use super::history::History;
use super::links::Links;
use crate::log::Health::{Bad, Doubtful, Good};
use crate::model::Verdict;

/// A loss is news for this long.
const RECENT: Duration = Duration::from_secs(5);

/// An emitter sends empty packets when it is idle, so a longer silence means something.
const SILENCE: Duration = Duration::from_secs(3);

/// Above this share of the link, discards come from the link's rate and not from bursts.
const SATURATED: f64 = 0.85;

fn trigger(snapshot: &Snapshot) -> Option<TriggerState> {
    Some(snapshot.device.as_ref()?.trigger.as_ref()?.state)
}

pub fn of(snapshot: &Snapshot, history: &History, links: &Links, elapsed: Duration) -> Verdict {
    let verdict = |health, word, headline: &str, advice: &str| Verdict {
        health,
        word,
        headline: headline.into(),
        advice: advice.into(),
    };
    let totals = &snapshot.totals;
    let is_recent = |time: Option<Duration>| time.is_some_and(|t| elapsed < t + RECENT);
    let since = |time: Duration| elapsed.saturating_sub(time);
    let quiet = since(history.last_bytes.unwrap_or_default());
    let is_full = history
        .load(links)
        .is_some_and(|(share, _)| share >= SATURATED);

    if let Some(time) = snapshot.stalled {
        let headline = format!("The disk has taken nothing for {} s.", time.as_secs());
        let advice = "Reading pauses once the buffers are full. These counts are as old.";
        verdict(Bad, "stalled", &headline, advice)
    } else if let Some(cause) = &snapshot.away {
        let advice = format!("{cause}. The capture will go on in the same folder.");
        verdict(Bad, "away", "Waiting for the device to come back.", &advice)
    } else if let Some((link, trouble)) = snapshot.troubles.first()
        && elapsed >= Trouble::GRACE
    {
        let about = &links.abouts[*link];
        let headline = match links.abouts.len() {
            1 => format!("Nothing to store: {}.", trouble.cause()),
            _ => format!("Nothing to store from {}: {}.", about.name, trouble.cause()),
        };
        verdict(
            Bad,
            "stuck",
            &headline,
            &(links.advice)(trouble, about.medium),
        )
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
    } else if snapshot.completeness.verdict() == Some(false) {
        verdict(
            Doubtful,
            "had losses",
            "Receiving.",
            &snapshot.completeness.to_string(),
        )
    } else if !snapshot.completeness.is_complete() {
        verdict(
            Doubtful,
            "receiving",
            "Receiving.",
            &snapshot.completeness.to_string(),
        )
    } else {
        let advice = match is_full {
            true => "But the link is nearly full: a burst may overflow the source's buffer.",
            false if snapshot.is_holding => "Nothing is stored until a trigger.",
            false if trigger(snapshot) == Some(TriggerState::Armed) => {
                "Streams that keep a history send it when the trigger fires."
            }
            false => "",
        };
        verdict(Good, "no loss", "Receiving. Nothing has been lost.", advice)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use hwtrace_link::{About, Medium};

    use super::*;

    #[test]
    fn the_verdict_names_what_is_wrong_and_what_to_do() {
        let about = About {
            name: String::new(),
            medium: Medium::Demo,
            bytes_per_second: Some(1_200_000),
        };
        let links = Links {
            abouts: vec![about],
            advice: |_, _| String::new(),
        };
        let verdict = |bytes, change: fn(&mut Snapshot), seconds: &[u64]| {
            let (mut history, mut snapshot) = (History::new(), Snapshot::default());
            let (totals, zero) = (&mut snapshot.totals, Some(0));
            (totals.bytes, totals.counts.packets) = (bytes, 1);
            (totals.counts.events_discarded, totals.counts.packets_lost) = (zero, zero);
            change(&mut snapshot);
            let (snapshot, mut elapsed) = (Arc::new(snapshot), Duration::ZERO);
            for &second in seconds {
                elapsed = Duration::from_secs(second);
                history.push(elapsed, &snapshot);
            }
            let verdict = of(&snapshot, &history, &links, elapsed);
            format!("{} {}", verdict.headline, verdict.advice)
        };
        let discard = |snapshot: &mut Snapshot| snapshot.totals.counts.events_discarded = Some(1);
        let overrun = |s: &mut Snapshot| (s.totals.overruns, s.totals.packets_corrupt) = (1, 1);
        for (seen, phrase) in [
            (verdict(9, |_| {}, &[1]), "Nothing has been lost"),
            (verdict(9, |_| {}, &[1, 5]), "No bytes for 4 s"),
            (verdict(1_100_000, |_| {}, &[1]), "nearly full"),
            (verdict(1_100_000, discard, &[1]), "The link is full"),
            (verdict(9, discard, &[1]), "Bursts overflow"),
            (
                verdict(9, |s| s.totals.packets_corrupt = 1, &[1]),
                "Check the cable",
            ),
            (verdict(9, overrun, &[1]), "This host is not keeping up"),
            (
                verdict(9, |s| s.completeness.add_counts(Some(0), None), &[1]),
                "do not reveal",
            ),
            (
                verdict(9, |s| s.away = Some("unplugged".into()), &[1]),
                "unplugged",
            ),
            (
                verdict(9, |s| s.stalled = Some(Duration::from_secs(4)), &[1]),
                "nothing for 4 s",
            ),
            (verdict(9, |s| s.is_holding = true, &[1]), "until a trigger"),
        ] {
            assert!(seen.contains(phrase), "no {phrase:?} in {seen:?}");
        }
    }
}
