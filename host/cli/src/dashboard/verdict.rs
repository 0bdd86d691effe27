//! One line on how the capture is going, and what to do about it.

use std::time::Duration;

use hwtrace_capture::Trouble;
use ratatui::style::Color;

use super::overview::Overview;

/// A loss is news for this long.
const RECENT: Duration = Duration::from_secs(5);

/// An emitter sends empty packets when it is idle, so a longer silence means something.
const SILENCE: Duration = Duration::from_secs(3);

/// Above this share of the link, discards come from the link's rate and not from bursts.
const SATURATED: f64 = 0.85;

pub struct Verdict {
    pub colour: Color,
    pub headline: String,
    pub advice: String,
}

impl Verdict {
    pub fn of(view: &Overview) -> Self {
        if let Some(cause) = &view.snapshot.away {
            return Self {
                colour: Color::Red,
                headline: "Waiting for the device to come back.".into(),
                advice: format!("{cause}. The capture will go on in the same folder."),
            };
        }
        let (history, totals) = (view.history, &view.snapshot.totals);
        let is_recent =
            |time: Option<Duration>| time.is_some_and(|time| view.elapsed < time + RECENT);
        let quiet = view
            .elapsed
            .saturating_sub(history.last_bytes.unwrap_or_default());
        let (colour, headline, advice) = match &view.snapshot.trouble {
            Some(trouble) if view.elapsed >= Trouble::GRACE => {
                let (cause, advice) = (trouble.cause(), trouble.advice(view.about.medium));
                return Self {
                    colour: Color::Red,
                    headline: format!("Nothing to store: {cause}."),
                    advice,
                };
            }
            _ if totals.counts.packets == 0 => (Color::Yellow, "Waiting for the first packet.", ""),
            _ if quiet >= SILENCE => (
                Color::Yellow,
                &*format!("No bytes for {} s.", quiet.as_secs()),
                "The device may be held in reset, or have lost its clock.",
            ),
            _ if is_recent(history.last_link_loss) => (
                Color::Red,
                "Packets are being lost on the link.",
                "Check the cable and its ground, or lower the link's rate.",
            ),
            _ if is_recent(history.last_discard) => (
                Color::Yellow,
                "The source is discarding events.",
                match view.link_share() {
                    Some(SATURATED..) => "The link is full: trace less, or use a faster link.",
                    _ => "Bursts overflow its buffer: make that larger, or trace less.",
                },
            ),
            _ if totals.is_lossless() => (Color::Green, "Receiving. Nothing has been lost.", ""),
            _ if history.last_discard.or(history.last_link_loss).is_some() => (
                Color::Yellow,
                "Receiving. There was loss earlier.",
                "log.jsonl says when.",
            ),
            _ => (
                Color::Yellow,
                "Receiving.",
                "This producer's packets do not reveal every kind of loss.",
            ),
        };
        Self {
            colour,
            headline: headline.into(),
            advice: advice.into(),
        }
    }
}
