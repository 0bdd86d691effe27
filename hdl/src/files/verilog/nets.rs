//! The nets of one kind of event.

use super::module::{Body, Instance, Slice};
use crate::description::{Event, identifier};

#[derive(Clone)]
pub struct Nets {
    pub fired: String,
    /// None without fields.
    pub payload: Option<Slice>,
}

impl Nets {
    pub fn declare(body: &mut Body, event: &Event) -> Self {
        let (name, bits) = (identifier(&event.name), event.payload_bits());
        Self {
            fired: body.wire(format!("{name}_fired"), 1),
            payload: (bits > 0).then(|| body.vector(format!("{name}_payload"), bits)),
        }
    }

    /// Adds the `instance` that drives them. The event has fields.
    pub fn drive(&self, body: &mut Body, instance: Instance) {
        let payload = self.payload.as_ref().expect("the event has fields");
        body.add(instance.port("fired", &self.fired).port("payload", payload));
    }
}
