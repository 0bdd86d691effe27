//! `check` on the emitter's two forms of event header: all short, and half of them long at random.

use std::fs;
use std::path::Path;

use crc::{CRC_32_ISO_HDLC, Crc};
use hwtrace_ctf::Metadata;
use hwtrace_tests::program;

use super::Cost;
use super::sample::Sample;

const DESCRIPTION: &str = "name = 'bytes'
clock = '100MHz'
link = { type = 'axis' }
stream = { name = 'main', event = { name = 'byte', fields = { name = 'value', type = 'u8' } } }";
const ENVELOPE_BYTES: usize = 54;
const PACKETS: u32 = 500;
const EVENTS_IN_PACKET: u64 = 1000;
const REPEATS: u64 = 100;

pub fn measure() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("bytes.toml"), DESCRIPTION).unwrap();
    let mut command = program::hwtrace();
    command.args(["gen", "bytes.toml", "-o", "rtl"]);
    assert!(command.current_dir(&dir).output().unwrap().status.success());

    println!("\n| Long headers | M events/s | Time against short ones |\n|---|---|---|");
    let mut short_s = None;
    for long_share in [0.0, 0.5] {
        let (sample, trace) = (
            sample(&dir.path().join("rtl/metadata"), long_share),
            tempfile::tempdir().unwrap(),
        );
        sample.write(trace.path(), REPEATS);
        let wall_s = Cost::of(program::path("hwtrace"), &["check"], trace.path(), 10).wall_s;
        println!(
            "| {:.0}% | {:.0} | {:.2} |",
            100.0 * long_share,
            (REPEATS * sample.events()) as f64 / wall_s / 1e6,
            wall_s / *short_s.get_or_insert(wall_s)
        );
    }
}

fn sample(metadata: &Path, long_share: f64) -> Sample {
    let uuid = Metadata::from_bytes(&fs::read(metadata).unwrap())
        .unwrap()
        .uuid;
    let (mut random, mut cycle, mut stream) = (fastrand::Rng::with_seed(1), 0_u64, Vec::new());
    for count in 0..PACKETS {
        let (begin, mut events) = (cycle, Vec::new());
        for _ in 0..EVENTS_IN_PACKET {
            let is_long = random.f64() < long_share;
            cycle += if is_long { 3000 } else { 500 };
            let header = (cycle << 5 | u64::from(is_long)).to_le_bytes();
            events.extend(&header[..if is_long { 4 } else { 2 }]);
            events.push(random.u8(..));
        }
        let content_bits = 8 * (ENVELOPE_BYTES + events.len()) as u16;
        let packet = [
            &0xC1FC_1FC1_u32.to_le_bytes()[..],
            uuid.unwrap().as_bytes(),
            &[0, 0],
            &content_bits.to_le_bytes(),
            &(content_bits + 32).to_le_bytes(),
            &begin.to_le_bytes(),
            &cycle.to_le_bytes(),
            &count.to_le_bytes(),
            &[0; 8],
            &events,
        ]
        .concat();
        let trailer = Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(&packet);
        stream.extend([&packet[..], &trailer.to_le_bytes()].concat());
    }
    Sample::new(metadata, vec![stream], u64::MAX)
}
