//! A pipeline's stages from the ledger on. A packet borrows from those before.

use std::sync::Arc;

use hwtrace_analysis::{Flaw, has_history};
use hwtrace_query::QueryError;

use super::shared::Shared;
use super::sink::Sink;
use crate::amount::MILLISECOND;
use crate::clock::{Timeline, WrongClock};
use crate::control::Commander;
use crate::expand::Expander;
use crate::layout::Layout;
use crate::ledger::{Ledger, Ruled};
use crate::notice::{Notice, Remedy};
use crate::options::DeviceOptions;
use crate::order::{CAPACITY, HOLD_NS};
use crate::packet::Packet;
use crate::store::StoreError;

pub struct Rear {
    pub options: Arc<DeviceOptions>,
    pub commander: Commander,
    expander: Expander,
    /// Present once the metadata is known.
    ledger: Option<Ledger>,
    pub timeline: Timeline,
    pub sink: Sink,
    /// Whether the conditions have yet to be looked up in the metadata.
    is_unbound: bool,
    /// The condition that the metadata ruled out, before anything was recorded.
    pub refusal: Option<QueryError>,
    /// The link's noise before the last packet, once there has been one.
    pub noise_bytes: Option<u64>,
}

type Next<'a> = dyn FnMut(Ruled) -> Result<(), StoreError> + 'a;

impl Rear {
    pub fn new(options: Arc<DeviceOptions>, sink: Sink) -> Self {
        Self {
            commander: Commander::new(&options),
            expander: Expander::default(),
            ledger: (options.layout.clone()).map(|it| Ledger::new(it, Arc::clone(&options))),
            timeline: Timeline::new(Arc::clone(&options)),
            options,
            sink,
            is_unbound: true,
            refusal: None,
            noise_bytes: None,
        }
    }

