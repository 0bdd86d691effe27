//! The triggers and the stops, which see all devices on one timeline.
//!
//! A `tripwire` shows the packets to one condition, and `alarms` gathers what they all find.

mod alarms;
mod tripwire;

pub(crate) use self::alarms::{Alarm, Conditions};
