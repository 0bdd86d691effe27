//! Tells which pulse of one device is which of another's.
//!
//! Their intervals tell, if there are enough uneven ones. Else the dates decide or, if those are too
//! coarse, the count from the first. What none of these tells is left unpaired, since a wrong pair
//! would put all later ones out by the same distance.

use crate::amount::{MILLISECOND, Moment};

/// One may have had so many pulses before the other's first, if they have no dates.
const MOST_SHIFT: usize = 64;

/// Two rows are compared over so many pulses. Half of that is enough to rule out chance.
const WINDOW: usize = 16;

/// More pulses than these are of no help.
pub const PLENTY: usize = MOST_SHIFT + WINDOW;

/// Two crystals differ by one part in so many at most.
pub const DRIFT: i64 = 500;

/// The dates of two devices are no further apart, unless a link is slow or a device is simulated.
pub const DATE_ERROR_NS: i64 = 100 * MILLISECOND;

/// Pulses whose dates lie further apart are not the same.
pub const MOST_APART_NS: i64 = 5 * DATE_ERROR_NS;

/// Two links' least delays may differ by this much, so dates do not tell closer pulses apart.
const LINK_DELAY_NS: i64 = 20 * MILLISECOND;

#[derive(Clone, Copy)]
pub struct Pulse {
    pub cycle: u64,
    /// The same in nanoseconds.
    pub time: i64,
    /// Present if its packet came when that said that it would.
    pub date: Option<Moment>,
    /// How many came before it, unless some may have been missed.
    pub number: Option<u64>,
    pub arrival: Moment,
}

/// How many of each device's pulses came before the first that both saw, if that can be told.
pub fn shifts([ours, theirs]: [&[Pulse]; 2], slack_ns: i64) -> Option<[usize; 2]> {
    let overlay = |[a, b]: [usize; 2]| overlay([&ours[a..], &theirs[b..]], slack_ns);
    let least = ours.len().min(theirs.len()).min(3);
    let fits = |&shifts: &[usize; 2]| {
        let (paired, single) = overlay(shifts);
        paired >= least && paired > single
    };
    let zeros = zero_of(ours).zip(zero_of(theirs));
    let most = zeros.map_or(MOST_SHIFT, |_| usize::MAX);
    let later_ours = (0..ours.len().min(most)).map(|shift| [shift, 0]);
    let later_theirs = (1..theirs.len().min(most)).map(|shift| [0, shift]);
    let mut fitting = Vec::from_iter(later_ours.chain(later_theirs).filter(fits));
    if let [only] = fitting[..]
        && let (paired, 0) = overlay(only)
        && paired >= WINDOW / 2
    {
        return Some(only);
    }
    let is_counted =
        |&[a, b]: &[usize; 2]| ours[a].number.is_some() && ours[a].number == theirs[b].number;
    let Some((our_zero, their_zero)) = zeros else {
        return fitting.into_iter().find(is_counted);
    };
    let date = |pulse: Pulse, zero: Moment| pulse.date.unwrap_or(zero.saturating_add(pulse.time));
    let apart_ns = |&[a, b]: &[usize; 2]| {
        (date(ours[a], our_zero).saturating_sub(date(theirs[b], their_zero))).saturating_abs()
    };
    fitting.sort_by_key(apart_ns);
    let nearest_ns = apart_ns(fitting.first()?);
    let is_clear = nearest_ns <= MOST_APART_NS
        && (fitting.get(1)).is_none_or(|next| apart_ns(next) > LINK_DELAY_NS.max(4 * nearest_ns));
    (fitting.into_iter()).find(|it| is_clear || is_counted(it) && apart_ns(it) <= LINK_DELAY_NS)
}

/// The date of a device's time 0. It dates the pulses whose packets came late.
fn zero_of(pulses: &[Pulse]) -> Option<Moment> {
    (pulses.iter()).find_map(|it| Some(it.date?.saturating_sub(it.time)))
}

/// If their first pulses are the same, how many of the next have a partner, and how many have none.
fn overlay([ours, theirs]: [&[Pulse]; 2], slack_ns: i64) -> (usize, usize) {
    let (mut a, mut b, mut paired) = (0, 0, 0);
    while let (Some(x), Some(y), true) = (ours.get(a), theirs.get(b), a.max(b) < WINDOW) {
        let elapsed = x.time - ours[0].time;
        let (lead, error) = (
            elapsed - (y.time - theirs[0].time),
            elapsed / DRIFT + slack_ns,
        );
        a += usize::from(lead <= error);
        b += usize::from(lead >= -error);
        paired += usize::from(lead.abs() <= error);
    }
    (paired, a + b - 2 * paired)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Pulses at these milliseconds, of which those from `dated` on have dates that are `late`.
    fn pulses(times: impl IntoIterator<Item = i64>, dated: i64, late: i64) -> Vec<Pulse> {
        let pulse = |ms| Pulse {
            cycle: 0,
            time: (ms + 77 * late) * MILLISECOND,
            date: (ms >= dated).then_some((ms + late) * MILLISECOND),
            number: None,
            arrival: 0,
        };
        times.into_iter().map(pulse).collect()
    }

    #[test]
    fn without_dates_it_takes_a_long_row_of_uneven_intervals() {
        let uneven = [0, 1, 3, 4, 9, 11, 17, 20, 27, 31];
        for (ours, theirs, expected) in [
            (&uneven[..], &uneven[2..], Some([2, 0])),
            (&uneven[..], &uneven[3..], None),
            (&[0, 1, 3][..], &[0, 1, 3][..], None),
            (
                &[0, 1, 2, 3, 5, 6, 7, 8, 9],
                &[1, 2, 3, 4, 6, 7, 8, 9, 10],
                None,
            ),
        ] {
            let [a, b] = [ours, theirs].map(|it| pulses(it.iter().map(|s| 1000 * s), i64::MAX, 0));
            assert_eq!(shifts([&a, &b], 0), expected, "{ours:?} and {theirs:?}");
        }
    }

    #[test]
    fn dates_tell_even_pulses_apart_unless_a_links_delay_could_mislead() {
        for (interval, dated, late, expected) in [
            (1000, 0, 7, Some([0, 0])),
            (1000, 1700, 7, Some([0, 0])),
            (100, 0, 45, None),
            (10, 0, 7, None),
            (10, 0, 0, None),
        ] {
            let times = || (0..8).map(|it| it * interval);
            let rows = [pulses(times(), 0, 0), pulses(times(), dated, late)];
            for (a, b) in [(0, 1), (1, 0)] {
                let found = shifts([&rows[a], &rows[b]], 0);
                assert_eq!(found, expected, "{interval} {dated} {late}");
            }
        }
    }
}
