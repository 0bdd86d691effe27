//! Shows the packets to one condition, and collects the moments at which it holds.

use std::sync::Arc;

use hwtrace_analysis::{Live, Orders, Packet, SharedDecoder, Stream, StreamId, Watch};
use hwtrace_query::{Condition, Query};

use crate::amount::Moment;
use crate::clock::{Dated, Run};
use crate::layout::Layout;

/// The times at which a condition was met.
#[derive(Clone, Copy)]
pub struct Hits {
    pub first: Moment,
    pub last: Moment,
    pub count: u64,
}

impl Hits {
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
    devices: Vec<Option<Device>>,
    /// These are present while the metadata has all that the query names.
    condition: Option<Condition>,
    watch: Option<Watch>,
    hits: Option<Hits>,
}

/// A device, as of its last packet.
struct Device {
    run: Arc<Run>,
    decoder: SharedDecoder,
    /// By slot, each stream's number in the analysis.
    ids: Vec<Option<StreamId>>,
}

/// By device: its name and its metadata, as far as those are known.
type Known = [Option<(String, Arc<Layout>)>];

impl Tripwire {
    pub fn new(query: &Query, stops: bool, orders: &Orders) -> Self {
        Self {
            query: query.clone(),
            stops,
            orders: orders.clone(),
            live: Live::new(Orders::new()),
            devices: Vec::new(),
            condition: None,
            watch: None,
            hits: None,
        }
    }

    pub fn see(&mut self, index: usize, packet: Dated, known: &Known) {
        let last = self.devices.get(index).and_then(Option::as_ref);
        if last.is_none_or(|it| !Arc::ptr_eq(&it.run, packet.run)) {
            self.follow(index, packet.run, known);
        }
        let (Some(watch), Some(device)) = (&mut self.watch, &mut self.devices[index]) else {
            return;
        };
        let (entry, envelope) = (packet.entry, &packet.entry.packet.facts.envelope);
        device
            .ids
            .resize(device.ids.len().max(entry.slot + 1), None);
        let id = *device.ids[entry.slot].get_or_insert_with(|| {
            let stream = Stream {
                board: known[index]
                    .as_ref()
                    .map(|it| it.0.clone())
                    .unwrap_or_default(),
                ..Stream::default()
            };
            let class = (
                device.run.layout.recast_decoder().metadata(),
                envelope.stream_index,
            );
            self.live
                .add_stream(stream, class, packet.dates, (index, device.run.index))
        });
        let packet = Packet {
            decoder: &device.decoder,
            bytes: &entry.packet.bytes,
            envelope,
            cycles: entry.place.begin..entry.place.end,
            dates: packet.dates,
            arrival: packet.arrival(),
            events_discarded: entry.discards(),
            packets_lost: entry.packets_lost().unwrap_or(0),
            follows_skip: false,
        };
        self.live.packet(id, &packet, watch);
    }

    /// Goes on with another run of a device, or with more that is known of this one.
    #[cold]
    fn follow(&mut self, index: usize, run: &Arc<Run>, known: &Known) {
        self.devices
            .resize_with(self.devices.len().max(index + 1), || None);
        let last = self.devices[index].take();
        let is_new = last.as_ref().is_none_or(|it| it.run.index != run.index);
        let mut ids = last.map(|it| it.ids).unwrap_or_default();
        if let Some(watch) = self.watch.as_mut().filter(|_| is_new) {
            self.live.end_streams(ids.drain(..).flatten(), watch);
        }
        let learn = |live: &mut Live| {
            for (other, it) in known.iter().enumerate() {
                // Packets that waited for their date may be of earlier metadata.
                let layout = |last| if other == index { &run.layout } else { last };
                it.iter()
                    .for_each(|it| live.learn(layout(&it.1).recast_decoder().metadata(), &it.0));
            }
        };
        learn(&mut self.live);
        // Declarations that are appended may give the condition more events, or its first.
        if is_new && self.live.is_spent()
            || self.query.check(self.live.subjects()).ok() != self.condition
        {
            self.finish();
            (self.live, ids) = (Live::new(self.orders.clone()), Vec::new());
            self.devices
                .iter_mut()
                .flatten()
                .for_each(|it| it.ids.clear());
            learn(&mut self.live);
            let subjects = self.live.subjects();
            self.condition = self.query.check(subjects).ok();
            self.watch = self.condition.as_ref().map(|it| Watch::new(it, subjects));
            self.watch.iter().for_each(|watch| self.live.focus(watch));
        }
        self.devices[index] = Some(Device {
            run: Arc::clone(run),
            decoder: Arc::clone(&run.layout) as SharedDecoder,
            ids,
        });
    }

    /// No stream has anything more to tell from before [`GRACE_NS`](hwtrace_analysis::GRACE_NS) ago.
    pub fn wait(&mut self, now: Moment) {
        self.watch
            .iter_mut()
            .for_each(|watch| self.live.wait(now, watch));
    }

    /// Decides all that waited for a stream to catch up.
    pub fn finish(&mut self) {
        if let Some(watch) = &mut self.watch {
            self.live.end_run(watch);
            watch.finish();
        }
        self.hits = self.take_hits();
        self.watch = None;
    }

    /// The earliest moment for which a packet that is still on its way may meet the condition.
    pub fn undecided_from(&self) -> Option<Moment> {
        self.live.undecided_from()
    }

    #[inline]
    pub fn take_hits(&mut self) -> Option<Hits> {
        let hits = self.watch.iter_mut().flat_map(Watch::take_hits);
        let hits = hits.map(|hit| Hits::one(hit.time)).chain(self.hits.take());
        hits.reduce(|a, b| Hits {
            first: a.first.min(b.first),
            last: a.last.max(b.last),
            count: a.count + b.count,
        })
    }
}
