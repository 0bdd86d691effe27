//! Which thread each of a stream's processors runs, from Zephyr's and Linux's switches.

use std::collections::BTreeMap;

use crate::catalog::Switch;
use crate::observer::{Cut, Observer, Thread, ThreadRun};
use crate::stream::Stream;
use crate::value::Value;

/// Events that name more processors than this are damaged, and those are not followed.
const PROCESSORS: usize = 4096;

/// By `cpu_id`: the thread that runs, and since when. A processor that has shown no switch is absent.
#[derive(Clone, Default)]
pub struct Processors(BTreeMap<Option<u64>, Option<(Thread, i64)>>);

impl Processors {
    /// The id of the thread that a processor runs.
    #[inline]
    pub fn thread(&self, cpu: Option<u64>) -> Option<u64> {
        Some(self.0.get(&cpu)?.as_ref()?.0.id)
    }

    /// Follows a switch. If the thread that leaves was not known to run, it gives that one's id.
    pub fn switch(
        &mut self,
        switch: Switch,
        row: &[Value],
        (stream, cpu, time): (&Stream, Option<u64>, i64),
        observer: &mut impl Observer,
    ) -> Option<u64> {
        if self.0.len() == PROCESSORS && !self.0.contains_key(&cpu) {
            return None;
        }
        let thread = |(id, name): (usize, Option<usize>)| {
            let id = row[id].integer().unwrap_or(0) as u64;
            let name = match name.map(|name| &row[name]) {
                // Without `CONFIG_THREAD_NAME`, Zephyr calls every thread "unknown".
                Some(Value::Text(name)) if !matches!(&**name, "" | "unknown") => name.clone(),
                _ => format!("{id:#x}").into(),
            };
            Thread { id, name }
        };
        let leaves = switch
            .from
            .and_then(|(id, _)| Some(row[id].integer()? as u64));
        let next = switch.to.map(|to| (thread(to), time));
        let Some((thread, begin)) = self.0.insert(cpu, next).flatten() else {
            return leaves;
        };
        observer.thread(&ThreadRun {
            stream,
            cpu,
            thread: &thread,
            begin,
            end: time,
            cut: (leaves != Some(thread.id)).then_some(Cut::Ambiguous),
        });
        None
    }

    /// Tells of each running thread as if it were cut now.
    pub fn tell_cut(&self, stream: &Stream, time: i64, cut: Cut, observer: &mut impl Observer) {
        for (&cpu, running) in &self.0 {
            if let Some((thread, begin)) = running {
                observer.thread(&ThreadRun {
                    stream,
                    cpu,
                    thread,
                    begin: *begin,
                    end: time,
                    cut: Some(cut),
                });
            }
        }
    }
}
