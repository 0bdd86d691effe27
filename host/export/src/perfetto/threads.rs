//! A slice for each stretch in which a thread ran.

use foldhash::HashMap;
use hwtrace_analysis::{Event, StreamId, Thread, ThreadRun};

use super::spans::cause;
use super::tracks::{Row, Shows, Track, Tracks};
use crate::cell::Cell;

/// Further threads share one row, and further processors have their cycles worked out: so many
/// come only of damaged ids.
const MOST: usize = 4096;

#[derive(Default)]
pub struct Threads {
    /// By their parents: the row of each processor, and where there are none, of each thread.
    processors: HashMap<Track, Row>,
    threads: HashMap<Track, HashMap<Thread, Row>>,
    /// The time and the cycle of each processor's last switch.
    switches: HashMap<(StreamId, Option<u64>), (i64, u64)>,
    /// The number of the argument's name.
    thread_id: Option<u64>,
}

impl Threads {
    /// Takes an event that may begin a thread's next stretch.
    pub fn switch(&mut self, event: &Event) {
        if self.switches.len() > MOST {
            self.switches.clear();
        }
        let key = (event.stream.id, event.cpu());
        self.switches.insert(key, (event.time, event.raw.clock()));
    }

    pub fn draw(&mut self, run: &ThreadRun, tracks: &mut Tracks) {
        let row = self.row(run, tracks);
        let cycle = match self.switches.get(&(run.stream.id, run.cpu)) {
            Some(&(time, cycle)) if time == run.begin => cycle,
            _ => tracks.cycle_at(run.stream, run.begin),
        };
        let thread_id = *(self.thread_id).get_or_insert_with(|| tracks.argument_name("thread_id"));
        tracks.slice(row, (run.begin, run.end), |mut details| {
            details.spell_name(&run.thread.name);
            details.cycle(cycle);
            details.argument(thread_id, &Cell::Unsigned(run.thread.id));
            if let Some(cut) = run.cut {
                details.cut_short_by(cause(cut));
            }
        });
    }

    fn row(&mut self, run: &ThreadRun, tracks: &mut Tracks) -> Row {
        let (parent, thread) = (tracks.parent(run.stream, run.cpu), run.thread);
        let rows = self.threads.entry(parent).or_default();
        if let Some(&row) = rows.get(thread) {
            return row;
        }
        if run.cpu.is_some() || rows.len() == MOST {
            let known = self.processors.entry(parent);
            return *known.or_insert_with(|| tracks.row(parent, "threads"));
        }
        let (id, all) = (
            format!("{:#x}", thread.id),
            tracks.named(Some(parent), "threads", Shows::Slices),
        );
        let row = match *thread.name == id {
            true => tracks.row(all, &id),
            false => tracks.row(all, &format!("{} {id}", thread.name)),
        };
        *rows.entry(thread.clone()).or_insert(row)
    }
}
