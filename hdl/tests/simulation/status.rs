//! The host's commands, and what an emitter says of them and of its trigger, by the wire format.

use crate::bench::{Offer, Phase};
use crate::design::Design;

pub const ANNOUNCE: u8 = 0;
pub const ENABLE: u8 = 1;
pub const DISABLE: u8 = 2;
pub const PERIOD: u8 = 3;
pub const FLUSH: u8 = 4;
pub const ARM: u8 = 5;
pub const FIRE: u8 = 6;

/// A code, a source and a value.
pub type Command = (u8, u16, u32);

/// Sends commands to one design.
pub struct Host {
    pub key: u32,
}

impl Host {
    pub fn of(design: &Design) -> Self {
        let metadata = design
            .generate()
            .files
            .into_iter()
            .find(|f| f.name == "metadata");
        let metadata = metadata.unwrap().text;
        let digits = &metadata.split_once("uuid = \"").unwrap().1[..8];
        let key = u32::from_str_radix(digits, 16).unwrap().swap_bytes();
        Self { key }
    }

    pub fn frame(&self, (code, source, value): Command) -> Vec<u8> {
        let mut bytes = [&[code][..], &source.to_le_bytes(), &value.to_le_bytes()].concat();
        bytes.extend((crc32fast::hash(&bytes) ^ self.key).to_le_bytes());
        let escaped = bytes.into_iter().flat_map(|byte| match byte {
            0xC0 => vec![0xDB, 0xDC],
            0xDB => vec![0xDB, 0xDD],
            _ => vec![byte],
        });
        [0xC0].into_iter().chain(escaped).chain([0xC0]).collect()
    }

    pub fn send(&self, command: Command) -> Vec<Phase> {
        self.frame(command).into_iter().map(Phase::Send).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Armed,
    Fired,
    Draining,
}

/// The trigger's coming into a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub cycle: u64,
    pub state: State,
    pub cause: i128,
    pub count: i128,
}

pub struct Status {
    /// Each command that was obeyed, after the cycle from which it held.
    pub commands: Vec<(u64, Command)>,
    pub changes: Vec<Change>,
}

impl Status {
    pub fn of(events: &[Offer]) -> Self {
        let (mut commands, mut changes) = (Vec::new(), Vec::new());
        for event in events {
            match (event.name.as_str(), &event.values[..]) {
                ("hwtrace_control", &[code, source, value, _]) => {
                    commands.push((event.cycle, (code as u8, source as u16, value as u32)));
                }
                ("hwtrace_trigger", &[state, cause, count]) => changes.push(Change {
                    cycle: event.cycle,
                    state: [State::Armed, State::Fired, State::Draining][state as usize],
                    cause,
                    count,
                }),
                _ => {}
            }
        }
        changes.dedup_by_key(|change| (change.state, change.cause, change.count));
        Self { commands, changes }
    }

    pub fn obeyed(&self) -> Vec<Command> {
        self.commands.iter().map(|(_, command)| *command).collect()
    }

    pub fn is_on(&self, source: usize, cycle: u64) -> bool {
        let switches = |&&(from, (code, named, _)): &&(u64, Command)| {
            from <= cycle
                && [ENABLE, DISABLE].contains(&code)
                && [0, source].contains(&named.into())
        };
        let last = self.commands.iter().rfind(switches);
        last.is_none_or(|(_, (code, ..))| *code == ENABLE)
    }

    pub fn trigger_at(&self, cycle: u64) -> Change {
        let last = self.changes.iter().rfind(|change| change.cycle <= cycle);
        *last.unwrap_or_else(|| {
            panic!(
                "the trigger has no state in cycle {cycle}: {:?}",
                self.changes
            )
        })
    }

    pub fn firings(&self) -> Vec<Change> {
        let changes = self.changes.iter().copied();
        changes.filter(|c| c.state == State::Fired).collect()
    }

    /// The cycles in which a stream's states must say their values.
    pub fn restatements(&self, has_history: bool) -> impl Iterator<Item = u64> {
        let enables = self.commands.iter().filter(|(_, (c, ..))| *c == ENABLE);
        let changes = self.changes.iter().filter(move |_| has_history);
        let enables = enables.map(|(cycle, _)| *cycle);
        enables.chain(changes.map(|change| change.cycle))
    }
}
