//! The times that a user may type.

use hwtrace_ctf::{Stream, Trace};
use hwtrace_query::Time as Length;
use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;

use crate::plots::series::{self, Window};

pub const FORMS: &str =
    "Write 09:30:01.5, 90s from the start, +20ms or -1h from here, 500cycles or 50%.";

/// The time that `text` means if it is in cycles: by the device's count, or from the `cursor`. Each
/// run counts anew, so the nearest that had this cycle is meant.
pub fn cycles(text: &str, trace: &Trace, cursor: i64) -> Option<i64> {
    let text = text.trim();
    let Length::Cycles(cycles) = text.trim_start_matches(['+', '-']).parse().ok()? else {
        return None;
    };
    let place = |(stream, period): (&Stream, Option<Window>)| {
        // Times are rounded, so cycles are counted from a cycle and not from a time.
        let (period, here) = (period?, stream.cycle_near(cursor)?);
        let time = stream.time_of(match text.chars().next()? {
            '+' => here.saturating_add(cycles),
            '-' => here.saturating_sub(cycles),
            _ => cycles,
        })?;
        let distance = cursor
            .max(*period.start())
            .min(*period.end())
            .abs_diff(cursor);
        let is_outside = !text.starts_with(['+', '-']) && !period.contains(&time);
        Some((is_outside, distance, time))
    };
    let places = trace.streams().iter().zip(trace.periods());
    Some(places.filter_map(place).min()?.2)
}

/// The time that any other `text` means, seen from the `cursor`. Of several, one within `whole` comes first.
pub fn time(text: &str, whole: &Window, cursor: i64, zone: &TimeZone) -> Option<i64> {
    // `print` puts its times in brackets.
    let text = text.trim_matches([' ', '[', ']']);
    let on_axis = |civil| {
        zone.to_timestamp(civil)
            .ok()?
            .as_nanosecond()
            .try_into()
            .ok()
    };
    let times = if let Some(percent) = text.strip_suffix('%') {
        let billionths = i128::from(length(percent)?);
        let offset = i128::from(series::width(whole)).checked_mul(billionths)? / 100_000_000_000;
        vec![whole.start().checked_add_unsigned(offset.try_into().ok()?)]
    } else if let Some(step) = text.strip_prefix('+') {
        vec![cursor.checked_add(length(step)?)]
    } else if let Some(step) = text.strip_prefix('-') {
        vec![cursor.checked_sub(length(step)?)]
    } else if let Some(length) = length(text) {
        vec![whole.start().checked_add(length), Some(length)]
    } else if text
        .split_once(':')
        .is_some_and(|(_, rest)| rest.contains(['+', '-']))
    {
        // The parsers below would pass over an offset from UTC in silence.
        return None;
    } else if let Ok(civil) = text.parse::<DateTime>() {
        vec![on_axis(civil)]
    } else {
        let time: Time = text.parse().or_else(|_| format!("0{text}").parse()).ok()?;
        let today = zone
            .to_datetime(Timestamp::from_nanosecond(cursor.into()).ok()?)
            .date();
        let days = [Ok(today), today.tomorrow(), today.yesterday()];
        days.map(|day| on_axis(day.ok()?.to_datetime(time))).into()
    };
    times
        .into_iter()
        .flatten()
        .min_by_key(|time| !whole.contains(time))
}

/// In nanoseconds. A bare number is seconds.
fn length(text: &str) -> Option<i64> {
    let text = text.trim();
    let is_bare = text.chars().all(|c| c.is_ascii_digit() || c == '.');
    match format!("{text}{}", if is_bare { "s" } else { "" })
        .parse()
        .ok()?
    {
        Length::Cycles(_) => None,
        length => length.nanoseconds(1).try_into().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_is_read_to_the_nanosecond_across_midnight() {
        const S: i64 = 1_000_000_000;
        // From 2026-01-01 23:00 to 01:00, with the cursor at 23:30.
        let (begin, cursor) = (1_767_308_400 * S, 1_767_310_200 * S);
        let read = |text| time(text, &(begin..=begin + 7200 * S), cursor, &TimeZone::UTC);
        for (text, offset) in [
            ("100%", 7200 * S),
            (" 12.5 % ", 900 * S),
            ("90", 90 * S),
            ("1m 30s", 90 * S),
            ("+1.5ms", 1800 * S + 1_500_000),
            ("- 20us", 1800 * S - 20_000),
            ("[23:00:01.000000007]", S + 7),
            ("0:30", 5400 * S),
            ("2026-01-02 00:00", 3600 * S),
            ("1767308401.000000007", S + 7),
            ("3h", 10_800 * S),
        ] {
            assert_eq!(read(text), Some(begin + offset), "{text}");
        }
        for text in ["", "+", "%", "soon", "25:00", "23:30+02:00", "+999years"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
