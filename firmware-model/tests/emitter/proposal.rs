//! The compressors' own programs and Python undo the schemes, and Babeltrace reads the plain form.

use std::fs;
use std::process::Command;

use hwtrace_firmware::backend::Uart;
use hwtrace_firmware::proposal::{Checksum, Compression, Dialect, Encoder, Key, Schemes};
use hwtrace_firmware::{Bits, Stream, trace};

use crate::rig::{self, Clock, at, le};

trace! {
    clock cpu = 1_000_000_000;
    stream main { event note(text: str, level: Bits<u8, 3>); }
}

const CONTEXT_END: usize = 64;
const METADATA_HEADER_BYTES: usize = 37;

const DECRYPT: &str = "import sys
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
sealed = sys.stdin.buffer.read()
sys.stdout.buffer.write(AESGCM(bytes.fromhex(sys.argv[1])).decrypt(sealed[:12], sealed[12:], None))";

const DIGEST: &str = "import hashlib, sys
sys.stdout.buffer.write(hashlib.new(sys.argv[1], sys.stdin.buffer.read()).digest())";

struct Writes(Vec<Vec<u8>>);

impl Uart for Writes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.push(bytes.to_vec());
    }
}

type Main = Stream<main::Class, Clock, Encoder<Writes>>;

fn stream(dialect: Dialect) -> Main {
    let encoder = Encoder::new(METADATA, dialect, Writes(Vec::new()));
    Stream::new(Clock(0), encoder, vec![0xff; 4096])
}

fn sent(stream: &mut Main) -> Vec<u8> {
    std::mem::take(&mut stream.backend_mut().uart_mut().0).concat()
}

/// One packet of 20 events. Its content ends within a byte.
fn packet(stream: &mut Main, schemes: Schemes) -> Vec<u8> {
    stream.backend_mut().schemes = schemes;
    for n in 0..20 {
        stream.trace(main::note("the same words again", n % 8));
    }
    stream.close_packet();
    sent(stream)
}

fn content(packet: &[u8]) -> Vec<u8> {
    assert_eq!(le(&packet[56..60]), 8 * packet.len() as u64);
    packet[CONTEXT_END..le(&packet[52..56]).div_ceil(8) as usize].to_vec()
}

fn filter(program: &str, arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    let mut command = Command::new(program);
    rig::output(command.args(arguments).stdin(file.reopen().unwrap())).stdout
}

/// Debian's, which has its `cryptography`.
fn python(source: &str, argument: &str, input: &[u8]) -> Vec<u8> {
    filter("/usr/bin/python3", &["-c", source, argument], input)
}

/// Checks and undoes the schemes by their numbers, as a reader would.
fn undo(numbers: [u8; 3], checksum: u64, key: Option<Key>, content: &[u8]) -> Vec<u8> {
    let [compression, encryption, checksum_scheme] = numbers.map(usize::from);
    let digest = |name| u32::from_be_bytes(python(DIGEST, name, content)[..4].try_into().unwrap());
    let expected = match checksum_scheme {
        0 => 0,
        1 => digest("md5"),
        2 => digest("sha1"),
        _ => crc32fast::hash(content),
    };
    assert_eq!(checksum, u64::from(expected));

    let key = match &key {
        Some(Key::Aes128(key)) => &key[..],
        Some(Key::Aes256(key)) => key,
        None => &[],
    };
    let key: String = key.iter().map(|byte| format!("{byte:02x}")).collect();
    let content = match encryption {
        0 => content.to_vec(),
        _ => python(DECRYPT, &key, content),
    };
    match compression {
        0 => content,
        _ => filter(["bzip2", "gzip", "xz"][compression - 1], &["-d"], &content),
    }
}

/// Each mixture, with the numbers that the proposal gives its schemes.
fn mixtures() -> impl Iterator<Item = (Schemes, [u8; 3])> {
    use {Checksum::*, Compression::*};
    let keys = [
        None,
        Some(Key::Aes128(*b"sixteen byte key")),
        Some(Key::Aes256(*b"a key that has thirty-two bytes.")),
    ];
    (0..48).map(move |n: u8| {
        let [compression, key, checksum] = [n % 4, n / 16, n / 4 % 4];
        let schemes = Schemes {
            compression: [None, Some(Bzip2), Some(Gzip), Some(Xz)][usize::from(compression)],
            encryption: keys[usize::from(key)],
            checksum: [None, Some(Md5), Some(Sha1), Some(Crc32)][usize::from(checksum)],
        };
        (schemes, [compression, key.min(1), checksum])
    })
}

