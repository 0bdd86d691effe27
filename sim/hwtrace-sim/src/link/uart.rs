//! An 8N1 receiver on `uart_tx`, stricter than a real one.

use anyhow::Result;
use verilator_sys::{Model, Pin};

use super::Peer;

const STOP_BIT: u64 = 9;

/// Decodes `uart_tx` at the nominal baud rate.
pub struct UartReceiver {
    pin: Pin,
    decoder: Decoder,
}

impl UartReceiver {
    /// Listens to `model`, whose `clk` runs at `clock_hz`.
    pub fn new(model: &Model, clock_hz: u64, baud: u64) -> Self {
        Self {
            pin: model.pin("uart_tx"),
            decoder: Decoder::new(clock_hz, baud),
        }
    }
}

impl Peer for UartReceiver {
    fn cycle(&mut self, _: &Model, bytes: &mut Vec<u8>) -> Result<()> {
        bytes.extend(self.decoder.sample(self.pin.is_high())?);
        Ok(())
    }

    /// A frame that the reset cuts short arrives as a wrong byte, as on a real line.
    fn reset_cycle(&mut self, _: &Model, bytes: &mut Vec<u8>) -> Result<()> {
        // The pin is a register, which holds anything at power-up until it sees the reset.
        if self.decoder.frame.is_some() {
            bytes.extend(self.decoder.sample(self.pin.is_high()).unwrap_or_default());
        }
        Ok(())
    }

    fn reset_cycles(&self) -> u64 {
        ((STOP_BIT + 1) * self.decoder.clock_hz).div_ceil(self.decoder.baud)
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
enum FramingError {
    #[error("uart_tx changed in the middle of bit {0} of a frame, counting the start bit as 0")]
    Unsteady(u64),
    #[error("a start bit on uart_tx was too short")]
    FalseStart,
    #[error("uart_tx was low in a stop bit")]
    NoStopBit,
}

/// Takes the line's level once a cycle. It requires the level to hold through the middle half of
/// each bit, which tolerates a rate that is off by about 2%.
struct Decoder {
    clock_hz: u64,
    baud: u64,
    frame: Option<Frame>,
}

#[derive(Default)]
struct Frame {
    /// Which bit is on the line; the start bit is 0.
    bit: u64,
    /// How far the middle of this cycle lies into the bit, which is `2 * clock_hz` long.
    phase: u64,
    /// The level first seen in the middle half of this bit.
    level: Option<bool>,
    byte: u8,
}

impl Decoder {
    fn new(clock_hz: u64, baud: u64) -> Self {
        assert!(clock_hz >= 2 * baud, "a bit must last two cycles or more");
        Self {
            clock_hz,
            baud,
            frame: None,
        }
    }

    /// After an error the frame goes on, so that one fault does not put the next frames out of step.
    fn sample(&mut self, high: bool) -> Result<Option<u8>, FramingError> {
        let frame = match &mut self.frame {
            None if high => return Ok(None),
            frame => frame.get_or_insert(Frame {
                phase: self.baud,
                ..Frame::default()
            }),
        };
        let (bit, middle) = (frame.bit, self.clock_hz / 2..self.clock_hz * 3 / 2);
        let steady = !middle.contains(&frame.phase) || *frame.level.get_or_insert(high) == high;

        let mut byte = None;
        frame.phase += 2 * self.baud;
        if frame.phase >= middle.end
            && let Some(level) = frame.level.take()
        {
            match (bit, level) {
                (0, false) => {}
                (0, true) => return self.abandon(FramingError::FalseStart),
                (STOP_BIT, false) => return self.abandon(FramingError::NoStopBit),
                (STOP_BIT, true) => byte = Some(frame.byte),
                _ => frame.byte |= u8::from(level) << (bit - 1),
            }
        }
        if frame.phase >= 2 * self.clock_hz {
            frame.phase -= 2 * self.clock_hz;
            frame.bit += 1;
        }
        if byte.is_some() {
            self.frame = None;
        }
        if steady {
            Ok(byte)
        } else {
            Err(FramingError::Unsteady(bit))
        }
    }

    fn abandon(&mut self, error: FramingError) -> Result<Option<u8>, FramingError> {
        self.frame = None;
        Err(error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The line, a level per cycle, as `bytes` go out back to back.
    fn line(bytes: &[u8], cycles_per_bit: f64) -> Vec<bool> {
        let frame =
            |byte: u8| (0..10).map(move |bit| (0x200 | u16::from(byte) << 1) >> bit & 1 == 1);
        let bits: Vec<bool> = [true]
            .into_iter()
            .chain(bytes.iter().copied().flat_map(frame))
            .chain([true])
            .collect();
        (0..)
            .map_while(|cycle| {
                bits.get((f64::from(cycle) / cycles_per_bit) as usize)
                    .copied()
            })
            .collect()
    }

    fn decode(line: &[bool], cycles_per_bit: f64) -> Result<Vec<u8>, FramingError> {
        let mut decoder = Decoder::new((cycles_per_bit * 1e6) as u64, 1_000_000);
        line.iter()
            .filter_map(|&high| decoder.sample(high).transpose())
            .collect()
    }

    #[test]
    fn every_byte_value_arrives_at_whole_and_fractional_divisors() {
        let bytes: Vec<u8> = (0..=255).collect();
        for (sent, expected) in [
            (2., 2.),
            (3., 3.),
            (4., 4.),
            (8.33, 8.33),
            (33., 33.33),
            (102., 100.),
            (98., 100.),
        ] {
            assert_eq!(
                decode(&line(&bytes, sent), expected).unwrap(),
                bytes,
                "{sent}"
            );
        }
    }

    #[test]
    fn a_rate_that_is_off_by_four_percent_is_refused() {
        for sent in [96., 104.] {
            assert!(matches!(
                decode(&line(&[0x55; 2], sent), 100.),
                Err(FramingError::Unsteady(_))
            ));
        }
    }

    #[test]
    fn a_glitch_a_false_start_and_a_missing_stop_bit_are_refused() {
        let damaged = |cycles: std::ops::Range<usize>| {
            let mut line = line(&[0xFF], 8.);
            line[cycles].iter_mut().for_each(|level| *level ^= true);
            decode(&line, 8.).unwrap_err()
        };
        assert_eq!(damaged(36..37), FramingError::Unsteady(3));
        assert_eq!(damaged(9..16), FramingError::FalseStart);
        assert_eq!(damaged(80..88), FramingError::NoStopBit);
    }
}
