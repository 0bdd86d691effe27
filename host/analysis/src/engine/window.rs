//! A trace may have a trigger's window but not the report of its end: that was lost, or came before the
//! capture began. Only what the trigger says next shows this, so each feed has to look ahead.

use hwtrace_ctf::{Event, Scope};

use crate::catalog::TRIGGER_EVENT;

const ARMED: i128 = 0;
const FIRED: i128 = 1;

/// Whether a window may have ended in a gap of the trigger's stream. The first event after the gap that
/// gives an answer decides.
pub fn follows_window(event: &Event) -> Option<bool> {
    let fields = (event.class().name == TRIGGER_EVENT).then(|| event.value(Scope::Payload));
    let fields = fields?.ok()??;
    let number = |name| fields.get(name)?.integer();
    match number("state")? {
        ARMED => Some(number("count")? != 0),
        FIRED => Some(false),
        _ => None,
    }
}