#[test]
fn independent_tools_undo_every_mixture_of_schemes() {
    let mut stream = stream(Dialect::Ctf18);
    let plain = content(&packet(&mut stream, Schemes::default()));
    for (schemes, numbers) in mixtures() {
        let packet = packet(&mut stream, schemes);
        assert_eq!(packet[60..64], [numbers[0], 0, numbers[1], numbers[2]]);
        let checksum = le(&packet[40..44]);
        let undone = undo(numbers, checksum, schemes.encryption, &content(&packet));
        assert_eq!(undone, plain, "{schemes:?}");
    }
}

#[test]
fn empty_packet_still_holds_a_whole_compressed_file() {
    let mut stream = stream(Dialect::Ctf18);
    for (schemes, numbers) in mixtures().take(4) {
        stream.backend_mut().schemes = schemes;
        stream.open_packet();
        stream.close_packet();
        let packet = sent(&mut stream);
        assert_eq!(undo(numbers, 0, None, &content(&packet)), b"");
    }
}

#[test]
fn metadata_goes_through_the_same_schemes() {
    let mut stream = stream(Dialect::Ctf18);
    for (schemes, numbers) in mixtures().step_by(9) {
        stream.backend_mut().schemes = schemes;
        stream.announce();
        let packet = sent(&mut stream);
        assert_eq!(packet[32..35], numbers);
        let content = &packet[METADATA_HEADER_BYTES..le(&packet[24..28]) as usize / 8];
        let text = undo(numbers, le(&packet[20..24]), schemes.encryption, content);
        assert_eq!(text, stream.backend().metadata().as_bytes());
    }
}

#[test]
fn babeltrace_reads_the_proposals_context_in_ctf_1_8() {
    let mut stream = stream(Dialect::Ctf18);
    at(&mut stream, 5).trace(main::note("kept", 6));
    at(&mut stream, 7).trace(main::note(&"x".repeat(5000), 0));
    at(&mut stream, 9).trace(main::note("also", 1));
    assert!(stream.finish());
    let packets = [sent(&mut stream)];
    let trace = rig::write(stream.backend().metadata(), &[&packets]);
    let (text, warnings) = rig::run("babeltrace2", &["--clock-cycles", "--no-delta"], &trace);
    let events: Vec<_> = text
        .lines()
        .map(|line| line[1..].split_once("] "))
        .collect();
    let [Some((first_cycle, first)), Some((second_cycle, second))] = events[..] else {
        panic!("{text}");
    };
    assert_eq!((first_cycle.parse(), second_cycle.parse()), (Ok(5), Ok(9)));
    assert!(first.ends_with(r#"{ text = "kept", level = 6 }"#), "{text}");
    assert!(
        second.ends_with(r#"{ text = "also", level = 1 }"#),
        "{text}"
    );
    assert!(warnings.contains("discarded 1 event"), "{warnings}");
}

#[test]
fn proposals_own_dialect_has_sizes_in_bytes_and_a_count_of_32_bits() {
    let schemes = Schemes {
        compression: Some(Compression::Gzip),
        ..Schemes::default()
    };
    for schemes in [Schemes::default(), schemes] {
        let [new, old] = [Dialect::Ctf18, Dialect::Pre17].map(|d| packet(&mut stream(d), schemes));
        assert_eq!(le(&old[52..56]), le(&new[52..56]).div_ceil(8));
        assert_eq!(le(&old[56..60]), old.len() as u64);
        assert_eq!(old[60..64], [32, new[60], 0, 0]);
        assert_eq!((&old[20..52], &old[64..]), (&new[20..52], &new[64..]));
    }
}

#[test]
fn no_nonce_is_used_twice_even_after_a_reset_and_no_key_is_shown() {
    let schemes = Schemes {
        encryption: Some(Key::Aes128([171; 16])),
        ..Schemes::default()
    };
    let [first, second] = [(); 2].map(|()| packet(&mut stream(Dialect::Ctf18), schemes));
    assert_ne!(first[CONTEXT_END..][..12], second[CONTEXT_END..][..12]);
    assert!(!format!("{schemes:?}").contains("171"));
}
