//! Builds packets by hand, with none of the code under test: its own TSDL, and the `crc` crate.

use crc::{CRC_32_ISO_HDLC, Crc, Table};

static CRC32: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&CRC_32_ISO_HDLC);

/// The magic number and the UUID, which begin each packet, are this long.
pub const IDENTITY_BYTES: usize = 20;

/// What protects a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integrity {
    /// A CRC-32 of all the packet, in its last four bytes.
    Trailer,
    /// A `checksum` member of the context, which covers the events.
    Field,
    /// Nothing.
    None,
}

/// A layout of packets. Widths are in bits, and whole bytes; a width of 0 leaves the field out.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Producer {
    /// Every byte of the UUID.
    pub uuid: u8,
    pub big_endian: bool,
    pub integrity: Integrity,
    pub instance_bits: u32,
    pub seq_bits: u32,
    pub discard_bits: u32,
    /// Of the packet's times. An event's has at most 32.
    pub time_bits: u32,
    /// Whether the metadata declares the clock, of 1 MHz.
    pub has_clock: bool,
}

/// The values in one packet, at full width.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Packet {
    /// From 0 to 2.
    pub stream: u64,
    pub instance: u64,
    pub seq: u64,
    pub discarded: u64,
    pub begin: u64,
    pub end: u64,
    /// Each `sample` event's time and value.
    pub samples: Vec<(u64, u32)>,
    /// The bytes of one `blob` event at the packet's end.
    pub blob: Option<Vec<u8>>,
}

impl Packet {
    /// Packet `seq` of a stream that sends one each 1000 cycles, with two samples that name it.
    pub fn nth(stream: u64, seq: u64) -> Self {
        Self::at(stream, seq, seq * 1000)
    }

    /// The same, beginning at any cycle.
    pub fn at(stream: u64, seq: u64, begin: u64) -> Self {
        let sample = |index: u64| {
            (
                begin + 100 * index + stream,
                (seq * 100 + stream * 10 + index) as u32,
            )
        };
        Self {
            stream,
            seq,
            begin,
            end: begin + 999,
            samples: vec![sample(1), sample(2)],
            ..Self::default()
        }
    }

    /// The same with a discard count.
    #[must_use]
    pub fn discarded(self, discarded: u64) -> Self {
        Self { discarded, ..self }
    }
}

impl Producer {
    /// The envelope of our own emitters.
    pub const STANDARD: Self = Self {
        uuid: 0xA5,
        big_endian: false,
        integrity: Integrity::Trailer,
        instance_bits: 0,
        seq_bits: 32,
        discard_bits: 64,
        time_bits: 64,
        has_clock: true,
    };

