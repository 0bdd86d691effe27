//! The log of what a trace shows.

use hwtrace_analysis::{Event, Loss, Mark, MarkKind, Missing, Observer, Stream};

use crate::list::row::Places;
use crate::log::{self, Entry, Health};

/// The log takes this many losses, and as many other entries. The list of events has all.
const ENTRIES: usize = 10_000;

pub struct Logger {
    pub log: Vec<Entry>,
    /// How many entries are no loss, and how many are.
    counts: [usize; 2],
    places: Places,
}

impl Logger {
    pub fn new() -> Self {
        Self {
            log: Vec::new(),
            counts: [0; 2],
            places: Places::new(true),
        }
    }

    #[cold]
    pub fn add(&mut self, entry: Entry) {
        let (count, before) = (
            &mut self.counts[usize::from(entry.is_loss())],
            self.log.len(),
        );
        let rest = match entry.is_loss() {
            true => "later losses are not listed; /loss finds them",
            false => "later triggers and resets are not listed; /trigger|reset finds them",
        };
        match *count {
            ..ENTRIES => entry.join(&mut self.log),
            ENTRIES => self
                .log
                .push(Entry::new(entry.time, Health::Doubtful, rest)),
            _ => {}
        }
        *count += self.log.len() - before;
    }
}

impl Observer for Logger {
    #[inline(always)]
    fn event(&mut self, event: &Event) {
        if self.places.steps_back(event) {
            let text = format!("{}: time steps back", event.stream.full_name());
            self.add(Entry::new(event.time, Health::Doubtful, &text));
        }
    }

    fn loss(&mut self, stream: &Stream, loss: &Loss) {
        let (kind, count) = match loss.missing {
            Missing::Events(count) => (log::Loss::EventsDiscarded, count),
            Missing::Packets(count) => (log::Loss::PacketsLost, count),
            // The reader's error says more.
            Missing::Unreadable => return,
        };
        let time = loss.between.map_or(0, |(begin, _)| begin);
        self.add(Entry::of_loss(time, kind, count, &stream.full_name()));
    }

    fn mark(&mut self, mark: &Mark) {
        let text = match mark.kind {
            MarkKind::Reset => format!("the device was reset: {}", log::marked(mark)),
            MarkKind::Trigger(_) => format!("triggered {}", log::marked(mark)),
        };
        self.add(Entry::new(mark.time, Health::Doubtful, &text));
    }
}
