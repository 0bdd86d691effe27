//! A length of time, as it was written.

const FEMTOSECONDS_PER_SECOND: u128 = 1_000_000_000_000_000;
const FEMTOSECONDS_PER_NANOSECOND: u128 = 1_000_000;

/// A length of time. Only a clock's frequency relates the two forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Time {
    /// At most 2^63 nanoseconds.
    Femtoseconds(u128),
    /// Of the clock that stamps the events.
    Cycles(u64),
}

impl Time {
    /// The whole cycles of a clock that fit into it, and whether they fill it exactly.
    pub fn cycles(self, frequency_hz: u64) -> (u64, bool) {
        match self {
            Self::Cycles(cycles) => (cycles, true),
            Self::Femtoseconds(length) => {
                let product = length.saturating_mul(frequency_hz.into());
                let cycles = u64::try_from(product / FEMTOSECONDS_PER_SECOND);
                let is_exact = product.is_multiple_of(FEMTOSECONDS_PER_SECOND);
                cycles.map_or((u64::MAX, false), |cycles| (cycles, is_exact))
            }
        }
    }

    /// Rounded down.
    pub fn nanoseconds(self, frequency_hz: u64) -> u64 {
        let nanoseconds = match self {
            Self::Femtoseconds(length) => length / FEMTOSECONDS_PER_NANOSECOND,
            Self::Cycles(cycles) => {
                u128::from(cycles) * 1_000_000_000 / u128::from(frequency_hz.max(1))
            }
        };
        nanoseconds.try_into().unwrap_or(u64::MAX)
    }
}
