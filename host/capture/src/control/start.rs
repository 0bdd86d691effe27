//! Where the trace of a capture begins that loads a question into its device.
//!
//! Until the question is loaded, the device sends what an earlier one asked for, or its first banks. None of
//! that is stored. The host has the old history sent, and then marks the cycle with a flush.

use super::command::{Code, Command};
use crate::amount::{MILLISECOND, Moment};
use crate::registers::{TRIGGER_MODE, mode};

/// A device that does not answer for this long, by its clock and by the host's, does not hear, and is stored as it
/// is. Its own alone would not do, since a link that was stalled begins with packets from long ago.
const DEAF_AFTER_SECONDS: u64 = 3;
/// A flush ends each stream's packet within so many cycles.
const FLUSH_CYCLES: u64 = 48;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Start {
    /// With the first packet.
    #[default]
    AtOnce,
    /// It lies ahead. This is the first cycle that the emitter's own stream has shown since its last answer, and when that came.
    Ahead(Option<(u64, Moment)>),
    /// In this cycle.
    At(u64),
}

impl Start {
    /// Its value tells its answer from that to any other flush.
    pub const MARK: Command = Command::to_all(Code::Flush, 2);

    pub fn is_ahead(self) -> bool {
        matches!(self, Self::Ahead(_))
    }

    pub fn cycle(self) -> u64 {
        match self {
            Self::AtOnce => 0,
            Self::Ahead(_) => u64::MAX,
            Self::At(cycle) => cycle,
        }
    }

    /// Whether a packet of a declared stream that ends in this cycle belongs to the trace.
    pub fn admits(self, end: u64) -> bool {
        self == Self::AtOnce || end > self.cycle().saturating_add(FLUSH_CYCLES)
    }

    /// The emitter's own stream has reached `cycle`, in a packet with this `arrival`.
    pub fn pass(&mut self, cycle: u64, arrival: Moment, hz: u64) {
        if let Self::Ahead(since) = self
            && let (first, came) = *since.get_or_insert((cycle, arrival))
            && cycle.saturating_sub(first) / DEAF_AFTER_SECONDS > hz
            && arrival.saturating_sub(came) / DEAF_AFTER_SECONDS as i64 > 1000 * MILLISECOND
        {
            *self = Self::AtOnce;
        }
    }

    /// The device has answered a command.
    pub fn hear(&mut self) {
        if let Self::Ahead(since) = self {
            *since = None;
        }
    }

    /// Puts the mark among `commands`: just before the trigger runs, or else after the last setting. After it,
    /// enabling a source that `is_on` has every state said again.
    pub fn mark(commands: &mut Vec<Command>, is_on: Option<u16>) {
        let Some(last) = commands.iter().rposition(|it| it.code == Code::Set) else {
            return;
        };
        let runs = commands[last].source == TRIGGER_MODE && commands[last].value & mode::RUNS != 0;
        let [fire, arm] =
            [Code::Fire, Code::Arm].map(|code| [Command::PROBE, Command::to_all(code, 0)]);
        let emptying = [fire, arm].concat().into_iter().filter(|_| runs);
        let restating = is_on.map(|source| Command {
            source,
            ..Command::to_all(Code::Enable, 0)
        });
        let place = last + usize::from(!runs);
        commands.splice(place..place, emptying.chain([Self::MARK]).chain(restating));
    }
}
