//! Numbers and names as people read them.

use std::time::Duration;

/// A device's `text` with its control characters replaced, so that a terminal only shows it.
pub fn printable(text: &str) -> String {
    let turns_text = |c| matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    text.replace(|c: char| c.is_control() || turns_text(c), "\u{FFFD}")
}

/// JSON text with escapes for the control characters that JSON lets stand, and terminals obey.
pub fn printable_json(json: &str) -> String {
    let mut text = String::with_capacity(json.len());
    for c in json.chars() {
        match c {
            '\u{7F}'..='\u{9F}' => text += &format!("\\u{:04x}", u32::from(c)),
            _ => text.push(c),
        }
    }
    text
}

/// `1,234,567`: counts are always exact.
pub fn count(value: u64) -> String {
    let digits = value.to_string();
    let groups = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// A count that the link may not reveal.
pub fn known(value: Option<u64>) -> String {
    value.map_or_else(|| "unknown".into(), count)
}

/// `1 event`, `2 events`.
pub fn plural(value: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        count(value),
        if value == 1 { "" } else { "s" }
    )
}

/// `12.3 MB`, in powers of ten as link rates are.
pub fn bytes(value: u64) -> String {
    let (number, prefix) = scaled(value as f64);
    format!("{number} {prefix}B")
}

/// `12.3k`: a rate, to three digits.
pub fn rounded(value: f64) -> String {
    let (number, prefix) = scaled(value);
    number + prefix
}

/// `1:02:03`.
pub fn clock(elapsed: Duration) -> String {
    let seconds = elapsed.as_secs();
    format!(
        "{}:{:02}:{:02}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    )
}

/// `value` to so many digits, with no zeros at the end.
pub fn significant(value: f64, digits: usize) -> String {
    let rounded: Result<f64, _> = format!("{value:.*e}", digits - 1).parse();
    rounded.unwrap_or(value).to_string()
}

/// A share from 0 to 1, which shows as 0% or 100% only if it is that.
pub fn percent(share: f64) -> String {
    let rounded = (3..=15).map(|digits| significant(100.0 * share, digits));
    let mut honest = rounded.filter(|text| text != "100" || share >= 1.0);
    format!("{}%", honest.next().unwrap_or_else(|| "100".into()))
}

/// `12.35 ms`, `90 s`, `10 min`.
pub fn duration(nanoseconds: u64) -> String {
    let (unit, size) = match nanoseconds {
        ..1_000 => ("ns", 1.0),
        1_000..1_000_000 => ("us", 1e3),
        1_000_000..1_000_000_000 => ("ms", 1e6),
        1_000_000_000..300_000_000_000 => ("s", 1e9),
        300_000_000_000..10_800_000_000_000 => ("min", 60e9),
        _ => ("h", 3600e9),
    };
    format!("{} {unit}", significant(nanoseconds as f64 / size, 4))
}

fn scaled(mut value: f64) -> (String, &'static str) {
    let mut prefix = "";
    for larger in ["k", "M", "G", "T", "P", "E"] {
        if value >= 999.5 {
            (value, prefix) = (value / 1000.0, larger);
        }
    }
    let decimals = match value {
        _ if prefix.is_empty() => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    (format!("{value:.decimals$}"), prefix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_shows_a_fourth_digit() {
        let shown = [0, 999, 1000, 9_996, 99_960, 999_499, 999_500, u64::MAX].map(bytes);
        assert_eq!(
            shown,
            [
                "0 B", "999 B", "1.00 kB", "10.0 kB", "100 kB", "999 kB", "1.00 MB", "18.4 EB"
            ]
        );
    }

    #[test]
    fn counts_are_exact_and_unknown_is_not_zero() {
        assert_eq!(
            [0, 999, 1000, 12_345_678].map(count),
            ["0", "999", "1,000", "12,345,678"]
        );
        assert_eq!(known(None), "unknown");
    }
}
