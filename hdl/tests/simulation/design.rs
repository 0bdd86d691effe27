//! What a test traces, kept apart from the generator's own idea of it.

use std::collections::BTreeMap;

use hwtrace_hdl::{Description, Generated};

/// `gen` refuses samples that swamp the link, so the bench sets shorter periods by `defparam`.
pub const SHORTEST_DESCRIBED_PERIOD: u64 = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Uart { bit_cycles: u64 },
    Axis { width: u32 },
    Ft245Sync { mhz: u64 },
    Ft245Async { mhz: u64 },
}

impl Link {
    pub fn clock_hz(self) -> u64 {
        match self {
            Self::Ft245Sync { mhz } | Self::Ft245Async { mhz } => mhz * 1_000_000,
            _ => 1_000_000,
        }
    }

    pub fn beat_bytes(self) -> u64 {
        match self {
            Self::Axis { width } => u64::from(width / 8),
            _ => 1,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Source {
    /// Each field's width, negative if it is signed.
    Event(Vec<i32>),
    Counter {
        step: u32,
        period: u64,
    },
    Gauge {
        width: i32,
        period: u64,
    },
    State {
        width: i32,
        period: u64,
    },
    Span {
        /// The width of its tag.
        tag: Option<i32>,
        /// Whether it can be cancelled, and has a field at each end.
        full: bool,
    },
    Handshake {
        period: u64,
        timeout: u64,
    },
}

#[derive(Clone, Debug)]
pub struct Design {
    pub link: Link,
    pub flush: u64,
    pub announce: Option<u64>,
    pub packet: Option<u64>,
    pub max_packet: Option<u64>,
    pub buffer: u64,
    pub at_once: Option<u32>,
    pub streams: Vec<Vec<Source>>,
    /// The frequency of each stream that has its own clock.
    pub clocks: BTreeMap<usize, u64>,
    pub control: bool,
    pub trigger: Option<Trigger>,
}

#[derive(Clone, Debug, Default)]
pub struct Trigger {
    pub when: Vec<String>,
    pub after: Option<u64>,
    /// The streams without a history.
    pub live: Vec<usize>,
}

impl Design {
    /// One stream with one 32-bit event.
    pub fn basic(link: Link) -> Self {
        Self {
            link,
            flush: 1000,
            announce: None,
            packet: None,
            max_packet: None,
            buffer: 4096,
            at_once: None,
            streams: vec![vec![Source::Event(vec![32])]],
            clocks: BTreeMap::new(),
            control: false,
            trigger: None,
        }
    }

    pub fn random(seed: u64, link: Link) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let stream = |rng: &mut fastrand::Rng| {
            let sources = 0..rng.usize(1..=4);
            sources.map(|_| Source::random(rng)).collect()
        };
        Self {
            flush: rng.u64(50..3000),
            announce: rng.bool().then(|| rng.u64(3000..20_000)),
            buffer: rng.u64(1..1500),
            streams: (0..rng.usize(1..=3)).map(|_| stream(&mut rng)).collect(),
            ..Self::basic(link)
        }
    }

    /// Whether the emitter adds a stream of its own.
    pub fn has_status(&self) -> bool {
        self.control || self.trigger.is_some()
    }

    pub fn has_history(&self, stream: usize) -> bool {
        self.trigger.iter().any(|t| !t.live.contains(&stream))
    }

    /// Every source, with its name, in the order in which commands number them.
    pub fn sources(&self) -> impl Iterator<Item = (String, &Source)> {
        self.streams
            .iter()
            .enumerate()
            .flat_map(|(stream, sources)| {
                let name = move |(id, source)| (format!("s{stream}_{id}"), source);
                sources.iter().enumerate().map(name)
            })
    }

    pub fn toml(&self) -> String {
        let clock_hz = self.link.clock_hz();
        let announce = self
            .announce
            .map_or("false".into(), |c| format!("'{c} cycles'"));
        let mut text = format!(
            "name = 'emitter'\nclock = {clock_hz}\nflush = '{} cycles'\nannounce = {announce}\n",
            self.flush
        );
        text += &format!("control = {}\n", self.control);
        if let Some(Trigger { when, after, .. }) = &self.trigger {
            text += &format!("[trigger]\nwhen = {when:?}\n");
            text.extend(after.map(|cycles| format!("after = '{cycles} cycles'\n")));
        }
        text += &match self.link {
            Link::Uart { bit_cycles } => {
                format!("[link]\ntype = 'uart'\nbaud = {}\n", clock_hz / bit_cycles)
            }
            Link::Axis { width } => format!("[link]\ntype = 'axis'\nwidth = {width}\n"),
            Link::Ft245Sync { .. } => "[link]\ntype = 'ft245-sync'\n".into(),
            Link::Ft245Async { .. } => "[link]\ntype = 'ft245-async'\n".into(),
        };
        text.extend(self.packet.map(|bytes| format!("packet = {bytes}\n")));
        text.extend(
            self.max_packet
                .map(|bytes| format!("max_packet = {bytes}\n")),
        );
        for (stream, sources) in self.streams.iter().enumerate() {
            text += &format!("[[stream]]\nname = 's{stream}'\nbuffer = {}\n", self.buffer);
            // `gen` would let samples wait their turn, not knowing that the bench shortens their period.
            let is_hurried = |source: &Source| {
                source
                    .period()
                    .is_some_and(|it| it < SHORTEST_DESCRIBED_PERIOD)
            };
            let at_once = self
                .at_once
                .or(sources.iter().any(is_hurried).then_some(256));
            text.extend(at_once.map(|count| format!("at_once = {count}\n")));
            text += &format!("history = {}\n", self.has_history(stream));
            text.extend(self.clocks.get(&stream).map(|hz| format!("clock = {hz}\n")));
            for (id, source) in sources.iter().enumerate() {
                text += &source.toml(&format!("s{stream}_{id}"));
            }
        }
        text
    }

    /// With packets of the smallest fixed size that `gen` takes.
    pub fn with_tightest_packets(mut self) -> Self {
        self.packet = Some(16);
        while let Err(error) = Description::parse(&self.toml()) {
            let message = error.to_string();
            let rest = message.split_once("needs packets of ").expect(&message).1;
            self.packet = Some(rest.split_once(' ').unwrap().0.parse().unwrap());
        }
        self
    }

    pub fn generate(&self) -> Generated {
        hwtrace_hdl::generate(&Description::parse(&self.toml()).unwrap())
    }
}

impl Source {
    fn random(rng: &mut fastrand::Rng) -> Self {
        let random_width =
            |rng: &mut fastrand::Rng| rng.i32(1..=64) * if rng.bool() { 1 } else { -1 };
        let (width, period) = (random_width(rng), rng.u64(300..900));
        match rng.u8(..10) {
            0 => Self::Counter {
                step: width.unsigned_abs(),
                period,
            },
            1 => Self::Gauge { width, period },
            2 => Self::State { width, period },
            3 => Self::Span {
                tag: rng.bool().then_some(width),
                full: period % 2 == 0,
            },
            4 => Self::Handshake {
                period,
                timeout: rng.u64(1..40),
            },
            5 => Self::Event(vec![width, rng.i32(65..200)]),
            _ => Self::Event((0..rng.usize(..4)).map(|_| random_width(rng)).collect()),
        }
    }

    pub fn period(&self) -> Option<u64> {
        match *self {
            Self::Event(_) | Self::Span { .. } => None,
            Self::Counter { period, .. }
            | Self::Gauge { period, .. }
            | Self::State { period, .. }
            | Self::Handshake { period, .. } => Some(period),
        }
    }

    fn toml(&self, name: &str) -> String {
        let of = |width: &i32| format!("'{}{}'", if *width < 0 { 'i' } else { 'u' }, width.abs());
        let (kind, keys) = match self {
            Self::Event(widths) => {
                let field =
                    |(index, width)| format!("{{ name = 'f{index}', type = {} }},", of(width));
                let fields: String = widths.iter().enumerate().map(field).collect();
                ("event", format!("fields = [{fields}]"))
            }
            Self::Counter { step, .. } => ("counter", format!("step = 'u{step}'")),
            Self::Gauge { width, .. } => ("gauge", format!("type = {}", of(width))),
            Self::State { width, .. } => ("state", format!("type = {}", of(width))),
            Self::Span { tag, full } => {
                let mut keys = tag.map_or(String::new(), |tag| format!("tag = {}\n", of(&tag)));
                if *full {
                    keys += "cancel = true
                             begin_fields = [{ name = 'first', type = 'u70' }]
                             end_fields = [{ name = 'last', type = 'i3' }]";
                }
                ("span", keys)
            }
            Self::Handshake { timeout, .. } => {
                ("handshake", format!("timeout = '{timeout} cycles'"))
            }
        };
        let period = match self.period() {
            None => String::new(),
            Some(..SHORTEST_DESCRIBED_PERIOD) => "period = '1s'".into(),
            Some(cycles) => format!("period = '{cycles} cycles'"),
        };
        format!("[[stream.{kind}]]\nname = '{name}'\n{keys}\n{period}\n")
    }
}
