//! A trace may have a trigger's window but not the report of its end: that was lost, or came before the
//! capture began. Only what the trigger says next shows this, so each feed has to look ahead.

use hwtrace_ctf::{Event, Scope};

use crate::catalog::TRIGGER_EVENT;

const ARMED: i128 = 0;
const FIRED: i128 = 1;

/// What the trigger says as it is armed or fired. While it drains, it tells nothing of a gap.
#[derive(Clone, Copy)]
pub struct Turn {
    pub is_armed: bool,
    /// How many of its windows are over.
    pub ended: i128,
}

impl Turn {
    pub fn of(event: &Event) -> Option<Self> {
        let fields = (event.class().name == TRIGGER_EVENT).then(|| event.value(Scope::Payload));
        let fields = fields?.ok()??;
        let number = |name| fields.get(name)?.integer();
        let (is_armed, ended) = match number("state")? {
            ARMED => (true, number("count")?),
            FIRED => (false, number("count")? - 1),
            _ => return None,
        };
        Some(Self { is_armed, ended })
    }

    /// Whether the last that the histories have sent is the end of a window.
    pub fn follows_window(self) -> bool {
        self.is_armed && self.ended != 0
    }
}
