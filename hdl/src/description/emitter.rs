//! One emitter.

use super::event::Event;
use super::link::{Link, PacketSize};
use super::program::Program;
use super::source::Source;
use super::stream::Stream;
use super::trigger::Trigger;
use crate::design::Copy;

/// A checked description of one emitter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    pub(crate) name: String,
    pub(crate) clock_hz: u64,
    pub(crate) flush_cycles: u64,
    pub(crate) announce_cycles: Option<u64>,
    pub(crate) link: Link,
    /// The link whose ports the top module has. It rests if `link` is a file.
    pub(crate) ported_link: Link,
    pub(crate) packet: PacketSize,
    /// Whether it takes the host's commands.
    pub(crate) control: bool,
    pub(crate) trigger: Option<Trigger>,
    /// With a trigger or control, the last is the emitter's own.
    pub(crate) streams: Vec<Stream>,
    /// The design that it is put into, and how.
    pub(crate) copy: Option<Copy>,
}

impl Description {
    /// The trigger's and the filter's lie below this, and an address has 12 bits.
    pub(crate) const FIRST_SOURCE_REGISTER: u32 = 0x300;
    pub(crate) const MAX_REGISTERS: u32 = 0x1000;

    /// The same emitter with the same ports, but its packets go to a file and its link rests.
    #[must_use]
    pub fn for_simulation(mut self) -> Self {
        // No host can fire it there.
        if self.copy.is_some() && self.trigger.as_ref().is_some_and(|it| !it.has_cause) {
            self.streams.iter_mut().for_each(|it| it.history = false);
        }
        Self {
            link: Link::File,
            packet: PacketSize::Any,
            ..self
        }
    }

    /// The name of the top module.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How the packets leave.
    pub fn link(&self) -> Link {
        self.link
    }

    /// Whether the emitter sends its own metadata.
    pub fn announces(&self) -> bool {
        self.announce_cycles.is_some()
    }

    /// The streams that the text declares.
    pub(crate) fn declared_streams(&self) -> impl Iterator<Item = &Stream> {
        self.streams.iter().filter(|stream| !stream.is_status)
    }

    /// The emitter's own events: that of the control channel, and then that of the trigger.
    pub(crate) fn status_events(&self) -> Vec<&Event> {
        let status = self.streams.iter().filter(|stream| stream.is_status);
        status.flat_map(Stream::events).collect()
    }

    /// The sources that the text declares. Commands number them in this order, from 1.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        self.declared_streams().flat_map(Stream::declared_sources)
    }

    pub(crate) fn program(&self) -> Option<&Program> {
        self.trigger.as_ref()?.program.as_ref()
    }

    /// The address after the last register that the host can set, or 0 if there is none.
    pub(crate) fn registers_end(&self) -> u32 {
        match (self.sources().map(|it| it.registers).sum(), self.program()) {
            (0, None) => 0,
            (0, Some(Program { filter: None, .. })) => 0x200,
            (own, _) => Self::FIRST_SOURCE_REGISTER + own,
        }
    }

    /// By how many cycles all of the emitter runs behind its ports, reset and time included. That
    /// gives a filter time to decide, and a wave's lanes time to choose.
    pub(crate) fn lag_cycles(&self) -> u32 {
        match self.link {
            Link::File => 0,
            _ if self.program().is_some_and(|it| it.filter.is_some()) => 2,
            _ => self.sources().any(|it| it.registers > 0).into(),
        }
    }

    /// The frequency of the clock that the stream's sources are on.
    pub(crate) fn hz_of(&self, stream: &Stream) -> u64 {
        stream.clock.map_or(self.clock_hz, |clock| clock.hz)
    }
}
