//! A stream's own `clock`.

use super::error::Fault;
use super::toml_value::Value;
use crate::description::OwnClock;
use crate::units;

/// Each one widens the stream's buffer.
const MAX_LANES: u64 = 8;

pub(super) fn read(value: Value, top_hz: u64) -> Result<OwnClock, Fault> {
    let hz = value.quantity(units::hertz)?;
    match hz * 101 / (top_hz * 100) + 1 {
        lanes @ ..=MAX_LANES => Ok(OwnClock {
            hz,
            lanes: lanes as u32,
        }),
        _ => Err(value.fault(
            format!("a stream's clock must be under {MAX_LANES} times the emitter's"),
            "make this the `clock` at the top, and give the slower streams their own",
        )),
    }
}
