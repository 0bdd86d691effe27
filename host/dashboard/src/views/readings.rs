//! A signal's values and figures, as text.

use hwtrace_analysis::figures::{count, percent, plural, printable, significant};
use hwtrace_analysis::{Shares, Value};
use hwtrace_query::Type;

use super::parts::{figure, or_dash};
use crate::plots::series::Bin;
use crate::plots::{Shape, Signal};
use crate::statistics::Statistics;

/// Up to this size, a float holds every integer.
const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A point on a signal's scale.
pub fn value(signal: &Signal, value: f64) -> String {
    let is_integer = matches!(signal.ty, Type::Integer { .. });
    match value.abs() {
        _ if signal.is_rate() => figure(value) + "/s",
        ..EXACT if is_integer => printable(&Value::Signed(value as i64).show(&signal.ty)),
        0.0 | 0.001..1e12 => significant(value, 6),
        _ => format!("{value:.4e}"),
    }
}

/// The last value in a bin.
pub fn last(signal: &Signal, bin: &Bin) -> String {
    let lane = signal.lanes.get(usize::from(bin.last_lane));
    match (lane, &signal.ty) {
        (Some(lane), _) => lane.clone(),
        _ if signal.is_rate() => value(signal, bin.last),
        (_, Type::Float { .. }) => value(signal, bin.last),
        _ => signal.last_integer(bin).unwrap_or_else(|| "other".into()),
    }
}

/// How a state has spent its time, by the names of its lanes.
pub fn shares(signal: &Signal, statistics: &Statistics) -> Option<Shares> {
    let fields = &statistics.subjects[signal.subject].fields;
    let shares =
        (signal.shape == Shape::State).then(|| statistics.stats.shares(signal.subject, fields));
    let mut shares = shares.filter(|it| it.whole.nanoseconds() > 0)?;
    shares
        .listed
        .iter_mut()
        .for_each(|(name, _)| *name = printable(name));
    Some(shares)
}

/// What the analysis says of all its time.
pub fn summary(signal: &Signal, statistics: &Statistics) -> String {
    let tally = statistics.stats.tally(signal.subject);
    let range = |least: usize, most: usize| {
        let ends = [
            tally.ranges.get(least)?.figures()?.0,
            tally.ranges.get(most)?.figures()?.2,
        ];
        let [least, most] = ends.map(|end| match end {
            Value::Float(number) => value(signal, number),
            end => printable(&end.show(&signal.ty)),
        });
        Some(format!("{least} to {most}"))
    };
    let text = match signal.shape {
        Shape::Counter => tally.total_per_second().map(|rate| {
            let whole = u64::try_from(tally.total.whole).ok();
            let whole = whole.filter(|_| tally.total.float == 0.0);
            let total = whole.map_or_else(|| figure(tally.total.rounded()), count);
            format!("total {total}, mean {}/s", figure(rate))
        }),
        Shape::Beats => {
            let utilisation = or_dash(tally.handshake.utilisation(), percent);
            Some(format!("utilisation {utilisation}"))
        }
        Shape::Stalls => Some(format!(
            "stalled {}, longest {}",
            or_dash(tally.handshake.stalled(), percent),
            plural(tally.handshake.longest_stall, "cycle"),
        )),
        _ if !signal.lanes.is_empty() => None,
        Shape::Gauge([least, most]) => range(least, most),
        Shape::Field => range(signal.field, signal.field),
        Shape::State => shares(signal, statistics).map(|Shares { mut listed, .. }| {
            listed.sort_by(|a, b| b.1.total_cmp(&a.1));
            let share = |(value, share): &(String, f64)| format!("{value}: {}", percent(*share));
            listed
                .iter()
                .take(8)
                .map(share)
                .collect::<Vec<_>>()
                .join(", ")
        }),
    };
    let is_shared = statistics.groups_of(signal.subject).nth(1).is_some();
    match text {
        Some(text) if is_shared => format!("in all streams: {text}"),
        text => text.unwrap_or_default(),
    }
}
