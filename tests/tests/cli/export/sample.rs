//! Small traces, built by hand. A cycle is a microsecond, and cycle 0 is the origin.

use crate::scratch::Scratch;

const PREAMBLE: &str = r#"/* CTF 1.8 */
typealias integer { size = 8; } := u8;
typealias integer { size = 16; } := u16;
typealias integer { size = 32; } := u32;
typealias integer { size = 64; } := u64;
typealias integer { size = 8; signed = true; } := i8;
typealias integer { size = 64; signed = true; } := i64;
typealias integer { size = 64; map = clock.clk.value; } := time;
typealias floating_point { exp_dig = 8; mant_dig = 24; } := f32;
typealias floating_point { exp_dig = 11; mant_dig = 53; } := f64;
trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; }; };
env { hwtrace_stream_0 = "main"; };
clock { name = clk; freq = 1000000; absolute = true; };
stream {
    packet.context := struct { u64 content_size; u64 packet_size; time timestamp_begin;
        time timestamp_end; u64 packet_seq_num; u64 events_discarded; };
    event.header := struct { u16 id; time timestamp; };
};
"#;

pub struct Sample {
    names: Vec<String>,
    metadata: String,
    stream: Vec<u8>,
    /// The next packet's sequence count, and the count of discards.
    counts: [u64; 2],
}

impl Sample {
    /// Each event has a name and the declarations of its fields.
    pub fn new<'a>(events: impl IntoIterator<Item = (impl ToString, &'a str)>) -> Self {
        let (mut names, mut metadata) = (Vec::new(), PREAMBLE.to_owned());
        for (id, (name, fields)) in events.into_iter().enumerate() {
            let name = name.to_string();
            metadata += &format!(
                "event {{ id = {id}; name = {name:?}; fields := struct {{ {fields} }}; }};\n"
            );
            names.push(name);
        }
        Self {
            names,
            metadata,
            stream: Vec::new(),
            counts: [0, 0],
        }
    }

    /// The same with one piece of its metadata's text replaced.
    pub fn with(mut self, old: &str, new: &str) -> Self {
        assert!(self.metadata.contains(old));
        self.metadata = self.metadata.replace(old, new);
        self
    }

    /// Each event has a cycle, a name and the bytes of its fields.
    pub fn packet(mut self, [begin, end]: [u64; 2], events: &[(u64, &str, &[u8])]) -> Self {
        let mut content = Vec::new();
        for &(cycle, name, fields) in events {
            let id = self.names.iter().position(|it| it == name).expect(name) as u16;
            content.extend([&id.to_le_bytes()[..], &cycle.to_le_bytes(), fields].concat());
        }
        let (bits, [sequence, discarded]) = (8 * (52 + content.len() as u64), self.counts);
        let context = [bits, bits, begin, end, sequence, discarded].map(u64::to_le_bytes);
        self.stream.extend(0xC1FC_1FC1_u32.to_le_bytes());
        self.stream.extend(context.as_flattened());
        self.stream.extend(content);
        self.counts[0] += 1;
        self
    }

    /// An empty packet that spans a gap, as the emitter sends one.
    pub fn discard(self, count: u64, cycles: [u64; 2]) -> Self {
        self.drop_events(count).packet(cycles, &[])
    }

    /// The next packet counts them, somewhere among its own events.
    pub fn drop_events(mut self, count: u64) -> Self {
        self.counts[1] += count;
        self
    }

    pub fn lose(mut self, packets: u64) -> Self {
        self.counts[0] += packets;
        self
    }

    /// Writes it as `trace`.
    pub fn scratch(self) -> Scratch {
        self.add_to(Scratch::new(), "trace")
    }

    pub fn add_to(self, scratch: Scratch, folder: &str) -> Scratch {
        let scratch = scratch.with(&format!("{folder}/metadata"), self.metadata);
        scratch.with(&format!("{folder}/stream"), self.stream)
    }
}

