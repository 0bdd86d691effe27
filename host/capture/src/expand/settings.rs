//! Puts conditions together from the answers to `set`. The host sends each one's text with it, so that
//! a raw recording tells as much as the capture.

use std::collections::BTreeMap;
use std::ffi::CStr;

use super::writer::Writer;
use crate::layout::SETTING_ID;
use crate::registers::{self, TEXT_BYTES, mode};

const UNKNOWN: &str = "(unknown)";

#[derive(Default)]
pub struct Settings {
    /// The parts of the text that is being loaded, by their position.
    text: BTreeMap<u8, [u8; TEXT_BYTES]>,
    last_write: Option<(u16, u32)>,
    after: u32,
    has_trigger: bool,
    has_filter: bool,
    pub new_filter: Option<String>,
}

impl Settings {
    pub fn hear(
        &mut self,
        (address, value): (u16, u32),
        was_filtered: bool,
        cycle: u64,
        out: &mut Writer,
    ) {
        let mut tell = |name, text: &str| out.texts((SETTING_ID, cycle), [name, text]);
        if self.last_write.replace((address, value)) == Some((address, value)) && value != 0 {
            return;
        }
        match address {
            registers::TEXT => {
                let [bytes @ .., position] = value.to_le_bytes();
                self.text.insert(position, bytes);
            }
            registers::AFTER => self.after = value,
            registers::FILTER_MODE if value != 0 => {
                self.has_filter = true;
                tell("only", self.new_filter.insert(self.text()));
            }
            registers::FILTER_MODE if was_filtered => {
                // Another capture has left it.
                if !std::mem::take(&mut self.has_filter) {
                    tell("only", UNKNOWN);
                }
                tell("only", "");
            }
            registers::TRIGGER_MODE if value & mode::RUNS != 0 => {
                self.has_trigger = true;
                tell("device-trigger", &self.text());
                if value & mode::IS_ENDLESS != 0 {
                    tell("device-after", "forever");
                } else if value & mode::HAS_AFTER != 0 {
                    let cycles = u64::from(self.after.wrapping_neg()) + 1;
                    tell("device-after", &format!("{cycles} cycles"));
                }
                if value & mode::ONCE != 0 {
                    tell("device-once", "true");
                }
            }
            registers::TRIGGER_MODE if std::mem::take(&mut self.has_trigger) => {
                tell("device-trigger", "")
            }
            _ => {}
        }
        if [registers::TRIGGER_MODE, registers::FILTER_MODE].contains(&address) {
            self.text.clear();
        }
    }

    fn text(&self) -> String {
        let parts = (0..=u8::MAX).map_while(|position| self.text.get(&position));
        let bytes = Vec::from_iter(parts.flatten().copied());
        let text = CStr::from_bytes_until_nul(&bytes);
        text.map_or(UNKNOWN.into(), |it| it.to_string_lossy().into_owned())
    }
}
