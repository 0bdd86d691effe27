//! The time that begins a line.

use std::sync::Arc;

use super::scalars::{self, Literal};

/// How an event's time is shown.
#[derive(Clone)]
#[non_exhaustive]
pub enum TimeStyle {
    /// The clock's count of cycles.
    Cycles,
    /// Seconds from the clock's origin.
    Seconds,
    /// The time of day in UTC.
    Utc,
    /// The time of day, given a zone's offset from UTC at each Unix time, both in seconds.
    Zone(Arc<dyn Fn(i64) -> i32 + Send + Sync>),
}

/// What a line begins with.
#[derive(Clone)]
pub(super) struct StampFormat {
    pub style: TimeStyle,
    pub has_deltas: bool,
}

const BILLION: u64 = 1_000_000_000;

pub(super) struct Stamper<'p> {
    format: &'p StampFormat,
    previous: Option<i64>,
    /// The last whole second that was shown, and its text up to the fraction.
    second: Option<u64>,
    second_text: Literal,
}

impl<'p> Stamper<'p> {
    pub fn new(format: &'p StampFormat, previous: Option<i64>) -> Self {
        Self {
            format,
            previous,
            second: None,
            second_text: Literal::default(),
        }
    }

    /// `stamp` is the event's time or its cycles, as the style asks.
    #[inline]
    pub fn stamp(&mut self, text: &mut Vec<u8>, stamp: i64) {
        let counts_cycles = matches!(self.format.style, TimeStyle::Cycles);
        text.push(b'[');
        if counts_cycles {
            scalars::padded(text, stamp.cast_unsigned(), 20);
        } else {
            self.time(text, stamp);
        }
        if !self.format.has_deltas {
            return text.extend_from_slice(b"] ");
        }
        match self.previous.replace(stamp) {
            None if counts_cycles => text.extend_from_slice(b"] (+????????????"),
            None => text.extend_from_slice(b"] (+?.?????????"),
            // Babeltrace lets this wrap where two streams count different clocks.
            Some(previous) if counts_cycles => {
                text.extend_from_slice(b"] (+");
                scalars::padded(text, stamp.wrapping_sub(previous).cast_unsigned(), 12);
            }
            Some(previous) if stamp >= previous && stamp.abs_diff(previous) < BILLION => {
                let form = scalars::form(text, b"] (+0.#########) ");
                return scalars::nine_digits(&mut form[6..15], stamp.abs_diff(previous));
            }
            Some(previous) => {
                text.extend_from_slice(if stamp < previous { b"] (-" } else { b"] (+" });
                seconds(text, stamp.abs_diff(previous));
            }
        }
        text.extend_from_slice(b") ");
    }

    #[inline]
    pub fn time(&mut self, text: &mut Vec<u8>, nanoseconds: i64) {
        let Ok(nanoseconds) = u64::try_from(nanoseconds) else {
            text.push(b'-');
            return seconds(text, nanoseconds.unsigned_abs());
        };
        let second = nanoseconds / BILLION;
        if self.second != Some(second) {
            self.begin_second(second);
        }
        self.second_text.write(text);
        scalars::fraction(text, nanoseconds % BILLION);
    }

    #[cold]
    fn begin_second(&mut self, second: u64) {
        let time_of_day = |offset: i32| {
            let second = (second.cast_signed() + i64::from(offset)).rem_euclid(86_400);
            format!(
                "{:02}:{:02}:{:02}",
                second / 3600,
                second / 60 % 60,
                second % 60
            )
        };
        let text = match &self.format.style {
            TimeStyle::Cycles | TimeStyle::Seconds => second.to_string(),
            TimeStyle::Utc => time_of_day(0),
            TimeStyle::Zone(offset) => time_of_day(offset(second.cast_signed())),
        };
        (self.second, self.second_text) = (Some(second), Literal::new(text.into_bytes()));
    }
}

#[inline]
fn seconds(text: &mut Vec<u8>, nanoseconds: u64) {
    scalars::unsigned(text, nanoseconds / BILLION);
    scalars::fraction(text, nanoseconds % BILLION);
}