    /// Whether it takes no more packets, because a condition was met or can never be.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.refusal.is_some() || self.sink.is_done()
    }

    #[inline]
    pub fn take(&mut self, packet: Packet, shared: &mut Shared) -> Result<(), StoreError> {
        // Until a packet comes, more declarations may be on their way.
        if std::mem::take(&mut self.is_unbound) {
            self.bind_conditions(shared);
        }
        let is_refused = self.refusal.is_some() || self.commander.refusal().is_some();
        let Some(ledger) = self.ledger.as_ref().filter(|_| !is_refused) else {
            return Ok(());
        };
        self.noise_bytes = Some(packet.facts.noise_bytes);
        self.commander.see_packet(&packet);
        if !self.commander.admits(&packet) {
            return Ok(());
        }
        let (layout, start_cycle) = (ledger.layout(), self.commander.start_cycle());
        match layout
            .recast(packet)
            .and_then(|it| self.expander.expand(layout, it, start_cycle))
        {
            Ok(packet) => {
                self.sink.store.filters.extend(self.expander.new_filter());
                self.with_ledger(shared, |ledger, mut next| ledger.enter(packet, &mut next))
            }
            Err(damage) => {
                self.sink.account.totals.packets_corrupt += 1;
                self.sink.journal.add_corrupt(damage);
                Ok(())
            }
        }
    }

    pub fn tick(&mut self, shared: &mut Shared) -> Result<(), StoreError> {
        self.with_ledger(shared, |ledger, mut next| ledger.tick(&mut next))?;
        let wrong = self
            .timeline
            .tick(&mut |packet| self.sink.take(packet, shared))?;
        if let Some(WrongClock {
            declared_hz,
            factor,
        }) = wrong
        {
            let hz = (declared_hz as f64 * factor).round() as u64;
            let message = format!(
                "the device's clock runs at {factor:.4} times its declared {declared_hz} Hz, so all \
                 durations are wrong by that factor, unless it is a simulation's"
            );
            self.sink
                .journal
                .add(Notice::advice(message, Remedy::SetFrequency { hz }));
        }
        Ok(())
    }

    /// Decides on all the packets that wait, since no more of this run will come.
    pub fn settle(&mut self, shared: &mut Shared) -> Result<(), StoreError> {
        self.with_ledger(shared, |ledger, mut next| ledger.close(&mut next))?;
        self.timeline
            .settle(&mut |packet| self.sink.take(packet, shared))
    }

    /// Ends the open run, since what comes next is another sender's.
    pub fn change_sender(&mut self, shared: &mut Shared) -> Result<(), StoreError> {
        self.settle(shared)?;
        self.sink.account.begin_absence(&mut self.sink.journal);
        let layout = self.ledger.take().map(|it| Arc::clone(it.layout()));
        self.ledger = layout.map(|it| Ledger::new(it, Arc::clone(&self.options)));
        let noise_bytes = self.noise_bytes.unwrap_or(0);
        end_run(
            &mut self.timeline,
            &mut self.sink,
            (noise_bytes, true),
            shared,
        )
    }

    pub fn change_layout(
        &mut self,
        new: Arc<Layout>,
        shared: &mut Shared,
    ) -> Result<(), StoreError> {
        self.commander.see_layout(&new);
        self.expander = Expander::default();
        self.is_unbound = true;
        match &mut self.ledger {
            Some(ledger) if new.extends(ledger.layout()) => {
                self.timeline.extend(&new);
                ledger.extend(new);
                return Ok(());
            }
            // The proposal's metadata is right in either byte order.
            Some(_) if self.timeline.runs() == 0 && !new.is_proposal() => {
                let message =
                    "the metadata is not the device's; going by what the device announces";
                self.sink
                    .journal
                    .add_unless_repeated(Notice::warning(message));
            }
            _ => {}
        }
        self.settle(shared)?;
        self.ledger = Some(Ledger::new(new, Arc::clone(&self.options)));
        let noise_bytes = self.noise_bytes.unwrap_or(0);
        end_run(
            &mut self.timeline,
            &mut self.sink,
            (noise_bytes, false),
            shared,
        )
    }

    /// Once there is a trace, a condition that the metadata rules out is no reason to end it.
    #[cold]
    fn bind_conditions(&mut self, shared: &mut Shared) {
        let Some(layout) = self.ledger.as_ref().map(Ledger::layout) else {
            return;
        };
        if let Some(flight) = &mut self.sink.flight {
            let (metadata, streams) = (layout.metadata(), &layout.metadata().streams);
            let sends_late = streams.iter().any(|it| has_history(metadata, it.id));
            flight.awaited_streams = if sends_late { streams.len() } else { 0 };
        }
        for error in shared
            .conditions
            .bind(self.sink.device, &self.options.name, layout)
        {
            if self.timeline.runs() == 0 {
                self.refusal = Some(error);
                return;
            }
            let message = format!(
                "`{}` no longer fits the device: {}",
                error.text, error.cause
            );
            self.sink.journal.add(Notice::warning(message));
        }
    }

    /// Has the ledger `act`, and takes its rulings on through the later stages.
    #[inline]
    fn with_ledger(
        &mut self,
        shared: &mut Shared,
        act: impl FnOnce(&mut Ledger, &mut Next) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let Self {
            ledger: Some(ledger),
            timeline,
            sink,
            noise_bytes,
            ..
        } = self
        else {
            return Ok(());
        };
        let layout = Arc::clone(ledger.layout());
        act(ledger, &mut |ruled| match ruled {
            Ruled::Kept(entry) => timeline.enter(&layout, entry, &mut |it| sink.take(it, shared)),
            Ruled::Duplicate => {
                sink.account.totals.packets_duplicate += 1;
                Ok(())
            }
            Ruled::Doubt => {
                sink.account.flaws.extend([Flaw::DoubtfulRepeat]);
                Ok(())
            }
            Ruled::Late => {
                let message = format!(
                    "the network delays some datagrams by more than {} ms or {CAPACITY} packets; those count as lost",
                    HOLD_NS / MILLISECOND
                );
                sink.journal.add_unless_repeated(Notice::warning(message));
                Ok(())
            }
            Ruled::Reset => end_run(timeline, sink, (noise_bytes.unwrap_or(0), true), shared),
        })
    }
}

/// Ends the open run, if there is one, after so much noise. It was reset, or else has new metadata.
fn end_run(
    timeline: &mut Timeline,
    sink: &mut Sink,
    (noise_bytes, is_reset): (u64, bool),
    shared: &mut Shared,
) -> Result<(), StoreError> {
    timeline.settle(&mut |packet| sink.take(packet, shared))?;
    timeline
        .run()
        .map_or(Ok(()), |run| sink.store.revise(run, &mut shared.disk))?;
    if timeline.end_run() {
        let run = timeline.runs();
        sink.account
            .end_run(noise_bytes, is_reset, &mut sink.journal);
        sink.journal.add(match is_reset {
            true => Notice::Reset { run },
            false => Notice::NewMetadata { run },
        });
    }
    Ok(())
}
