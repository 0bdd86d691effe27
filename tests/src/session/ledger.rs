//! Matches each event that a design offered to an event that Babeltrace shows, or to a gap that it
//! warns of.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeBounds;
use std::path::Path;

use hwtrace_ctf::{Item, NoticeKind, Trace};
use hwtrace_sim::Record;
use serde_json::Value;

use super::Session;
use crate::babeltrace::{Event, Gap, Reader, Reading};

impl Session {
    /// Checks a capture of one whole run over an undamaged link.
    pub fn assert_exact(&self) {
        self.assert_run_accounts_for(0, ..);
        assert_eq!(
            self.count("events") + self.count("events_discarded"),
            self.truth.len() as u64
        );
        assert_eq!(self.count("runs"), 1);
        for key in [
            "packets_lost",
            "packets_corrupt",
            "packets_duplicate",
            "bytes_skipped",
            "overruns",
        ] {
            assert_eq!(self.count(key), 0, "{key}");
        }
    }

    /// Checks, with both readers, that each stream of `run` is an unbroken stretch of the record,
    /// stored or reported as dropped or lost, that includes all of `cycles`; and that the summary
    /// agrees.
    pub fn assert_run_accounts_for(&self, run: u32, cycles: impl RangeBounds<u64>) {
        let mut offered: BTreeMap<usize, Vec<&Record>> = BTreeMap::new();
        for record in self.truth.iter().filter(|record| record.run == run) {
            offered.entry(record.stream_id).or_default().push(record);
        }
        assert!(!offered.is_empty(), "the design did nothing in run {run}");

        for reader in Reader::BOTH {
            let dir = self.dir().join(format!("run-{run:05}"));
            let mut reading = reader.read(&dir);
            narrow(&mut reading.discarded, &dir);
            let shown = self.split_streams(&reading);
            for (stream_id, offered) in &offered {
                let context = format!("{}, run {run}, stream {stream_id}", reader.program());
                let stream = &shown[stream_id];
                let left_out = stream
                    .account_for(&stream.outside_lost_packets(offered))
                    .unwrap_or_else(|why| panic!("{context}: {why}"));
                let missed = left_out
                    .iter()
                    .find(|record| cycles.contains(&record.cycle));
                assert_eq!(missed, None, "{context}: neither stored nor reported");

                let counts = self.stream_summary(run, *stream_id);
                assert_eq!(counts["events"], stream.events.len(), "{context}");
                assert_eq!(counts["events_discarded"], total(&stream.gaps), "{context}");
                assert_eq!(counts["packets_lost"], total(&stream.lost), "{context}");
            }
        }
    }

    /// A stream's entry in the summary.
    pub fn stream_summary(&self, run: u32, stream_id: usize) -> &Value {
        let mut streams = self.summary["streams"].as_array().unwrap().iter();
        let found = streams.find(|stream| stream["run"] == run && stream["stream_id"] == stream_id);
        found.unwrap_or_else(|| panic!("no stream {stream_id} of run {run} in {:#}", self.summary))
    }

    /// Babeltrace does not print an event's stream, but no two streams share an event's name.
    fn split_streams<'a>(&self, reading: &'a Reading) -> HashMap<usize, Stream<'a>> {
        let ids: HashMap<&str, usize> = self
            .truth
            .iter()
            .map(|record| (record.event.as_str(), record.stream_id))
            .collect();
        let mut streams: HashMap<usize, Stream> =
            ids.values().map(|&id| (id, Stream::default())).collect();
        for event in &reading.events {
            let id = ids
                .get(event.name.as_str())
                .unwrap_or_else(|| panic!("{event:?} never happened"));
            streams.get_mut(id).unwrap().events.push(event);
        }
        for gap in &reading.discarded {
            streams
                .get_mut(&(gap.stream_id as usize))
                .expect("a gap in a silent stream")
                .gaps
                .push(gap);
        }
        for gap in &reading.lost {
            let stream = streams.get_mut(&(gap.stream_id as usize));
            stream.expect("a loss in a silent stream").lost.push(gap);
        }
        streams
    }
}

/// A stock reader's gap takes in the stored packet that counts it. This checks that each has the count
/// and all the time of the one that hwtrace reads in `dir`, and gives it those exact cycles.
fn narrow(gaps: &mut [Gap], dir: &Path) {
    let (trace, mut exact) = (Trace::open(dir).unwrap(), Vec::new());
    let mut reader = trace.reader();
    while let Some(item) = reader.read().unwrap() {
        if let Item::Notice(notice) = item
            && let NoticeKind::EventsDiscarded(count) = notice.kind
        {
            let [begin, end] = <[i64; 2]>::from(notice.between.unwrap())
                .map(|it| notice.stream.cycle_near(it).unwrap());
            exact.push(Gap {
                stream_id: notice.stream.class().id,
                begin,
                end,
                count: Some(count),
            });
        }
    }
    exact.sort();
    gaps.sort();
    assert_eq!(gaps.len(), exact.len());
    for (gap, exact) in gaps.iter_mut().zip(exact) {
        assert!(
            (gap.stream_id, gap.count) == (exact.stream_id, exact.count)
                && gap.begin <= exact.begin
                && exact.end <= gap.end,
            "{gap:?} is not {exact:?}"
        );
        *gap = exact;
    }
}

