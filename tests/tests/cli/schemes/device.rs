//! A device whose packets are packed by `pack.py`: by gzip, bzip2, xz, hashlib and cryptography.

use std::fs;
use std::process::Command;

pub const KEY_128: &str = "000102030405060708090a0b0c0d0e0f";
pub const KEY_256: &str = "f0e1d2c3b4a5968778695a4b3c2d1e0f00112233445566778899aabbccddeeff";

/// The numbers of the compression, the encryption and the checksum.
pub type Schemes = [u8; 3];

/// Every mixture, with the plain one first.
pub fn mixtures() -> impl Iterator<Item = Schemes> {
    (0..32).map(|n| [n % 4, n / 16, n / 4 % 4])
}

#[derive(Clone, Copy)]
pub struct Device {
    pub key: &'static str,
    /// Whether `checksum` is an array of 20 bytes, rather than an integer of 32 bits.
    pub has_array: bool,
}

pub const DEVICE: Device = Device {
    key: KEY_128,
    has_array: false,
};

impl Device {
    /// Its context ends off the alignment of its events.
    pub fn metadata(&self) -> String {
        let checksum = ["u32 checksum", "u8 checksum[20]"][usize::from(self.has_array)];
        format!(
            "/* CTF 1.8 */
typealias integer {{ size = 8; }} := u8;
typealias integer {{ size = 32; }} := u32;
trace {{ major = 1; minor = 8; byte_order = le; packet.header := struct {{ u32 magic; }}; }};
stream {{ packet.context := struct {{ u32 content_size, packet_size, packet_seq_num; {checksum};
    u8 compression_scheme, encryption_scheme, checksum_scheme; }}; }};
event {{ name = sample; fields := struct {{ integer {{ size = 12; align = 32; }} value; }}; }};\n"
        )
    }

    /// Packet `seq`, with events of the values `3 * seq` and the next two.
    pub fn packet(&self, seq: u32, schemes: Schemes) -> Vec<u8> {
        let words = (3 * seq..3 * seq + 3).flat_map(u32::to_le_bytes);
        let events: Vec<u8> = [0].into_iter().chain(words.take(10)).collect();
        self.packet_of(seq, schemes, &events)
    }

    /// A packet of this `plain` content, whose last four bits are padding.
    pub fn packet_of(&self, seq: u32, schemes: Schemes, plain: &[u8]) -> Vec<u8> {
        let (mut checksum, content) = self.pack(schemes, plain);
        if !self.has_array {
            checksum.truncate(4);
            checksum.reverse();
        }
        let bits = 8 * (19 + checksum.len() + content.len()) as u32;
        let content_bits = bits - if schemes[..2] == [0, 0] { 4 } else { 0 };
        let words = [0xC1FC_1FC1, content_bits, bits + 16, seq].map(u32::to_le_bytes);
        [words.as_flattened(), &checksum, &schemes, &content, &[0; 2]].concat()
    }

    /// Its metadata in packets, one for each of these `schemes`.
    pub fn announcement(&self, schemes: &[Schemes]) -> Vec<u8> {
        let text = self.metadata();
        let pieces = text.as_bytes().chunks(text.len().div_ceil(schemes.len()));
        let packet = |(piece, &schemes): (&[u8], &Schemes)| {
            let (checksum, content) = self.pack(schemes, piece);
            let checksum = u32::from_be_bytes(checksum[..4].try_into().unwrap());
            let bits = 8 * (37 + content.len() as u32);
            let words = [0x75D1_1D57, 0, 0, 0, 0, checksum, bits, bits].map(u32::to_le_bytes);
            [words.as_flattened(), &schemes, &[1, 8], &content].concat()
        };
        pieces.zip(schemes).flat_map(packet).collect()
    }

    /// The checksum and the content. Debian's Python is the one that has `cryptography`.
    fn pack(
        &self,
        [compression, encryption, checksum]: Schemes,
        plain: &[u8],
    ) -> (Vec<u8>, Vec<u8>) {
        let input = tempfile::NamedTempFile::new().unwrap();
        fs::write(&input, plain).unwrap();
        let output = Command::new("/usr/bin/python3")
            .args(["-c", include_str!("pack.py")])
            .args([compression, checksum].map(|number| number.to_string()))
            .args((encryption > 0).then_some(self.key))
            .stdin(input.reopen().unwrap())
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{errors}");
        (output.stdout[..20].to_vec(), output.stdout[20..].to_vec())
    }
}
