//! The flags that say how much of a capture is kept: rotation, and the flight recorder.

use std::time::Duration;

use hwtrace_capture::{Amount, Options};
use hwtrace_hdl::units;
use hwtrace_query::Query;

use super::duration::duration;
use crate::commands::order;
use crate::exit::refuse;

const DEFAULT_BEFORE: Duration = Duration::from_secs(10);
const DEFAULT_AFTER: Duration = Duration::from_secs(1);

/// `--keep` alone cuts its room into so many pieces.
const PIECES_KEPT: u64 = 10;

const MOST_BYTES: u64 = 1 << 50;

#[derive(clap::Args)]
#[command(next_help_heading = "Long captures")]
pub struct Retention {
    /// Begin a new piece after this size or time, such as 1GiB or 1h; give it twice for both
    #[arg(long, value_name = "SIZE|TIME", value_parser = limit)]
    rotate: Vec<Limit>,

    /// Delete the oldest pieces to keep within this size
    #[arg(long, value_name = "SIZE", value_parser = size)]
    keep: Option<u64>,

    /// Store only what lies around each time that this is met: EVENT, 'EVENT.FIELD == VALUE',
    /// 'silent(EVENT) > 5ms' or 'open(SPAN) > 1ms'. The key t and SIGUSR1 trigger too
    #[arg(long, value_name = "CONDITION")]
    trigger: Vec<Query>,

    /// End the capture when this is met
    #[arg(long, value_name = "CONDITION")]
    stop_on: Vec<Query>,

    /// Hold this much in memory, and store nothing until a trigger [default with --trigger: 10s]
    #[arg(long, value_name = "SIZE|TIME", value_parser = limit)]
    before: Vec<Limit>,

    /// Store this much after a trigger [default: 1s; 0 with --stop-on alone]
    #[arg(long, value_name = "SIZE|TIME", value_parser = limit)]
    after: Vec<Limit>,

    #[command(flatten)]
    order: order::Args,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Limit {
    Time(Duration),
    Bytes(u64),
}

impl Retention {
    /// Fills in its share of the `options`.
    pub fn apply(&self, options: &mut Options) -> anyhow::Result<()> {
        options.rotation = amount(&self.rotate).unwrap_or_default();
        if options.rotation.time == Some(Duration::ZERO) {
            return refuse("--rotate needs a size or a time above zero");
        }
        options.keep_bytes = self.keep;
        if let Some(keep) = self.keep {
            let piece = options.rotation.bytes.get_or_insert(keep / PIECES_KEPT);
            if *piece > keep / 2 {
                return refuse("--keep must have room for two pieces of --rotate's size");
            }
        }

        let default_before = (!self.trigger.is_empty()).then_some(time(DEFAULT_BEFORE));
        options.before = amount(&self.before).or(default_before);
        options.after = match (amount(&self.after), options.before) {
            (Some(_), None) if self.stop_on.is_empty() => {
                return refuse("--after needs --trigger, --before or --stop-on");
            }
            (Some(after), _) => after,
            (None, Some(_)) => time(DEFAULT_AFTER),
            (None, None) => time(Duration::ZERO),
        };
        (options.triggers, options.stops) = (self.trigger.clone(), self.stop_on.clone());
        options.orders_of_spans = self.order.orders();
        Ok(())
    }
}

fn time(time: Duration) -> Amount {
    Amount {
        time: Some(time),
        bytes: None,
    }
}

/// Of two limits of one kind, the later holds.
fn amount(limits: &[Limit]) -> Option<Amount> {
    let mut amount = Amount::default();
    for limit in limits {
        match *limit {
            Limit::Time(time) => amount.time = Some(time),
            Limit::Bytes(bytes) => amount.bytes = Some(bytes),
        }
    }
    (!limits.is_empty()).then_some(amount)
}

fn size(text: &str) -> Result<u64, &'static str> {
    units::bytes(text, MOST_BYTES).map_err(|_| "write a size, such as 500MiB or 20GiB")
}

fn limit(text: &str) -> Result<Limit, String> {
    let text = text.trim();
    match (size(text), duration(text)) {
        _ if text.trim_end_matches(char::is_alphabetic).trim().parse() == Ok(0.0) => {
            Ok(Limit::Time(Duration::ZERO))
        }
        (Ok(_), Ok(_)) => Err(format!(
            "{text} could be a size or a time; spell out its unit, as in MiB, s or min"
        )),
        (Ok(bytes), _) => Ok(Limit::Bytes(bytes)),
        (_, Ok(time)) => Ok(Limit::Time(time)),
        _ => Err("write a size or a time, such as 64MiB, 500ms or 1h".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_a_size_or_a_time_by_its_unit() {
        let seconds = |seconds| Limit::Time(Duration::from_secs(seconds));
        for (text, expected) in [
            ("64MiB", Limit::Bytes(64 << 20)),
            (" 1.5 gb", Limit::Bytes(3 << 29)),
            ("4k", Limit::Bytes(4096)),
            ("10min", seconds(600)),
            ("1H 30m", seconds(5400)),
            ("0", seconds(0)),
            ("0s", seconds(0)),
        ] {
            assert_eq!(limit(text), Ok(expected), "{text}");
        }
        for text in ["10M", "10m", "4096"] {
            assert!(limit(text).unwrap_err().contains("could be"), "{text}");
        }
        assert!(limit("soon").is_err() && limit("").is_err() && limit("-1s").is_err());
    }
}