/// What a reader showed of one stream.
#[derive(Default)]
struct Stream<'a> {
    events: Vec<&'a Event>,
    gaps: Vec<&'a Gap>,
    lost: Vec<&'a Gap>,
}

impl Stream<'_> {
    /// Leaves out the records in the time of lost packets, but for those of a cycle that the packet
    /// before or after them holds.
    fn outside_lost_packets<'r>(&self, offered: &[&'r Record]) -> Vec<&'r Record> {
        let is_lost = |cycle: u64| {
            let spans = |gap: &&Gap| (gap.begin..=gap.end).contains(&cycle);
            let find_stored = || {
                self.events
                    .binary_search_by_key(&cycle, |event| event.cycle)
            };
            self.lost.iter().any(spans) && find_stored().is_err()
        };
        let records = offered.iter().copied();
        records.filter(|record| !is_lost(record.cycle)).collect()
    }

    /// Lays the events and gaps end to end along `offered`, and returns the records that are left
    /// over before and after them.
    ///
    /// Each gap must take exactly its count of records, all within its cycles. It may not part the
    /// records of one cycle, nor may a stored event lie inside it.
    fn account_for<'r>(&self, offered: &[&'r Record]) -> Result<Vec<&'r Record>, String> {
        let start = self.start_in(offered)?;
        let (before, mut rest) = offered.split_at(start);
        let mut events = self.events.iter().peekable();
        for gap in &self.gaps {
            while let Some(event) = events.next_if(|event| event.cycle <= gap.begin) {
                rest = take_event(rest, event)?;
            }
            rest = take_gap(rest, gap)?;
            if let Some(event) = events.peek().filter(|event| event.cycle < gap.end) {
                return Err(format!("{event:?} lies inside {gap:?}"));
            }
        }
        rest = events.try_fold(rest, |rest, event| take_event(rest, event))?;
        Ok([before, rest].concat())
    }

    /// Where in `offered` the stream begins: at its first event, less the gaps before that.
    fn start_in(&self, offered: &[&Record]) -> Result<usize, String> {
        let first = self.events.first().ok_or("no event was stored")?;
        let earlier = self.gaps.iter().filter(|gap| gap.begin < first.cycle);
        let dropped: u64 = earlier.filter_map(|gap| gap.count).sum();
        let place = offered.partition_point(|record| record.cycle < first.cycle);
        place
            .checked_sub(dropped as usize)
            .ok_or(format!("{dropped} drops are reported among {place} events"))
    }
}

fn total(gaps: &[&Gap]) -> u64 {
    let count = |gap: &&Gap| gap.count.expect("a counted gap");
    gaps.iter().map(count).sum()
}

fn take_event<'a, 'r>(
    offered: &'a [&'r Record],
    event: &Event,
) -> Result<&'a [&'r Record], String> {
    match offered.split_first() {
        Some((record, rest)) if is_same(record, event) => Ok(rest),
        _ => Err(format!(
            "the trace has {event:?}\nwhere the design had {:?}",
            offered.first()
        )),
    }
}

fn take_gap<'a, 'r>(offered: &'a [&'r Record], gap: &Gap) -> Result<&'a [&'r Record], String> {
    let count = gap.count.expect("a counted gap") as usize;
    let (dropped, rest) = offered
        .split_at_checked(count)
        .ok_or(format!("{gap:?} is more than was offered"))?;
    if let Some(record) = dropped
        .iter()
        .find(|record| !(gap.begin..=gap.end).contains(&record.cycle))
    {
        return Err(format!("{record:?} is missing, but lies outside {gap:?}"));
    }
    match (dropped.last(), rest.first()) {
        (Some(last), Some(next)) if last.cycle == next.cycle => {
            Err(format!("{gap:?} parts {last:?} from {next:?}"))
        }
        _ => Ok(rest),
    }
}

fn is_same(record: &Record, event: &Event) -> bool {
    let has_value = |(name, value): (&String, &Value)| match value {
        Value::String(label) => event.label(name) == Some(label),
        number => event.field(name).parse::<Value>().ok().as_ref() == Some(number),
    };
    record.cycle == event.cycle
        && record.event == event.name
        && record
            .fields
            .keys()
            .eq(event.fields.iter().map(|(name, _)| name))
        && record.fields.iter().all(has_value)
}