    /// Its CTF 1.8 metadata.
    pub fn metadata(&self) -> String {
        let map = if self.has_clock {
            "map = clock.clk.value;"
        } else {
            ""
        };
        let member = |bits: u32, name: &str| match bits {
            0 => String::new(),
            _ if name.starts_with("timestamp") => {
                format!("integer {{ size = {bits}; {map} }} {name};")
            }
            _ => format!("integer {{ size = {bits}; }} {name};"),
        };
        let only_if = |wanted, text| if wanted { text } else { "" };
        let uuid = [4, 2, 2, 2, 6]
            .map(|bytes| format!("{:02x}", self.uuid).repeat(bytes))
            .join("-");
        let mut text = format!(
            "/* CTF 1.8 */
typealias integer {{ size = 8; }} := u8;
typealias integer {{ size = 32; }} := u32;
trace {{ major = 1; minor = 8; byte_order = {}; uuid = \"{uuid}\";
    packet.header := struct {{ u32 magic; u8 uuid[16]; u32 stream_id; {} }}; }};
{}\n{}\n",
            if self.big_endian { "be" } else { "le" },
            member(self.instance_bits, "stream_instance_id"),
            only_if(
                self.integrity == Integrity::Trailer,
                "env { hwtrace_packet_trailer = \"crc32\"; };"
            ),
            only_if(self.has_clock, "clock { name = clk; freq = 1000000; };"),
        );
        let context = self
            .context(&Packet::default(), 0)
            .map(|(name, bits, _)| member(bits, name))
            .concat();
        let time = member(self.time_bits.min(32), "timestamp");
        for id in 0..3 {
            text += &format!(
                "stream {{ id = {id}; packet.context := struct {{ {context} }};
    event.header := struct {{ u8 id; {time} }}; }};
event {{ name = sample; id = 0; stream_id = {id}; fields := struct {{ u32 value; }}; }};
event {{ name = blob; id = 1; stream_id = {id}; fields := struct {{ u32 size; u8 data[size]; }}; }};\n"
            );
        }
        text
    }

    /// The bytes of these packets, one after another.
    pub fn send<'a>(&self, packets: impl IntoIterator<Item = &'a Packet>) -> Vec<u8> {
        packets
            .into_iter()
            .flat_map(|packet| self.encode(packet))
            .collect()
    }

    /// The bytes of one packet.
    pub fn encode(&self, packet: &Packet) -> Vec<u8> {
        self.wrap(packet, self.events(packet))
    }

    /// The same with the bytes of other `events`.
    pub fn wrap(&self, packet: &Packet, events: Vec<u8>) -> Vec<u8> {
        let mut bytes = self.number(0xC1FC_1FC1, 32);
        bytes.extend([self.uuid; 16]);
        bytes.extend(self.number(packet.stream, 32));
        bytes.extend(self.number(packet.instance, self.instance_bits));
        let context_bits: u32 = self
            .context(packet, 0)
            .iter()
            .map(|(_, bits, _)| bits)
            .sum();
        let content_bits = 8 * (bytes.len() + events.len()) as u64 + u64::from(context_bits);
        for (name, bits, value) in self.context(packet, content_bits) {
            let value = if name == "checksum" {
                CRC32.checksum(&events).into()
            } else {
                value
            };
            bytes.extend(self.number(value, bits));
        }
        bytes.extend(events);
        if self.integrity == Integrity::Trailer {
            bytes.extend(self.number(CRC32.checksum(&bytes).into(), 32));
        }
        bytes
    }

    /// Its metadata, in one packet for the link.
    pub fn announcement(&self) -> Vec<u8> {
        self.metadata_packet(self.metadata().as_bytes(), 0)
    }

    /// A metadata packet with a CRC and three bytes of padding.
    pub fn metadata_packet(&self, payload: &[u8], compression_scheme: u8) -> Vec<u8> {
        let content_bits = 8 * (37 + payload.len() as u64);
        let mut bytes = self.number(0x75D1_1D57, 32);
        bytes.extend([self.uuid; 16]);
        for value in [
            CRC32.checksum(payload).into(),
            content_bits,
            content_bits + 24,
        ] {
            bytes.extend(self.number(value, 32));
        }
        [
            &bytes[..],
            &[compression_scheme, 0, 3, 1, 8],
            payload,
            &[0; 3],
        ]
        .concat()
    }

    fn context(&self, packet: &Packet, content_bits: u64) -> [(&'static str, u32, u64); 7] {
        let bits_of = |integrity| if self.integrity == integrity { 32 } else { 0 };
        [
            ("content_size", 32, content_bits),
            (
                "packet_size",
                32,
                content_bits + u64::from(bits_of(Integrity::Trailer)),
            ),
            ("timestamp_begin", self.time_bits, packet.begin),
            ("timestamp_end", self.time_bits, packet.end),
            ("packet_seq_num", self.seq_bits, packet.seq),
            ("events_discarded", self.discard_bits, packet.discarded),
            ("checksum", bits_of(Integrity::Field), 0),
        ]
    }

    fn events(&self, packet: &Packet) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut event = |id, time, word| {
            bytes.push(id);
            self.put(&mut bytes, time, self.time_bits.min(32));
            self.put(&mut bytes, word, 32);
        };
        for &(time, value) in &packet.samples {
            event(0, time, value.into());
        }
        if let Some(data) = &packet.blob {
            event(1, packet.end, data.len() as u64);
            bytes.extend(data);
        }
        bytes
    }

    fn put(&self, bytes: &mut Vec<u8>, value: u64, bits: u32) {
        let length = bits as usize / 8;
        match self.big_endian {
            true => bytes.extend(&value.to_be_bytes()[8 - length..]),
            false => bytes.extend(&value.to_le_bytes()[..length]),
        }
    }

    fn number(&self, value: u64, bits: u32) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.put(&mut bytes, value, bits);
        bytes
    }
}
