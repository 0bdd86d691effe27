//! A stream's own `clock`, and what crossing from it costs.

use super::error::Fault;
use super::toml_value::Value;
use crate::units;

/// Each one widens the stream's buffer.
const MAX_LANES: u64 = 8;
/// The cycles of `clk` that `hwtrace_row_crossing` takes, at the least and at the most.
const CROSSING_CYCLES: [u64; 2] = [2, 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OwnClock {
    pub hz: u64,
    /// How many of its cycles cross together: the fewest that outlast a cycle of `clk`, even if the
    /// two clocks are 1% off.
    pub lanes: u32,
}

impl OwnClock {
    pub(super) fn read(value: Value, top_hz: u64) -> Result<Self, Fault> {
        let hz = value.quantity(units::hertz)?;
        match hz * 101 / (top_hz * 100) + 1 {
            lanes @ ..=MAX_LANES => Ok(Self {
                hz,
                lanes: lanes as u32,
            }),
            _ => Err(value.fault(
                format!("a stream's clock must be under {MAX_LANES} times the emitter's"),
                "make this the `clock` at the top, and give the slower streams their own",
            )),
        }
    }

    /// The least and the most by which a stamp is later than its event.
    pub fn late_ns(self, top_hz: u64) -> [u64; 2] {
        let (own_hz, top_hz) = (u128::from(self.hz), u128::from(top_hz));
        let scaled = |own: u32, top: u64| {
            1_000_000_000 * (u128::from(own) * top_hz + u128::from(top) * own_hz)
        };
        let least = scaled(1, CROSSING_CYCLES[0]) / (own_hz * top_hz);
        let most = scaled(self.lanes, CROSSING_CYCLES[1]).div_ceil(own_hz * top_hz);
        [least as u64, most as u64]
    }
}
