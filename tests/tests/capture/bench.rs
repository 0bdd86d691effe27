//! Devices with clocks of their own behind links that delay their packets, on a simulated timeline.

use std::time::Duration;

use hwtrace_capture::{DeviceOptions, Ending, Input, Options};
use hwtrace_ctf::{Item, OpenOptions};
use hwtrace_tests::producer::Packet;

use crate::recording::{ARRIVAL, Recording, STANDARD, Stored, after};

pub const MS: u64 = 1000;
pub const SECOND: u64 = 1000 * MS;

/// All its times are true microseconds since [`ARRIVAL`].
#[derive(Clone, Copy)]
pub struct Board {
    pub name: &'static str,
    /// How much faster than 1 MHz its clock is.
    pub ppm: i64,
    /// Its count at time 0.
    pub start_cycle: u64,
    /// The least and the most by which its link delays a packet.
    pub delay: (u64, u64),
    pub period: u64,
}

/// A time, a link, and bytes or a tick.
pub type Arrival = (u64, usize, Option<Vec<u8>>);

impl Board {
    pub const EXACT: Self = Self {
        name: "",
        ppm: 0,
        start_cycle: 0,
        delay: (0, 0),
        period: 20 * MS,
    };

    pub fn cycle(self, time: u64) -> u64 {
        self.start_cycle + (time as i64 * (1_000_000 + self.ppm) / 1_000_000) as u64
    }

    /// A packet each period, with a sample in its middle whose value is its true time in milliseconds.
    pub fn packets(self, length: u64) -> impl Iterator<Item = (u64, Packet)> {
        (0..length / self.period).map(move |seq| {
            let (begin, end) = (seq * self.period, (seq + 1) * self.period);
            let middle = begin.midpoint(end);
            (
                end,
                Packet {
                    seq,
                    begin: self.cycle(begin),
                    end: self.cycle(end) - 1,
                    samples: vec![(self.cycle(middle), (middle / MS) as u32)],
                    ..Packet::default()
                },
            )
        })
    }

    /// What its `link` makes of packets that leave at these times.
    pub fn send(self, link: usize, packets: impl Iterator<Item = (u64, Packet)>) -> Vec<Arrival> {
        let (mut random, mut last) = (fastrand::Rng::with_seed(link as u64), 0);
        let deliver = |(time, packet): (u64, Packet)| {
            last = last.max(time + random.u64(self.delay.0..=self.delay.1));
            (last, link, Some(STANDARD.encode(&packet)))
        };
        packets.map(deliver).collect()
    }
}

/// Captures these boards' `arrivals`, with the ticks between them.
pub fn capture(
    boards: &[Board],
    mut arrivals: Vec<Arrival>,
    adjust: impl FnOnce(&mut Options),
) -> Stored {
    let mut recording = Recording::start_with(Some(&STANDARD.metadata()), |options| {
        let device = |board: &Board| DeviceOptions {
            name: board.name.into(),
            is_timed: true,
            ..options.devices[0].clone()
        };
        options.devices = boards.iter().map(device).collect();
        adjust(options);
    });
    let end = arrivals.iter().map(|it| it.0).max().unwrap();
    let ticks = (0..end).step_by((250 * MS).max(end / 2000) as usize);
    arrivals.extend(ticks.flat_map(|time| (0..boards.len()).map(move |link| (time, link, None))));
    arrivals.sort_by_key(|it| it.0);
    for (time, link, bytes) in arrivals {
        recording.give_to(
            link,
            bytes.as_deref().map_or(Input::Tick, Input::Bytes),
            after(Duration::from_micros(time)),
        );
    }
    recording.finish(Ending::Stopped)
}

/// By how many nanoseconds each sample under `folder` is dated too late.
pub fn errors_ns(stored: &Stored, folder: &str, has_dates: bool) -> Vec<i64> {
    let trace = OpenOptions::default()
        .dates(has_dates)
        .open(&stored.dir)
        .unwrap();
    let (mut reader, mut errors) = (trace.reader(), Vec::new());
    while let Some(item) = reader.read().unwrap() {
        if let Item::Event(record) = item
            && record.stream.path().starts_with(stored.dir.join(folder))
            && let Some(value) = record.event.field("value").unwrap()
        {
            errors.push(
                record.time.unwrap()
                    - ARRIVAL as i64 * 1_000_000_000
                    - value.integer().unwrap() as i64 * 1_000_000,
            );
        }
    }
    assert!(!errors.is_empty());
    errors
}

/// The largest of those, in microseconds.
pub fn worst(errors_ns: impl IntoIterator<Item = i64>) -> u64 {
    errors_ns.into_iter().map(i64::unsigned_abs).max().unwrap() / 1000
}
