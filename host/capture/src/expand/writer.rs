//! The bits of a packet that is being expanded.

use hwtrace_ctf::{ByteOrder::Little, bits};

/// Some bits of a packet from the link, which are known to lie within it.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    pub packet: &'a [u8],
    pub offset: u64,
    pub length: u64,
}

impl Bits<'_> {
    pub fn part(self, offset: u32, length: u32) -> Self {
        Self {
            offset: self.offset + u64::from(offset),
            length: length.into(),
            ..self
        }
    }

    /// Each 64 of them, the lowest first.
    pub fn words(self) -> impl Iterator<Item = u64> {
        (0..self.length).step_by(64).map(move |done| {
            let width = (self.length - done).min(64) as u32;
            bits::read(self.packet, self.offset + done, width, Little)
                .expect("the event was decoded")
        })
    }
}

pub struct Writer {
    pub bytes: Vec<u8>,
    /// Where the last field ends.
    pub content_bits: u64,
}

impl Writer {
    /// Goes on from the envelope of `packet`, which has so many bits.
    pub fn after(packet: &[u8], content_bits: u64) -> Self {
        Self {
            bytes: packet[..content_bits.div_ceil(8) as usize].to_vec(),
            content_bits,
        }
    }

    /// Adds an event whose payload is `value`, with zeros up to so many bits.
    pub fn event(&mut self, (id, cycle): (u64, u64), value: Bits, bits: u64) {
        self.header(id, cycle);
        let start = self.bytes.len();
        self.bytes.extend(value.words().flat_map(u64::to_le_bytes));
        self.bytes.resize(start + bits.div_ceil(8) as usize, 0);
        self.content_bits = 8 * start as u64 + bits;
    }

    pub fn texts(&mut self, (id, cycle): (u64, u64), texts: [&str; 2]) {
        self.header(id, cycle);
        for text in texts {
            self.bytes
                .extend(text.bytes().filter(|&it| it != 0).chain([0]));
        }
        self.content_bits = 8 * self.bytes.len() as u64;
    }

    fn header(&mut self, id: u64, cycle: u64) {
        self.bytes.extend((id as u16).to_le_bytes());
        self.bytes.extend((cycle as u32).to_le_bytes());
    }
}