/// Every kind of source, with 7 events discarded from cycle 40 to 50 and 2 packets lost from 70 to
/// 80.
pub fn sources() -> Sample {
    Sample::new([
        ("fault", "u8 code;"),
        ("bytes", "u64 total;"),
        ("depth", "i8 min; i8 max; i8 last;"),
        ("mode", "enum : u8 { idle, busy } value;"),
        ("dma_begin", "u8 tag;"),
        ("dma_end", "u8 tag; u8 status;"),
    ])
    .packet(
        [0, 40],
        &[
            (2, "mode", &[0]),
            (10, "dma_begin", &[1]),
            (12, "dma_begin", &[2]),
            (14, "dma_end", &[1, 5]),
            (16, "dma_end", &[2, 6]),
            (18, "mode", &[0]),
            (20, "mode", &[1]),
            (22, "depth", &[0xFD, 9, 4]),
            (30, "dma_begin", &[3]),
            (32, "fault", &[1]),
            (33, "fault", &[2]),
            (40, "bytes", &(i64::MAX - 1).to_le_bytes()),
        ],
    )
    .discard(7, [40, 50])
    .packet([50, 70], &[(52, "dma_end", &[3, 7]), (60, "mode", &[1])])
    .lose(2)
    .packet([80, 100], &[(90, "fault", &[3]), (95, "mode", &[9])])
}

/// A read that ends in time, one that outlasts the `fault` at cycle 20 and that at 60, and one that
/// never ends. 7 events are discarded from cycle 70 to 95, and the `fault`s at 72 and 90 are not.
pub fn reads() -> Sample {
    let mut sample = Sample::new([
        ("fault", "u8 code;"),
        ("mode", "enum : u8 { idle, busy } value;"),
        ("rd_begin", "u8 tag; u64 address;"),
        ("rd_end", "u8 tag; enum : u8 { okay, error } status;"),
    ]);
    let begin = |tag: u8, address: u64| [&[tag][..], &address.to_le_bytes()].concat();
    sample = sample.packet(
        [0, 70],
        &[
            (2, "mode", &[1]),
            (5, "rd_begin", &begin(1, 8)),
            (9, "rd_end", &[1, 0]),
            (12, "rd_begin", &begin(2, u64::MAX - 1)),
            (14, "rd_begin", &begin(3, 24)),
            (20, "fault", &[1]),
            (40, "mode", &[0]),
            (60, "fault", &[1]),
            (61, "rd_end", &[2, 1]),
        ],
    );
    (sample
        .drop_events(7)
        .packet([70, 95], &[(72, "fault", &[2]), (90, "fault", &[2])]))
    .packet([95, 100], &[(97, "rd_end", &[4, 0])])
}

/// One event `all`, with the extremes of each type.
pub fn extremes() -> Sample {
    let fields = "u64 big; i64 small; u32 word; f32 single; f64 low; string text; u8 cycle;
        struct { u8 a; struct { i8 b; } inner; } outer; u8 n; u64 list[n]; u8 none[0];
        enum : u8 { one, two } tag; variant <tag> { u8 one; string two; } choice;";
    let values = [
        &u64::MAX.to_le_bytes()[..],
        &i64::MIN.to_le_bytes(),
        &u32::MAX.to_le_bytes(),
        &0.5_f32.to_le_bytes(),
        &f64::NEG_INFINITY.to_le_bytes(),
        b"a \"b\",\n\\ \x1b[0m\xff\0",
        &[3, 4, 0xFB, 2],
        &(u64::MAX - 1).to_le_bytes(),
        &1_u64.to_le_bytes(),
        b"\x01hi\0",
    ];
    Sample::new([("all", fields)]).packet([0, 9], &[(5, "all", &values.concat())])
}

/// The `text` of [`extremes`].
pub const TEXT: &str = "a \"b\",\n\\ \x1b[0m\u{FFFD}";
