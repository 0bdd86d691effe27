//! What a test traces, kept apart from the generator's own idea of it.

use std::path::Path;

use hwtrace_hdl::Description;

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
}

#[derive(Clone, Debug)]
pub enum Source {
    /// Each field's width, negative if it is signed.
    Event(Vec<i32>),
    Counter {
        step: u32,
        period: u64,
    },
}

#[derive(Clone, Debug)]
pub struct Design {
    pub link: Link,
    pub flush: u64,
    pub announce: Option<u64>,
    pub buffer: u64,
    pub streams: Vec<Vec<Source>>,
}

impl Design {
    /// One stream with one 32-bit event.
    pub fn basic(link: Link) -> Self {
        Self {
            link,
            flush: 1000,
            announce: None,
            buffer: 4096,
            streams: vec![vec![Source::Event(vec![32])]],
        }
    }

    pub fn random(seed: u64, link: Link) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let stream = |rng: &mut fastrand::Rng| {
            let sources = 0..rng.usize(1..=4);
            sources.map(|_| Source::random(rng)).collect()
        };
        Self {
            link,
            flush: rng.u64(50..3000),
            announce: rng.bool().then(|| rng.u64(3000..20_000)),
            buffer: rng.u64(1..1500),
            streams: (0..rng.usize(1..=3)).map(|_| stream(&mut rng)).collect(),
        }
    }

    /// Every source, with its name.
    pub fn sources(&self) -> impl Iterator<Item = (String, &Source)> {
        self.streams
            .iter()
            .enumerate()
            .flat_map(|(stream, sources)| {
                let name = move |(id, source)| (format!("s{stream}_{id}"), source);
                sources.iter().enumerate().map(name)
            })
    }

    fn toml(&self) -> String {
        let clock_hz = self.link.clock_hz();
        let announce = self
            .announce
            .map_or("false".into(), |c| format!("'{c} cycles'"));
        let mut text = format!(
            "name = 'emitter'\nclock = {clock_hz}\nflush = '{} cycles'\nannounce = {announce}\n",
            self.flush
        );
        text += &match self.link {
            Link::Uart { bit_cycles } => {
                format!("[link]\ntype = 'uart'\nbaud = {}\n", clock_hz / bit_cycles)
            }
            Link::Axis { width } => format!("[link]\ntype = 'axis'\nwidth = {width}\n"),
            Link::Ft245Sync { .. } => "[link]\ntype = 'ft245-sync'\n".into(),
            Link::Ft245Async { .. } => "[link]\ntype = 'ft245-async'\n".into(),
        };
        for (stream, sources) in self.streams.iter().enumerate() {
            text += &format!("[[stream]]\nname = 's{stream}'\nbuffer = {}\n", self.buffer);
            for (id, source) in sources.iter().enumerate() {
                text += &source.toml(&format!("s{stream}_{id}"));
            }
        }
        text
    }

    pub fn generate_into(&self, dir: &Path) {
        let description = Description::parse(&self.toml()).unwrap();
        hwtrace_hdl::generate(&description).write_to(dir).unwrap();
    }
}

impl Source {
    fn random(rng: &mut fastrand::Rng) -> Self {
        if rng.u8(..4) == 0 {
            let (step, period) = (rng.u32(1..=64), rng.u64(200..900));
            return Self::Counter { step, period };
        }
        let fields = 0..rng.usize(..4);
        let widths = fields.map(|_| rng.i32(1..=64) * if rng.bool() { 1 } else { -1 });
        Self::Event(widths.collect())
    }

    fn toml(&self, name: &str) -> String {
        match self {
            Self::Event(widths) => {
                let fields = widths.iter().enumerate().map(|(index, width)| {
                    let sign = if *width < 0 { 'i' } else { 'u' };
                    format!("{{ name = 'f{index}', type = '{sign}{}' }},", width.abs())
                });
                let fields: String = fields.collect();
                format!("[[stream.event]]\nname = '{name}'\nfields = [{fields}]\n")
            }
            Self::Counter { step, period } => format!(
                "[[stream.counter]]\nname = '{name}'\nstep = 'u{step}'\nperiod = '{period} cycles'\n"
            ),
        }
    }
}
