//! Takes each packet's events to their stored form.

use std::borrow::Cow;

use hwtrace_ctf::{Event, Scope};

use super::settings::Settings;
use super::signals::Signals;
use super::writer::{Bits, Writer};
use crate::layout::{Expansion, Fate, Layout};
use crate::packet::{Damage, MAX_PACKET_BYTES, Packet};
use crate::registers::SET;

/// It is for one layout.
#[derive(Default)]
pub(crate) struct Expander {
    /// One for each lane.
    signals: Vec<Signals>,
    settings: Settings,
}

impl Expander {
    /// `packet` with the same envelope, and its events as they are stored. What the trigger did before
    /// `start_cycle` is no part of the trace.
    #[inline]
    pub fn expand<'a>(
        &mut self,
        layout: &Layout,
        packet: Packet<'a>,
        start_cycle: u64,
    ) -> Result<Packet<'a>, Damage> {
        let stream = packet.facts.envelope.stream_index;
        match layout
            .expansion
            .as_ref()
            .and_then(|it| Some((it, it.streams[stream].as_ref()?)))
        {
            Some((expansion, fates)) => {
                self.rewrite(layout, (expansion, fates), &packet, start_cycle)
            }
            None => Ok(packet),
        }
    }

    /// The text of a filter that has begun since this was last asked.
    #[inline]
    pub fn new_filter(&mut self) -> Option<String> {
        self.settings.new_filter.take()
    }

    fn rewrite(
        &mut self,
        layout: &Layout,
        (expansion, fates): (&Expansion, &[Fate]),
        packet: &Packet,
        start_cycle: u64,
    ) -> Result<Packet<'static>, Damage> {
        self.signals
            .resize_with(expansion.lanes.len(), Signals::default);
        let mut facts = **packet.facts;
        let envelope = &mut facts.envelope;
        let begin = envelope.timestamp_begin.map_or(0, |it| it.raw);
        let mut out = Writer::after(&packet.bytes, envelope.events_offset);
        let mut last = vec![None; expansion.lanes.len()];
        for event in layout
            .decoder
            .events(&packet.bytes, envelope, begin)
            .map_err(Damage::Events)?
        {
            let event = event.map_err(Damage::Events)?;
            let (cycle, payload) = (event.clock(), |length| Bits {
                packet: &packet.bytes,
                offset: event.bits().end - length,
                length,
            });
            match fates[event.class_index()] {
                Fate::Lane(index) => {
                    let lane = &expansion.lanes[index];
                    let payload = payload((lane.choice_bits + lane.value_bits).into());
                    self.signals[index].write(
                        lane,
                        (payload, last[index].replace(payload)),
                        cycle,
                        &mut out,
                    );
                }
                Fate::Answer(_) if let Some((write, was_filtered)) = written(&event) => {
                    self.settings.hear(
                        write,
                        was_filtered && cycle >= start_cycle,
                        cycle,
                        &mut out,
                    );
                    let lanes = self.signals.iter_mut().zip(&expansion.lanes);
                    lanes.for_each(|(signals, lane)| signals.hear(lane, write, cycle));
                }
                Fate::Kept(_) if cycle < start_cycle && event.class().name == "hwtrace_trigger" => {
                }
                Fate::Kept(bits) | Fate::Answer(bits) => {
                    out.event((event.class().id, cycle), payload(bits), bits)
                }
            }
            if out.bytes.len() > MAX_PACKET_BYTES {
                return Err(Damage::TooLargeToRecast);
            }
        }
        envelope.content_bits = Some(out.content_bits);
        envelope.content_is_rounded = false;
        facts.content_bits = out.content_bits;
        let scan = expansion
            .decoder
            .scan(&out.bytes, &facts.envelope, begin, &mut []);
        facts.scan = scan.map_err(Damage::Events)?;
        Ok(Packet {
            bytes: Cow::Owned(out.bytes),
            facts: Cow::Owned(Box::new(facts)),
        })
    }
}

/// If `answer` is to a `set`: the address and the value, and whether a filter was on until then.
fn written(answer: &Event) -> Option<((u16, u32), bool)> {
    let fields = answer.value(Scope::Payload).ok()??;
    let number = |name| fields.get(name)?.integer();
    let write = (number("source")? as u16, number("value")? as u32);
    (number("command")? == SET.into()).then_some((write, number("all_on")? == 0))
}
