//! Random spans on the emitter's pins, and the record of what became of each.

use fastrand::Rng;
use hwtrace_sim::{Model, Pin};

/// The streams of `spans.toml`.
pub const LIVE: usize = 0;
pub const FIRST: usize = 1;
pub const SECOND: usize = 2;
pub const FAR: usize = 3;
pub const PAST: usize = 4;

/// How soon after a gap the manual promises that a span is known again.
#[derive(Clone, Copy, PartialEq)]
pub enum Resumes {
    /// From the next begin.
    AtOnce,
    /// Once an end of its tag has been seen, or none is open.
    Soon,
    /// Its count has overflowed.
    Never,
}

/// One span of `spans.toml`, and how it is driven.
pub struct Shape {
    pub name: &'static str,
    /// Those of its begin and its end.
    pub streams: [usize; 2],
    /// The values that its tag takes.
    tags: &'static [u64],
    pub is_nested: bool,
    /// Whether ends also come for which no span is open.
    has_strays: bool,
    mean_cycles: f64,
    pub resumes: Resumes,
}

const fn shape(name: &'static str, streams: [usize; 2], tags: &'static [u64]) -> Shape {
    Shape {
        name,
        streams,
        tags,
        is_nested: false,
        has_strays: false,
        mean_cycles: 900.0,
        resumes: Resumes::AtOnce,
    }
}

#[rustfmt::skip]
pub static SHAPES: [Shape; 12] = [
    Shape { has_strays: true, ..shape("plain", [LIVE; 2], &[0]) },
    Shape { has_strays: true, ..shape("read", [LIVE; 2], &[0, 9, 15]) },
    Shape { is_nested: true, ..shape("call", [LIVE; 2], &[0, 1]) },
    Shape { resumes: Resumes::Soon, mean_cycles: 200.0, ..shape("wide", [FIRST; 2], &[7, 0x8007, 0xFFFF]) },
    Shape { resumes: Resumes::Never, mean_cycles: 4000.0, ..shape("deep", [FIRST; 2], &[63]) },
    shape("hop", [FIRST, SECOND], &[1, 3]),
    Shape { resumes: Resumes::Soon, ..shape("outward", [FIRST, FAR], &[0, 2]) },
    Shape { is_nested: true, resumes: Resumes::Soon, ..shape("outward_call", [FIRST, FAR], &[0]) },
    shape("remote", [FAR; 2], &[1, 2]),
    Shape { is_nested: true, resumes: Resumes::Soon, ..shape("remote_call", [FAR; 2], &[0]) },
    Shape { resumes: Resumes::Soon, mean_cycles: 200.0, ..shape("inward", [FAR, SECOND], &[5, 0xF05]) },
    shape("job", [PAST; 2], &[0, 3]),
];

/// What a cycle's chance of a begin is, when nothing else happens in it.
const BEGIN_CHANCE: f64 = 0.003;
/// The chance that one event of a span brings another in the same cycle, or in the next.
const CROWD_CHANCE: f64 = 0.12;

/// One span's life. Times are those of the clocks' edges, in picoseconds.
#[derive(Clone, Copy, Debug)]
pub struct Life {
    pub tag: u64,
    pub begin_ps: u64,
    pub end_ps: Option<u64>,
    pub is_cancelled: bool,
    /// The `open` or the `serial` that its begin should carry, and the `serial` of its end.
    pub counts: [u64; 2],
}

/// All that happened to one [`Shape`].
#[derive(Default)]
pub struct Lives {
    /// A span's position is its `id`.
    pub spans: Vec<Life>,
    /// The ends and cancels that closed nothing.
    pub strays: u64,
}

/// The pins of one of a span's events.
struct Port {
    valid: Pin,
    tag: Option<Pin>,
    id: Option<Pin>,
}

pub struct Driver {
    pub shape: &'static Shape,
    begin: Port,
    end: Port,
    cancel: Option<Port>,
    /// The ids of the open spans, the oldest first.
    open: Vec<usize>,
    /// Whether it has just had an event, and so is likely to have another.
    is_busy: bool,
    pub lives: Lives,
}

impl Port {
    fn find(model: &Model, event: &str, id: &str) -> Option<Self> {
        let pin = |name: &str| model.pins().iter().find(|pin| pin.name() == name).cloned();
        Some(Self {
            valid: pin(event)?,
            tag: pin(&format!("{event}_tag")),
            id: pin(&format!("{event}_{id}")),
        })
    }

