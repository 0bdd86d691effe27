//! Shows the packets to one condition, and collects the moments at which it holds.

use std::sync::Arc;

use hwtrace_analysis::{Live, Orders, Packet, SharedDecoder, Stream, StreamId, Watch};
use hwtrace_query::{Condition, Query};

use crate::amount::Moment;
use crate::store::{Dated, Run};

/// The times at which a condition was met.
#[derive(Clone, Copy)]
pub struct Alarms {
    pub first: Moment,
    pub last: Moment,
    pub count: u64,
}

impl Alarms {
    pub fn one(moment: Moment) -> Self {
        Self {
            first: moment,
            last: moment,
            count: 1,
        }
    }
}

pub struct Tripwire {
    pub query: Query,
    /// Whether it ends the capture.
    pub stops: bool,
    orders: Orders,
    live: Live,
    /// By slot, each stream's number in `live`.
    ids: Vec<Option<StreamId>>,
    /// These are present while the metadata has all that the query names.
    condition: Option<Condition>,
    watch: Option<Watch>,
    /// The run and the metadata of the last packet.
    last: Option<(Arc<Run>, SharedDecoder)>,
    alarms: Option<Alarms>,
}

impl Tripwire {
    pub fn new(query: &Query, stops: bool, orders: &Orders) -> Self {
        Self {
            query: query.clone(),
            stops,
            orders: orders.clone(),
            live: Live::new(Orders::new()),
            ids: Vec::new(),
            condition: None,
            watch: None,
            last: None,
            alarms: None,
        }
    }

    pub fn see(&mut self, packet: Dated) {
        if self
            .last
            .as_ref()
            .is_none_or(|(run, _)| !Arc::ptr_eq(run, packet.run))
        {
            self.follow(packet.run);
        }
        let (Some(watch), Some((run, decoder))) = (&mut self.watch, &self.last) else {
            return;
        };
        let (entry, envelope) = (packet.entry, &packet.entry.packet.facts.envelope);
        let clock = run.clock(envelope.stream_index);
        self.ids.resize(self.ids.len().max(entry.slot + 1), None);
        let id = *self.ids[entry.slot].get_or_insert_with(|| {
            let stream = Stream {
                frequency_hz: clock.map(|clock| clock.frequency_hz),
                ..Stream::default()
            };
            let metadata = run.layout.recast_decoder().metadata();
            let zero = clock.map_or(0, |clock| time(clock.nanoseconds(0)));
            self.live
                .add_stream(stream, (metadata, envelope.stream_index), zero)
        });
        let packet = Packet {
            decoder,
            bytes: &entry.packet.bytes,
            envelope,
            cycles: entry.place.begin..entry.place.end,
            arrival: clock.map_or_else(|| time(packet.end()), |_| 0),
            events_discarded: entry.discards(),
            packets_lost: entry.packets_lost().unwrap_or(0),
            follows_skip: false,
        };
        self.live.packet(id, &packet, watch);
    }

    /// Goes on with another run, or with more that is known of this one.
    #[cold]
    fn follow(&mut self, run: &Arc<Run>) {
        let is_new = self
            .last
            .as_ref()
            .is_none_or(|(last, _)| last.index != run.index);
        let metadata = run.layout.recast_decoder().metadata();
        self.live.learn(metadata);
        // Declarations that are appended may give the condition more events, or its first.
        if is_new || self.query.check(self.live.subjects()).ok() != self.condition {
            self.end_run();
            (self.live, self.ids) = (Live::new(self.orders.clone()), Vec::new());
            self.live.learn(metadata);
            let subjects = self.live.subjects();
            self.condition = self.query.check(subjects).ok();
            self.watch = self.condition.as_ref().map(|it| Watch::new(it, subjects));
            self.watch.iter().for_each(|watch| self.live.focus(watch));
        }
        self.last = Some((Arc::clone(run), Arc::clone(&run.layout) as SharedDecoder));
    }

    /// No stream has anything more to tell from before [`GRACE_NS`](hwtrace_analysis::GRACE_NS) ago.
    pub fn wait(&mut self, now: Moment) {
        self.watch
            .iter_mut()
            .for_each(|watch| self.live.wait(time(now), watch));
    }

    /// Decides all that waited for a stream to catch up.
    pub fn end_run(&mut self) {
        if let Some(watch) = &mut self.watch {
            self.live.end_run(watch);
            watch.finish();
        }
        self.alarms = self.take_alarms();
        self.watch = None;
    }

    /// The earliest moment for which a packet that is still on its way may meet the condition.
    pub fn undecided_from(&self) -> Option<Moment> {
        self.live.undecided_from().map(Moment::from)
    }

    #[inline]
    pub fn take_alarms(&mut self) -> Option<Alarms> {
        let hits = self.watch.iter_mut().flat_map(Watch::take_hits);
        let alarms = hits
            .map(|hit| Alarms::one(hit.time.into()))
            .chain(self.alarms.take());
        alarms.reduce(|a, b| Alarms {
            first: a.first.min(b.first),
            last: a.last.max(b.last),
            count: a.count + b.count,
        })
    }
}

fn time(moment: Moment) -> i64 {
    moment.try_into().unwrap_or(i64::MAX)
}
