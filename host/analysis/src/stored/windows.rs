//! Where a device's windows end, if the trace lacks its trigger's report of that.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use hwtrace_ctf::{Item, NoticeKind, Reader, Trace};

use crate::catalog::StreamClasses;
use crate::engine::follows_window;
use crate::stream::{Stream, StreamId};

/// For each such window, the moment after each stream's last event in it; the earliest first.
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
    // By the trigger's stream: since when it may lack a report.
    let joined = streams.iter().filter(|it| it.is_joined && reports(it));
    let mut gaps: HashMap<StreamId, i64> = joined.map(|it| (it.id, i64::MIN)).collect();
    let (mut reader, mut ends) = (trace.reader(), Vec::new());
    reader.select_streams(|it| reports(&streams[it.index()]));
    each_item(reader, |item| match item {
        Item::Notice(notice) if matches!(notice.kind, NoticeKind::StepBack) => {}
        Item::Notice(notice) => {
            let since = notice.between.map_or(i64::MIN, |(a, b)| a.min(b));
            gaps.entry(notice.stream.index()).or_insert(since);
        }
        Item::Event(record) => {
            let id = record.stream.index();
            if gaps.contains_key(&id)
                && let Some(answer) = follows_window(&record.event)
                && let Some((since, until)) = gaps.remove(&id).zip(record.time)
                && answer
            {
                let own = &histories[&streams[id].recording];
                ends.extend(after_last_events(trace, own, since..until));
            }
        }
    });
    ends.sort_unstable();
    ends
}

fn after_last_events(
    trace: &Trace,
    streams: &[StreamId],
    period: Range<i64>,
) -> impl Iterator<Item = (i64, StreamId)> {
    let (mut reader, mut last) = (trace.reader(), HashMap::default());
    reader.stop_after(period.end.saturating_sub(1));
    if period.start > i64::MIN {
        reader.seek(period.start);
    }
    reader.select_streams(|it| streams.contains(&it.index()));
    each_item(reader, |item| {
        if let Item::Event(record) = item {
            last.extend(record.time.map(|time| (record.stream.index(), time)));
        }
    });
    last.into_iter().map(|(id, time)| (time + 1, id))
}

/// Whoever reads the events meets any error again.
fn each_item(mut reader: Reader, mut take: impl FnMut(Item)) {
    while let Some(item) = reader.read().transpose() {
        item.into_iter().for_each(&mut take);
    }
}
