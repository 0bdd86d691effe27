//! Finds what lies so close together that the error of another clock's stamps, or of another device's
//! dates, could have turned it round.

use std::collections::VecDeque;

use crate::stream::{Stream, StreamId};

/// Two devices' dates agree to this.
const DATE_ERROR_NS: i64 = 1_000_000;
/// Where they are synced, they agree to so many cycles even if every count is rounded the worst way.
const SYNCED_CYCLES: u64 = 8;

/// How far a stream's time can be trusted at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Margin {
    stream: StreamId,
    first_of_board: StreamId,
    late_ns: (i64, i64),
    date_error_ns: i64,
    /// Whether it could lie anywhere among another device's times.
    is_adrift: bool,
}

impl Margin {
    pub fn of(stream: &Stream, time: i64) -> Self {
        let synced = stream.dates.as_ref().filter(|it| it.is_synced_at(time));
        Self {
            stream: stream.id,
            first_of_board: stream.first_of_board,
            late_ns: stream.late_ns,
            date_error_ns: synced.map_or(DATE_ERROR_NS, |dates| {
                (SYNCED_CYCLES * 1_000_000_000 / dates.slowest_hz()).cast_signed()
            }),
            is_adrift: stream.is_undated && synced.is_none(),
        }
    }

    /// Whether the time from one moment to another, with these margins, may be no time at all.
    pub fn blurs(self, other: Self, distance_ns: u64) -> bool {
        let (own, others) = (self.late_ns, other.late_ns);
        let of_stamps = own.1.abs_diff(others.0).max(others.1.abs_diff(own.0));
        let of_dates = match self.first_of_board == other.first_of_board {
            true => 0,
            false => self.date_error_ns.max(other.date_error_ns),
        };
        let error_ns = of_stamps.saturating_add_signed(of_dates);
        error_ns > 0 && distance_ns <= error_ns
    }

    /// No time further away than this is blurred with it, unless the other's clock is slower than 4 kHz.
    pub fn reach_ns(self) -> i64 {
        (self.late_ns.1).saturating_add(self.date_error_ns.max(DATE_ERROR_NS) + DATE_ERROR_NS)
    }
}

/// What has a bearing on a condition: one of its steps, or a change in what it reads of a state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Step(usize),
    State,
}

/// Counts the occurrences whose order with that of another part is in doubt.
#[derive(Default)]
pub struct Neighbours {
    tracks: Vec<Track>,
    in_doubt: u64,
    /// The device of the first occurrence, and whether another has had any.
    boards: Option<(StreamId, bool)>,
    is_any_adrift: bool,
}

/// One part's occurrences in one stream.
struct Track {
    part: Part,
    last: (i64, Margin),
    /// The recent ones that are not in doubt so far.
    sure: VecDeque<i64>,
}

impl Neighbours {
    pub fn in_doubt(&self) -> u64 {
        match self.boards {
            Some((_, true)) if self.is_any_adrift => u64::MAX,
            _ => self.in_doubt,
        }
    }

    pub fn see(&mut self, part: Part, time: i64, margin: Margin) {
        let (first, has_others) = self.boards.get_or_insert((margin.first_of_board, false));
        *has_others |= *first != margin.first_of_board;
        self.is_any_adrift |= margin.is_adrift;
        let is_recent = |then: i64, own: Margin| time.saturating_sub(then) <= own.reach_ns();
        self.tracks.retain(|it| is_recent(it.last.0, it.last.1));
        let mut is_sure = true;
        for track in &mut self.tracks {
            let (last, own) = track.last;
            let is_near = |then: &mut i64| margin.blurs(own, then.abs_diff(time));
            while track.sure.pop_front_if(|it| !is_recent(*it, own)).is_some() {}
            if track.part != part && own.stream != margin.stream {
                is_sure &= !is_near(&mut { last });
                while track.sure.pop_back_if(is_near).is_some() {
                    self.in_doubt += 1;
                }
            }
        }
        self.in_doubt += u64::from(!is_sure);
        let (last, sure) = ((time, margin), is_sure.then_some(time));
        let is_its = |it: &&mut Track| it.part == part && it.last.1.stream == margin.stream;
        match self.tracks.iter_mut().find(is_its) {
            Some(track) => {
                track.last = last;
                track.sure.extend(sure);
            }
            None => self.tracks.push(Track {
                part,
                last,
                sure: sure.into_iter().collect(),
            }),
        }
    }
}
