//! What a description says of a span that the chip measures, and the widths that follow from that.

use super::kind::Place;
use crate::description::{Cell, Clocking, Net, Source};
use crate::read::error::Fault;
use crate::read::toml_value::Table;
use crate::units::grouped;

pub(super) const KEYS: [&str; 4] = ["period", "slower_than", "in_flight", "timeout"];

const MAX_TIMEOUT_CYCLES: u64 = 1 << 30;
const DEFAULT_IN_FLIGHT: u32 = 16;
/// The width of the count of a bus's open transactions, as in `hwtrace_axi_data`.
const OPEN_BUS_BITS: u32 = 11;

/// How an end finds its begin.
#[derive(Clone, Copy, Default)]
pub(super) struct Pairing {
    pub tag_bits: u32,
    pub is_nested: bool,
    pub cancels: bool,
    /// Whether a span can end in the cycle of its begin.
    pub is_instant: bool,
    /// Whether it ends with the last of several beats.
    pub has_bursts: bool,
}

impl Pairing {
    /// Whether a queue will do, in place of a table.
    pub fn is_in_order(&self) -> bool {
        self.tag_bits == 0 && !self.is_nested && !self.cancels && !self.has_bursts
    }
}

/// What a table says of measuring. Times are in cycles of its stream's clock.
pub(super) struct Timing {
    pub period: u64,
    /// A span is sent in full from this duration on.
    pub slow: u64,
    pub timeout: u64,
    pub in_flight: u32,
    /// The width of a duration.
    pub bits: u32,
    /// Where the stopwatch's inputs come from, if that is a bus.
    pub monitor: Option<Monitor>,
}

/// What a bus's monitor adds to that.
#[derive(Clone, Copy)]
pub(super) struct Monitor {
    pub delay_cycles: u32,
    /// How many transactions its protocol lets be open, if it has a limit.
    pub most_open: Option<u32>,
}

impl Timing {
    pub fn read(
        table: &Table,
        place: &Place,
        pairing: &Pairing,
        monitor: Option<Monitor>,
    ) -> Result<Self, Fault> {
        let time = |key, most: u64| {
            let Some(value) = table.get(key) else {
                return Ok(None);
            };
            match value.cycles(place.clock_hz)? {
                cycles if cycles <= most => Ok(Some(cycles)),
                _ => {
                    let cause = format!("`{key}` has at most {} cycles", grouped(most));
                    Err(value.fault(cause, "choose a shorter time"))
                }
            }
        };
        let period = time("period", u64::MAX)?.unwrap_or(place.clock_hz.div_ceil(100));
        let slow = time("slower_than", MAX_TIMEOUT_CYCLES - 1)?.map_or(0, |cycles| cycles + 1);
        let timeout = time("timeout", MAX_TIMEOUT_CYCLES)?;
        let timeout = timeout
            .unwrap_or(period.max(slow))
            .clamp(2, MAX_TIMEOUT_CYCLES);

        // A table's logic grows with the square of its size.
        let most = if pairing.is_in_order() { 256 } else { 64 };
        let in_flight = table
            .get("in_flight")
            .map(|it| it.number(1..=most, "open spans"));
        let in_flight = in_flight.transpose()?.unwrap_or(DEFAULT_IN_FLIGHT);
        Ok(Self {
            period,
            // The reader learns from its end that a stuck span is over.
            slow: if place.every_span {
                0
            } else {
                slow.min(timeout)
            },
            timeout,
            in_flight: in_flight.min(monitor.and_then(|it| it.most_open).unwrap_or(most)),
            bits: monitor.map_or(32, |_| (timeout.ilog2() + 8).clamp(24, 32)),
            monitor,
        })
    }

    /// The width of a count of cycles or of spans, with the bit that shows its overflow.
    pub fn count_bits(&self) -> u32 {
        (self.period.ilog2() + 4).clamp(32, 48)
    }

    pub fn open_bits(&self) -> u32 {
        let least = match self.monitor {
            None => 16,
            Some(Monitor {
                most_open: None, ..
            }) => OPEN_BUS_BITS,
            Some(_) => 6,
        };
        least.max(self.in_flight.ilog2() + 3)
    }

    /// Adds the count of cycles that the source's stopwatches share.
    pub fn add_clock(&self, source: &mut Source) -> Net {
        let now = source.wire(format!("{}_now", source.name), self.bits);
        let cell = Cell::new("cycles", format!("{}_cycles", source.name), 2 * self.bits);
        let cell = cell.clocking(Clocking::Clock).parameter("BITS", self.bits);
        source.cells.push(cell.pin("now", now.clone()));
        source.note = Some(format!(
            "`{}` measures up to {} at a time, of up to {} cycles.",
            source.name,
            self.in_flight,
            grouped(1 << (self.bits - 1)),
        ));
        now
    }
}
