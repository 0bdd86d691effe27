//! The firmware model's packed packets, in both of its dialects, through a capture.

use hwtrace_firmware::proposal::{Checksum, Compression, Dialect, Encoder, Key, Schemes};
use hwtrace_firmware::{Bits, Stream, trace};
use hwtrace_tests::{babeltrace, program};

use crate::scratch::Scratch;

trace! {
    clock cpu = 1_000_000_000;
    stream main { event note(text: str, level: Bits<u8, 3>); }
}

#[test]
fn the_schemes_may_change_from_packet_to_packet() {
    use {Checksum::*, Compression::*};
    for (dialect, flags) in [(Dialect::Ctf18, ""), (Dialect::Pre17, " --metadata text")] {
        let mut link = Vec::new();
        let uart = |bytes: &[u8]| link.extend_from_slice(bytes);
        let encoder = Encoder::new(METADATA, dialect, uart);
        let text = encoder.metadata().to_owned();
        let mut stream = Stream::new(|| 5, encoder, vec![0; 512]);
        for n in 0..32 {
            stream.backend_mut().schemes = Schemes {
                compression: [Some(Xz), None, Some(Bzip2), Some(Gzip)][n % 4],
                encryption: (n < 16).then_some(Key::Aes256([0x5a; 32])),
                checksum: [Some(Md5), Some(Sha1), Some(Crc32), None][n / 4 % 4],
            };
            stream.announce();
            stream.trace(main::note(&format!("packet {n}"), n as u8 % 8));
            stream.close_packet();
        }
        drop(stream);

        let scratch = Scratch::new()
            .with("link", link)
            .with("text", text)
            .with("key", "5a".repeat(32));
        let capture = format!("capture --file link -o out --json --strict --key-file key{flags}");
        assert_eq!(program::summary(&scratch.run(&capture))["bytes_skipped"], 0);
        let events = babeltrace::read(scratch.path("out")).events;
        let stored = events.iter();
        let stored = stored.map(|it| (it.field("text").to_owned(), it.integer("level")));
        let sent = (0..32).map(|n| (format!("\"packet {n}\""), n % 8));
        assert_eq!(stored.collect::<Vec<_>>(), sent.collect::<Vec<_>>());
    }
}
