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
    /// `packet` with the same envelope, and its events as they are stored.
    #[inline]
    pub fn expand<'a>(
        &mut self,
        layout: &Layout,
        packet: Packet<'a>,
    ) -> Result<Packet<'a>, Damage> {
        let stream = packet.facts.envelope.stream_index;
        match layout
            .expansion
            .as_ref()
            .and_then(|it| Some((it, it.streams[stream].as_ref()?)))
        {
            Some((expansion, fates)) => self.rewrite(layout, (expansion, fates), &packet),
            None => Ok(packet),
        }
    }

    fn rewrite(
        &mut self,
        layout: &Layout,
        (expansion, fates): (&Expansion, &[Fate]),
        packet: &Packet,
    ) -> Result<Packet<'static>, Damage> {
        self.signals
            .resize_with(expansion.lanes.len(), Signals::default);
        let mut facts = **packet.facts;
        let envelope = &mut facts.envelope;
        let [begin, end] =
            [envelope.timestamp_begin, envelope.timestamp_end].map(|it| it.map_or(0, |it| it.raw));
        let mut out = Writer::after(&packet.bytes, envelope.events_offset);
        if fates.iter().any(|it| matches!(it, Fate::Answer(_))) {
            let hz = layout.frequency_hz(envelope.stream_index);
            self.settings
                .begin((begin, end), hz.unwrap_or(u64::MAX), &mut out);
        }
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
                Fate::Answer(_) if let Some(write) = written(&event) => {
                    self.settings.hear(write, cycle, &mut out);
                    let lanes = self.signals.iter_mut().zip(&expansion.lanes);
                    lanes.for_each(|(signals, lane)| signals.hear(lane, write, cycle));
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

/// The address and the value, if `answer` is to a `set`.
fn written(answer: &Event) -> Option<(u16, u32)> {
    let fields = answer.value(Scope::Payload).ok()??;
    let number = |name| fields.get(name)?.integer();
    (number("command")? == SET.into())
        .then_some((number("source")? as u16, number("value")? as u32))
}