    /// Without an event, the fields carry noise.
    fn drive(&self, event: Option<(u64, usize)>, random: &mut Rng) {
        self.valid.set(event.is_some());
        let (tag, id) = event.unwrap_or_else(|| (random.u64(..), random.usize(..)));
        self.tag.iter().for_each(|pin| pin.set(tag));
        self.id.iter().for_each(|pin| pin.set(id as u64));
    }
}

impl Driver {
    pub fn new(model: &Model, shape: &'static Shape) -> Self {
        let port = |event, id| Port::find(model, &format!("{}_{event}", shape.name), id);
        Self {
            shape,
            begin: port("begin", "id").unwrap(),
            end: port("end", "closes").unwrap(),
            cancel: port("cancel", "closes"),
            open: Vec::new(),
            is_busy: false,
            lives: Lives::default(),
        }
    }

    /// Sets the pins that are on one clock, for its edge at `now_ps`. Once the work is over, the
    /// open spans stay open.
    pub fn step(&mut self, is_far: bool, now_ps: u64, is_working: bool, random: &mut Rng) {
        let [has_begin, has_end] = self.shape.streams.map(|stream| (stream == FAR) == is_far);
        if !has_begin && !has_end {
            return;
        }
        let was_busy = std::mem::take(&mut self.is_busy);
        let happens = |chance: f64, is_busy: bool, random: &mut Rng| {
            is_working
                && random.f64()
                    < if was_busy || is_busy {
                        CROWD_CHANCE
                    } else {
                        chance
                    }
        };
        if has_begin {
            let begun = happens(BEGIN_CHANCE, false, random).then(|| self.open(now_ps, random));
            self.begin.drive(begun, random);
        }
        if has_end {
            let chance = (self.open.len() as f64 + 0.2) / self.shape.mean_cycles;
            let ends = happens(chance, self.is_busy, random);
            let ended = ends.then(|| self.close(now_ps, false, random));
            self.end.drive(ended.flatten(), random);
            let cancels = self.cancel.is_some() && happens(chance / 8.0, self.is_busy, random);
            let cancelled = cancels.then(|| self.close(now_ps, true, random)).flatten();
            self.cancel
                .iter()
                .for_each(|port| port.drive(cancelled, random));
        }
    }

    fn open(&mut self, now_ps: u64, random: &mut Rng) -> (u64, usize) {
        let (tag, id) = (
            *random.choice(self.shape.tags).unwrap(),
            self.lives.spans.len(),
        );
        let counts_all = !self.shape.is_on_one_clock();
        let count = self.count(tag, |life| counts_all || life.end_ps.is_none());
        self.lives.spans.push(Life {
            tag,
            begin_ps: now_ps,
            end_ps: None,
            is_cancelled: false,
            counts: [count, 0],
        });
        self.open.push(id);
        self.is_busy = true;
        (tag, id)
    }

    /// Closes a span of a random tag: an older one if there is one, else that of this cycle.
    fn close(&mut self, now_ps: u64, is_cancel: bool, random: &mut Rng) -> Option<(u64, usize)> {
        let spans = &self.lives.spans;
        let tag = match self.shape.has_strays {
            true => *random.choice(self.shape.tags)?,
            false => spans[*random.choice(&self.open)?].tag,
        };
        let has_tag = |&id: &usize| spans[id].tag == tag;
        let is_older = |id: &usize| has_tag(id) && spans[*id].begin_ps < now_ps;
        let newest_older = self.open.iter().rposition(is_older);
        let place = newest_older.filter(|_| self.shape.is_nested);
        let place = place.or(self.open.iter().position(has_tag));

        let serial = self.count(tag, |life| life.end_ps.is_some());
        self.is_busy = true;
        let Some(id) = place.map(|place| self.open.remove(place)) else {
            self.lives.strays += 1;
            return Some((tag, usize::MAX));
        };
        let life = &mut self.lives.spans[id];
        (life.end_ps, life.is_cancelled, life.counts[1]) = (Some(now_ps), is_cancel, serial);
        Some((tag, id))
    }

    /// How many of the spans that share a counter with `tag` are as `counts` asks.
    fn count(&self, tag: u64, counts: impl Fn(&Life) -> bool) -> u64 {
        let lumps_tags = self.begin.tag.iter().all(|pin| pin.width_bits() > 6);
        let spans = self
            .lives
            .spans
            .iter()
            .filter(|life| lumps_tags || life.tag == tag);
        spans.filter(|life| counts(life)).count() as u64
    }
}

impl Shape {
    pub fn is_on_one_clock(&self) -> bool {
        (self.streams[0] == FAR) == (self.streams[1] == FAR)
    }

    /// Whether both its stamps are the very cycles of its ends.
    pub fn is_exact(&self) -> bool {
        !self.streams.contains(&FAR)
    }
}
