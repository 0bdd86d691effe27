//! What a device is, and the descriptors that say so.

use super::Wiring;

/// A device to plug in. Start from a constructor, and change what the test is about.
#[derive(Clone, Debug)]
pub struct Model {
    /// `idVendor`.
    pub vendor_id: u16,
    /// `idProduct`.
    pub product_id: u16,
    /// `bcdDevice`, by which drivers tell FTDI's chips apart.
    pub release: u16,
    /// The product string.
    pub product: &'static str,
    /// The serial number, if it has one.
    pub serial: Option<&'static str>,
    /// High speed, with packets of 512 bytes, rather than full speed and 64.
    pub high_speed: bool,
    /// The addresses of each interface's bulk IN and OUT endpoints.
    pub interfaces: Vec<[u8; 2]>,
    /// The interface on which the emitter's bytes arrive. The others are silent.
    pub wired_interface: usize,
    /// How the emitter is wired to an FTDI chip; `None` for any other device.
    pub ftdi: Option<Wiring>,
}

impl Model {
    /// An FT232H: one channel, at high speed.
    pub fn ft232h(wiring: Wiring) -> Self {
        Self::ftdi(0x6014, 0x0900, "Single RS232-HS", 1, wiring)
    }

    /// An FT2232H: two channels, at high speed.
    pub fn ft2232h(wiring: Wiring) -> Self {
        Self::ftdi(0x6010, 0x0700, "Dual RS232-HS", 2, wiring)
    }

    /// An FT4232H: four UARTs, at high speed.
    pub fn ft4232h(baud: u32) -> Self {
        Self::ftdi(0x6011, 0x0800, "Quad RS232-HS", 4, Wiring::Uart { baud })
    }

    /// An FT232R: one UART, at full speed.
    pub fn ft232r(baud: u32) -> Self {
        Self {
            high_speed: false,
            ..Self::ftdi(0x6001, 0x0600, "FT232R USB UART", 1, Wiring::Uart { baud })
        }
    }

    /// One of the FT-X family: one UART, at full speed.
    pub fn ftx(baud: u32) -> Self {
        Self {
            high_speed: false,
            ..Self::ftdi(0x6015, 0x1000, "FT231X USB UART", 1, Wiring::Uart { baud })
        }
    }

    /// Plain bulk endpoints where an FX2 usually has them, as 1209:0001, an id kept for testing.
    pub fn vendor_bulk() -> Self {
        Self {
            vendor_id: 0x1209,
            product_id: 0x0001,
            release: 0x0100,
            product: "Trace port",
            serial: Some("BULK0001"),
            high_speed: true,
            interfaces: vec![[0x86, 0x02]],
            wired_interface: 0,
            ftdi: None,
        }
    }

    fn ftdi(id: u16, release: u16, product: &'static str, channels: u8, wiring: Wiring) -> Self {
        Self {
            vendor_id: 0x0403,
            product_id: id,
            release,
            product,
            serial: Some("FT000001"),
            high_speed: true,
            interfaces: (0..channels).map(|n| [0x81 + 2 * n, 2 + 2 * n]).collect(),
            wired_interface: 0,
            ftdi: Some(wiring),
        }
    }

    pub(super) fn packet_bytes(&self) -> u16 {
        if self.high_speed { 512 } else { 64 }
    }

    /// The answer to GET_DESCRIPTOR, as chapter 9 of the USB 2.0 specification lays it out.
    pub(super) fn descriptor(&self, value: u16) -> Option<Vec<u8>> {
        let string = |text: &str| {
            let units = text.encode_utf16().flat_map(u16::to_le_bytes);
            descriptor(3, &units.collect::<Vec<_>>())
        };
        match value.to_be_bytes() {
            [1, 0] => Some(self.device_descriptor()),
            [2, 0] => Some(self.configuration_descriptor()),
            [3, 0] => Some(descriptor(3, &[0x09, 0x04])),
            [3, 1] => Some(string(self.ftdi.map_or("Example", |_| "FTDI"))),
            [3, 2] => Some(string(self.product)),
            [3, 3] => self.serial.map(string),
            _ => None,
        }
    }

    /// Vendor, product and release, as both the device descriptor and usbredir have them.
    pub(super) fn ids(&self) -> Vec<u8> {
        let ids = [self.vendor_id, self.product_id, self.release];
        ids.map(u16::to_le_bytes).concat()
    }

    fn device_descriptor(&self) -> Vec<u8> {
        let usb_2_without_class = [0x00, 0x02, 0, 0, 0, 64];
        let strings = [1, 2, self.serial.map_or(0, |_| 3)];
        let fields = [&usb_2_without_class[..], &self.ids(), &strings, &[1]];
        descriptor(1, &fields.concat())
    }

    fn configuration_descriptor(&self) -> Vec<u8> {
        let [size_low, size_high] = self.packet_bytes().to_le_bytes();
        let mut interfaces = Vec::new();
        for (number, endpoints) in (0..).zip(&self.interfaces) {
            interfaces.extend(descriptor(4, &[number, 0, 2, 0xFF, 0xFF, 0xFF, 2]));
            for &address in endpoints {
                interfaces.extend(descriptor(5, &[address, 2, size_low, size_high, 0]));
            }
        }
        let (total, count) = (9 + interfaces.len() as u8, self.interfaces.len() as u8);
        [
            descriptor(2, &[total, 0, count, 1, 0, 0x80, 45]),
            interfaces,
        ]
        .concat()
    }
}

fn descriptor(kind: u8, fields: &[u8]) -> Vec<u8> {
    [&[2 + fields.len() as u8, kind], fields].concat()
}
