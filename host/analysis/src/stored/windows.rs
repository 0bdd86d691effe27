//! Where a device's windows end, if the trace lacks its trigger's report of that.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use hwtrace_ctf::{Item, NoticeKind, Reader, Trace};

use crate::catalog::StreamClasses;
use crate::engine::Turn;
use crate::stream::{Stream, StreamId};

/// For each such window, the moment after each stream's last event in it; the earliest first. Where
/// several windows lie in a loss, any packet may be the last of one.
/// `classes` are those of each of the `streams`.
pub fn ends(
    trace: &Trace,
    streams: &[Stream],
    classes: &[Arc<StreamClasses>],
) -> Vec<(i64, StreamId)> {
    let mut histories: HashMap<usize, Vec<StreamId>> = HashMap::default();
    for stream in streams.iter().filter(|it| classes[it.id].facts.has_history) {
        (histories.entry(stream.recording).or_default()).push(stream.id);
    }
    let reports =
        |it: &Stream| classes[it.id].reports_trigger() && histories.contains_key(&it.recording);
    let joined = streams.iter().filter(|it| it.is_joined && reports(it));
    let mut gaps: HashMap<StreamId, Gap> = joined.map(|it| (it.id, Gap::JOIN)).collect();
    let mut turns: HashMap<StreamId, Turn> = HashMap::default();
    let (mut reader, mut ends) = (trace.reader(), Vec::new());
    reader.select_streams(|it| reports(&streams[it.index()]));
    each_item(reader, |item| match item {
        Item::Notice(notice) if matches!(notice.kind, NoticeKind::StepBack) => {}
        Item::Notice(notice) => {
            let (a, b) = notice.between.unwrap_or((i64::MIN, i64::MAX));
            let gap = gaps.entry(notice.stream.index()).or_insert(Gap {
                since: a.min(b),
                lost_until: None,
            });
            gap.lost_until = Some(a.max(b));
        }
        Item::Event(record) => {
            let id = record.stream.index();
            let Some((turn, now)) = Turn::of(&record.event).zip(record.time) else {
                return;
            };
            let earlier = turns.insert(id, turn);
            let Some(gap) = gaps.remove(&id) else { return };
            let own = &histories[&streams[id].recording];
            let ended = turn.ended - earlier.map_or(0, |it| it.ended);
            if let Some(until) = gap.lost_until
                && ![0, turn.is_armed.into()].contains(&ended)
            {
                ends.extend(after_packets(trace, own, gap.since..until.min(now)));
            }
            if turn.follows_window() && ended != 0 {
                let all = after_packets(trace, own, gap.since..now).into_iter();
                let last: HashMap<_, _> = all.map(|(time, id)| (id, time)).collect();
                ends.extend(last.into_iter().map(|(id, time)| (time, id)));
            }
        }
    });
    ends.sort_unstable();
    ends
}

/// The time in which the trigger's stream may lack reports.
struct Gap {
    since: i64,
    /// The end of its last loss, unless it has only been joined late.
    lost_until: Option<i64>,
}

impl Gap {
    const JOIN: Self = Self {
        since: i64::MIN,
        lost_until: None,
    };
}

/// The moment after the last event that each packet has in the period, in each stream's order.
fn after_packets(trace: &Trace, streams: &[StreamId], period: Range<i64>) -> Vec<(i64, StreamId)> {
    let mut reader = trace.reader();
    reader.stop_after(period.end.saturating_sub(1));
    if period.start > i64::MIN {
        reader.seek(period.start);
    }
    reader.select_streams(|it| streams.contains(&it.index()));
    // By stream: the time of its latest event, and where that lies in its packet.
    let (mut latest, mut ends) = (HashMap::default(), Vec::new());
    each_item(reader, |item| {
        if let Item::Event(record) = item
            && let Some(time) = record.time
        {
            let (id, bits) = (record.stream.index(), record.event.bits());
            let before = latest.insert(id, (time, bits.start));
            let of_other_packet = before.filter(|&(_, start)| start >= bits.start);
            ends.extend(of_other_packet.map(|(time, _)| (time + 1, id)));
        }
    });
    ends.extend(latest.into_iter().map(|(id, (time, _))| (time + 1, id)));
    ends
}

/// Whoever reads the events meets any error again.
fn each_item(mut reader: Reader, mut take: impl FnMut(Item)) {
    while let Some(item) = reader.read().transpose() {
        item.into_iter().for_each(&mut take);
    }
}
