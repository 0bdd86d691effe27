//! A slice for each stretch in which a program counter's samples lie in one function.

use foldhash::HashMap;
use hwtrace_analysis::figures::printable;
use hwtrace_analysis::{Event, Stream, StreamId, sampled_field};
use hwtrace_query::SubjectId;

use super::tracks::{Slice, Tracks};

#[derive(Default)]
pub struct Functions {
    /// The function of each program counter's last sample, and its slice.
    current: HashMap<(StreamId, SubjectId), (String, Slice)>,
}

impl Functions {
    /// A sample stands for the time until the next.
    #[inline]
    pub fn sample(&mut self, event: &Event, tracks: &mut Tracks) {
        let Some(elf) = &event.stream.elf else {
            return;
        };
        let Some(field) = sampled_field(event.about) else {
            return;
        };
        let address = event
            .raw
            .field(&event.about.fields[field].name)
            .ok()
            .flatten();
        let function = address.and_then(|it| elf.function(it.integer()? as u64));
        let key = (event.stream.id, event.subject);
        if self.current.get(&key).map(|(name, _)| name.as_str()) == function {
            return;
        }
        self.stop(event.stream, event.subject, event.time, tracks);
        if let Some(function) = function {
            let parent = tracks.parent(event.stream, None);
            let row = tracks.row(parent, &format!("{}.function", event.about.name));
            let name = tracks.event_name(&printable(function));
            let slice = tracks.begin(row, event.time, |mut details| details.name(name));
            self.current.insert(key, (function.to_owned(), slice));
        }
    }

    /// It is not known where a program counter lies from now on.
    pub fn stop(&mut self, stream: &Stream, subject: SubjectId, time: i64, tracks: &mut Tracks) {
        if let Some((_, slice)) = self.current.remove(&(stream.id, subject)) {
            tracks.end(slice, time, |_| {});
        }
    }
}
