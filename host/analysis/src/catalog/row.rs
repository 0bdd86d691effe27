//! One class's fields, and the role that they give it.

use hwtrace_ctf::EventClass;
use hwtrace_query::{Field, Kind, Type};

use super::class::{Role, Switch};

/// The event in which our emitter's trigger tells its state.
pub const TRIGGER_EVENT: &str = "hwtrace_trigger";

/// One class's fields, each with its position among its subject's.
#[derive(Default)]
pub struct Row(pub Vec<(usize, Field)>);

impl Row {
    fn get(&self, name: &str, is_context: bool) -> Option<&(usize, Field)> {
        let mut fields = self.0.iter();
        fields.find(|(_, field)| field.name == name && field.is_context == is_context)
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        Some(self.get(name, false)?.0)
    }

    pub fn context(&self, name: &str) -> Option<usize> {
        Some(self.get(name, true)?.0)
    }

    /// With its width.
    pub fn integer(&self, name: &str) -> Option<(usize, u32)> {
        match self.get(name, false)? {
            (
                position,
                Field {
                    ty: Type::Integer { bits, .. },
                    ..
                },
            ) => Some((*position, *bits)),
            _ => None,
        }
    }

    pub fn role(&self, class: &EventClass, kind: Kind, is_hardware: bool) -> Option<Role> {
        let thread = |id, name| Some((self.integer(id)?.0, self.find(name)));
        Some(match (kind, class.name.as_str()) {
            (Kind::Counter, _) => Role::Counter {
                total: self.find("total")?,
                bits: self.integer("total").map_or(64, |(_, bits)| bits),
            },
            (Kind::State, _) => Role::State {
                value: self.find("value")?,
            },
            (Kind::Handshake, _) => Role::Handshake {
                beats: self.find("beats")?,
                stalls: self.find("stalls")?,
                longest: self.find("longest_stall")?,
            },
            (_, "hwtrace_control") if is_hardware => Role::Control {
                command: self.find("command")?,
                source: self.find("source")?,
            },
            (_, TRIGGER_EVENT) if is_hardware => Role::Trigger {
                state: self.find("state")?,
                cause: self.find("cause")?,
                count: self.find("count")?,
            },
            (_, "hwtrace_watch") if is_hardware => Role::Watch {
                lane: self.find("lane")?,
            },
            (_, "hwtrace_setting") if is_hardware => Role::Setting {
                name: self.find("name")?,
                text: self.find("text")?,
            },
            (_, "thread_switched_in") => Role::Switch(Switch {
                from: None,
                to: Some(thread("thread_id", "name")?),
            }),
            (_, "thread_switched_out") => Role::Switch(Switch {
                from: Some(thread("thread_id", "name")?),
                to: None,
            }),
            (_, "sched_switch") => Role::Switch(Switch {
                from: Some(thread("prev_tid", "prev_comm")?),
                to: Some(thread("next_tid", "next_comm")?),
            }),
            _ => return None,
        })
    }
}
