//! A vendor and product id.

use std::fmt::{self, Display};
use std::str::FromStr;

/// A vendor and product id, written as `lsusb` does: `0403:6014`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct UsbId {
    pub vendor: u16,
    pub product: u16,
}

impl FromStr for UsbId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_lowercase();
        let number =
            |part: &str| u16::from_str_radix(part.trim().trim_start_matches("0x"), 16).ok();
        text.split_once(':')
            .and_then(|(vendor, product)| number(vendor).zip(number(product)))
            .map(|(vendor, product)| Self { vendor, product })
            .ok_or("write VID:PID in hexadecimal, such as 0403:6014")
    }
}

impl Display for UsbId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:04x}:{:04x}", self.vendor, self.product)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_read_as_people_type_them() {
        for text in ["04b4:00f1", "4B4:F1", "0x04b4:0X00F1", " 04b4 : 00f1 "] {
            assert_eq!(text.parse::<UsbId>().unwrap().to_string(), "04b4:00f1");
        }
        for text in [
            "",
            "0403",
            "0403:",
            "10403:6014",
            "0403:6014:1",
            "/dev/ttyUSB0",
        ] {
            assert!(text.parse::<UsbId>().is_err(), "{text}");
        }
    }
}
