//! Zephyr's threads and interrupts, from the events of its CTF tracing.
//!
//! These name no processor, so one is assumed. Zephyr does not count what it drops, so an event may
//! lack its partner at any time.

use std::borrow::Cow;
use std::collections::HashMap;

use hwtrace_ctf::{DecodeError, Event, Scope};

use super::tracks::{Shows, Track, Tracks};
use crate::export::timeline::Kinds;

const SWITCHES: [&str; 2] = ["thread_switched_in", "thread_switched_out"];
const INTERRUPTS: [&str; 2] = ["isr_enter", "isr_exit"];

/// Further threads stay plain events: so many come only of damaged ids.
const MOST_THREADS: usize = 4096;

#[derive(Clone, Copy)]
pub enum Step {
    SwitchIn,
    SwitchOut,
    Interrupt,
    Return,
}

impl Step {
    /// What such events mean, if they are Zephyr's and their partners are exported too.
    pub fn of(event: &Event, kinds: &Kinds) -> Option<Self> {
        let (step, needed) = match event.class().name.as_str() {
            "thread_switched_in" => (Self::SwitchIn, SWITCHES),
            "thread_switched_out" => (Self::SwitchOut, SWITCHES),
            "isr_enter" => (Self::Interrupt, INTERRUPTS),
            "isr_exit" | "isr_exit_to_scheduler" => (Self::Return, INTERRUPTS),
            _ => return None,
        };
        let is_exported = |name: &str| {
            let mut classes = event.stream_class().events.iter();
            kinds.is_wanted(name) && classes.any(|class| class.name == name)
        };
        needed.into_iter().all(is_exported).then_some(step)
    }
}

/// What to draw for an event.
pub enum Slice {
    /// With the number of its name.
    Begin(Track, u64),
    End(Track),
}

/// What one stream has shown of its processor.
#[derive(Default)]
pub struct Processor {
    /// By id. A thread that is renamed, or whose memory a new one takes, gets another track.
    threads: HashMap<i128, Vec<Thread>>,
    thread_count: usize,
    /// The id and the track of the thread that was last switched in.
    running: Option<(i128, Track)>,
    /// With the number of the slices' name.
    interrupts: Option<(Track, u64)>,
}

struct Thread {
    name: String,
    track: Track,
    name_id: u64,
}

impl Processor {
    /// `None` is for an event that fits no slice.
    pub fn follow(
        &mut self,
        step: Step,
        event: &Event,
        time: u64,
        (tracks, group): (&mut Tracks, Track),
    ) -> Result<Option<Slice>, DecodeError> {
        Ok(match step {
            Step::SwitchIn => {
                self.cut(tracks, time, "a missing event");
                let Some((id, name)) = thread_of(event)? else {
                    return Ok(None);
                };
                let thread = self.thread(id, &name, tracks, group);
                self.running = thread.map(|(track, _)| (id, track));
                thread.map(|(track, name)| Slice::Begin(track, name))
            }
            Step::SwitchOut => {
                let id = thread_of(event)?.map(|(id, _)| id);
                let running = self.running.take_if(|(running, _)| Some(*running) == id);
                running.map(|(_, track)| Slice::End(track))
            }
            Step::Interrupt => {
                let (track, name) = *self.interrupts.get_or_insert_with(|| {
                    let track = tracks.add(Some(group), "interrupts", Shows::Slices);
                    (track, tracks.event_name("interrupt"))
                });
                Some(Slice::Begin(track, name))
            }
            Step::Return => (self.interrupts)
                .filter(|&(track, _)| tracks.depth(track) > 0)
                .map(|(track, _)| Slice::End(track)),
        })
    }

    pub fn cut(&mut self, tracks: &mut Tracks, time: u64, why: &str) {
        if let Some((_, track)) = self.running.take() {
            tracks.cut(track, time, why);
        }
        if let Some((track, _)) = self.interrupts {
            tracks.cut(track, time, why);
        }
    }

    /// The thread's track, and the number of its name.
    fn thread(
        &mut self,
        id: i128,
        name: &str,
        tracks: &mut Tracks,
        group: Track,
    ) -> Option<(Track, u64)> {
        let mut known = self.threads.get(&id).into_iter().flatten();
        if let Some(thread) = known.find(|thread| thread.name == name) {
            return Some((thread.track, thread.name_id));
        }
        if self.thread_count == MOST_THREADS {
            return None;
        }
        // Without `CONFIG_THREAD_NAME` every thread is "unknown".
        let (short, long) = match name {
            "" | "unknown" => (format!("{id:#x}"), format!("{id:#x}")),
            _ => (name.to_owned(), format!("{name} {id:#x}")),
        };
        let threads = tracks.named(group, "threads", Shows::Slices);
        let (track, name_id) = (
            tracks.add(Some(threads), &long, Shows::Slices),
            tracks.event_name(&short),
        );
        self.thread_count += 1;
        self.threads.entry(id).or_default().push(Thread {
            name: name.to_owned(),
            track,
            name_id,
        });
        Some((track, name_id))
    }
}

/// The id and the name. Older versions of Zephyr send no name.
fn thread_of<'a>(event: &Event<'a>) -> Result<Option<(i128, Cow<'a, str>)>, DecodeError> {
    let (mut id, mut name) = (None, None);
    event.leaves(Scope::Payload, |leaf| match leaf.field.name.as_str() {
        "thread_id" => id = leaf.value.integer(),
        "name" => name = leaf.value.text(),
        _ => {}
    })?;
    Ok(id.map(|id| (id, name.unwrap_or_default())))
}
