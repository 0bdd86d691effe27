//! The rate of all streams' events together. It is known while a stream is observed and none is lost.

use hwtrace_analysis::{Event, Observer, Sight, Stream};

use super::series::{Bin, Series, Window};

/// What it is told must be in the order of time.
pub struct EventRate {
    pub series: Series,
    window: Window,
    grain_ns: u64,
    /// By stream, and how many streams have each sight.
    sights: Vec<Sight>,
    streams: [usize; 3],
    /// Since when events have been counted, and how many.
    since: i64,
    events: u64,
}

impl EventRate {
    pub fn new(window: &Window, grain_ns: u64, streams: usize) -> Self {
        let mut rate = Self {
            series: Series::new(0),
            window: window.clone(),
            grain_ns,
            sights: vec![Sight::Unrecorded; streams],
            streams: [0; 3],
            since: *window.start(),
            events: 0,
        };
        rate.streams[Sight::Unrecorded as usize] = streams;
        rate
    }

    /// Ends the grain that was being counted, and the empty ones up to `time`.
    #[cold]
    fn count_until(&mut self, time: i64) {
        let (since, time) = (self.since, time.min(*self.window.end()));
        if time <= since {
            return;
        }
        if self.streams[Sight::Observed as usize] > 0 && self.streams[Sight::Lost as usize] == 0 {
            let end = since.saturating_add_unsigned(self.grain_ns).min(time);
            let rate = self.events as f64 * 1e9 / end.abs_diff(since) as f64;
            self.series.push(Bin::new(since..=end, rate));
            if time > end {
                self.series.push(Bin::new(end..=time, 0.0));
            }
        }
        (self.since, self.events) = (time, 0);
    }
}

impl Observer for EventRate {
    #[inline(always)]
    fn event(&mut self, event: &Event) {
        if event.time >= self.since.saturating_add_unsigned(self.grain_ns) {
            self.count_until(event.time);
        }
        self.events += u64::from(self.window.contains(&event.time));
    }

    fn stream(&mut self, stream: &Stream, time: i64, sight: Sight) {
        self.count_until(time);
        self.streams[std::mem::replace(&mut self.sights[stream.id], sight) as usize] -= 1;
        self.streams[sight as usize] += 1;
    }
}
