//! A waveform, for GTKWave and Surfer.
//!
//! `declare` gives each group of streams its signals, and `dump` spells their changes. A value
//! holds until the next, and is unknown from a loss on. Changes that lie ahead, such as the end of
//! a pulse, wait in a queue.

mod declare;
mod dump;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::Write;
use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use hwtrace_ctf::Record;
use jiff::Timestamp;

use super::columns::{Cell, Layout};
use super::names::{Names, identifier};
use super::origin::{self, Origin};
use super::timeline::{Kinds, View};
use super::{Job, Loss, PerClass, spill};
use crate::figures::plural;
use crate::sources::OpenSpans;
use declare::Scope;
use dump::Dump;

pub struct Vcd<'a> {
    dump: Dump,
    out: &'a mut dyn Write,
    zero: i64,
    groups: Vec<Group>,
    classes: PerClass<Class>,
    /// Each with the index of its span.
    spans: OpenSpans<usize>,
    /// The time of each, and its group.
    ahead: BinaryHeap<Reverse<(u64, Change, usize)>>,
    /// How many events are earlier than what has been written.
    late: u64,
}

struct Class {
    layout: Layout,
    probe: usize,
    cycle_ns: u64,
}

/// Those of one time are made in this order, and only a fall comes after that time's events.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Forget,
    Settle,
    /// Of the probe with this index.
    Fall(usize),
}

struct Group {
    scope: Scope,
    counts_losses: bool,
    is_live: bool,
    /// The first time after its last event.
    free_from: u64,
    lossy_until: u64,
    /// When its values are to become unknown.
    forgets_at: Option<u64>,
    /// For each probe, whether its values are known, and when its pulse ends.
    is_known: Vec<bool>,
    falls_at: Vec<Option<u64>>,
    /// For each span, how many are open.
    open: Vec<u64>,
}

impl<'a> Vcd<'a> {
    pub fn new(job: &Job, origins: &[Origin], out: &'a mut dyn Write) -> Result<Self> {
        let (mut dump, zero) = (Dump::default(), job.trace.begin().unwrap_or(0));
        let date = Timestamp::from_nanosecond(zero.into())?;
        dump.line(format_args!("$date {date:.9} $end"));
        dump.line(concat!(
            "$version hwtrace ",
            env!("CARGO_PKG_VERSION"),
            " $end"
        ));
        dump.line("$timescale 1ns $end");
        let mut members = vec![Vec::new(); origin::groups(origins).count()];
        for (stream, origin) in job.trace.streams().iter().zip(origins) {
            members[origin.group].push(stream);
        }
        let (mut names, mut kinds, mut groups) = (Names::default(), Kinds::new(job), Vec::new());
        for (origin, streams) in origin::groups(origins).zip(members) {
            let name = names.claim(&identifier(&origin.group_name));
            dump.line(format_args!("$scope module {name} $end"));
            let scope = Scope::new(&mut dump, &streams, &mut kinds);
            groups.push(Group::new(scope, origin.counts_losses));
            dump.line("$upscope $end");
        }
        dump.start();
        Ok(Self {
            dump,
            out,
            zero,
            groups,
            classes: PerClass::new(origins.len()),
            spans: OpenSpans::default(),
            ahead: BinaryHeap::new(),
            late: 0,
        })
    }

    /// Makes the changes that come before the events of `time`.
    #[inline]
    fn catch_up(&mut self, time: u64) {
        while let Some(&Reverse((due, change, group))) = self.ahead.peek()
            && (due, change) <= (time, Change::Settle)
        {
            self.ahead.pop();
            let (group, dump) = (&mut self.groups[group], &mut self.dump);
            match change {
                Change::Forget if group.forgets_at == Some(due) => {
                    dump.move_to(due);
                    group.forget(dump);
                }
                Change::Settle if group.lossy_until == due => {
                    dump.move_to(due);
                    group.settle(dump);
                }
                Change::Fall(probe) if group.falls_at[probe] == Some(due) => {
                    dump.move_to(due);
                    group.fall(dump, probe);
                }
                _ => {}
            }
        }
    }

    /// Makes a group's values unknown from `time` on, or just after it where that would hide an
    /// event. Returns when.
    fn interrupt(&mut self, index: usize, time: u64) -> u64 {
        self.catch_up(time);
        self.spans.abandon(index);
        let group = &mut self.groups[index];
        let time = time.max(group.free_from).max(self.dump.now);
        group.forgets_at = Some(time);
        self.ahead.push(Reverse((time, Change::Forget, index)));
        time
    }
}

impl View for Vcd<'_> {
    fn zero(&self) -> i64 {
        self.zero
    }

    fn begin(&mut self, group: usize, time: u64) {
        self.catch_up(time);
        self.dump.move_to(time);
        self.groups[group].is_live = true;
        self.groups[group].settle(&mut self.dump);
    }

    #[inline]
    fn event(&mut self, index: usize, time: u64, record: &Record) -> Result<()> {
        self.late += u64::from(time < self.dump.now);
        let time = time.max(self.dump.now);
        self.catch_up(time);
        let (group, dump) = (&mut self.groups[index], &mut self.dump);
        dump.move_to(time);
        if group.forgets_at.is_some() {
            group.forget(dump);
        }
        group.free_from = time.saturating_add(1);

        let class = (self.classes).get(record, || Class::new(record, &group.scope))?;
        let probe = &group.scope.probes[class.probe];
        group.is_known[class.probe] = true;
        (class.layout).read(&record.event, |at, cell| dump.set(probe.values[at], &cell))?;
        if let Some(valid) = probe.valid {
            let fall = time.saturating_add(class.cycle_ns);
            let before = group.falls_at[class.probe].replace(fall);
            if before.is_none() {
                dump.bit(valid, Some(true));
            }
            if before != Some(fall) {
                (self.ahead).push(Reverse((fall, Change::Fall(class.probe), index)));
            }
        }
        if let &Some((ref edge, span)) = &probe.edge {
            let (key, open) = (edge.key(&record.event)?, &mut group.open);
            if edge.is_begin {
                self.spans.begin(index, key, || {
                    open[span] += 1;
                    span
                });
            } else if let Some(span) = self.spans.end(index, key) {
                open[span] -= 1;
            }
            dump.set(group.scope.spans[span], &Cell::Unsigned(open[span]));
        }
        Ok(spill(&mut dump.text, self.out)?)
    }

    fn loss(&mut self, index: usize, times: RangeInclusive<u64>, _: &Loss) -> Result<()> {
        let since = self.interrupt(index, *times.start());
        let until = &mut self.groups[index].lossy_until;
        *until = since.saturating_add(1).max(*times.end()).max(*until);
        self.ahead.push(Reverse((*until, Change::Settle, index)));
        Ok(spill(&mut self.dump.text, self.out)?)
    }

    fn end(&mut self, group: usize, time: u64) {
        self.interrupt(group, time);
        self.groups[group].is_live = false;
    }

    fn finish(mut self) -> Result<Vec<String>> {
        self.catch_up(u64::MAX);
        self.out.write_all(&self.dump.text)?;
        let late = format!(
            "time steps back, which a VCD cannot show: it has {} too late",
            plural(self.late, "event")
        );
        Ok(Vec::from_iter((self.late > 0).then_some(late)))
    }
}

impl Class {
    fn new(record: &Record, scope: &Scope) -> Result<Self> {
        let (layout, name) = (Layout::of(&record.event), &record.event.class().name);
        let probe = scope.find(name, &layout).with_context(|| {
            format!(
                "the stream that begins in {} declares {name:?} in more than one way; \
                 export its traces one at a time",
                record.stream.path().display()
            )
        })?;
        Ok(Self {
            layout,
            probe,
            cycle_ns: declare::cycle_ns(record.stream),
        })
    }
}

impl Group {
    fn new(scope: Scope, counts_losses: bool) -> Self {
        Self {
            counts_losses,
            is_live: false,
            free_from: 0,
            lossy_until: 0,
            forgets_at: None,
            is_known: vec![false; scope.probes.len()],
            falls_at: vec![None; scope.probes.len()],
            open: vec![0; scope.spans.len()],
            scope,
        }
    }

    /// The level of a pulse's wire between events: low only if none can have been missed.
    #[inline]
    fn rest(&self, now: u64) -> Option<bool> {
        (self.is_live && now >= self.lossy_until).then_some(false)
    }

    #[inline]
    fn fall(&mut self, dump: &mut Dump, probe: usize) {
        self.falls_at[probe] = None;
        if let Some(valid) = self.scope.probes[probe].valid {
            dump.bit(valid, self.rest(dump.now));
        }
    }

    fn forget(&mut self, dump: &mut Dump) {
        self.forgets_at = None;
        for (probe, is_known) in self.scope.probes.iter().zip(&mut self.is_known) {
            if std::mem::take(is_known) {
                probe.values.iter().for_each(|&value| dump.unknown(value));
            }
        }
        self.scope.spans.iter().for_each(|&open| dump.unknown(open));
        self.open.fill(0);
        self.settle(dump);
    }

    /// Sets the wires that depend on whether something is being lost.
    fn settle(&self, dump: &mut Dump) {
        let rest = self.rest(dump.now);
        let loss = match dump.now < self.lossy_until {
            true => Some(true),
            false => rest.filter(|_| self.counts_losses),
        };
        dump.bit(self.scope.loss, loss);
        for (probe, fall) in self.scope.probes.iter().zip(&self.falls_at) {
            if let (Some(valid), None) = (probe.valid, fall) {
                dump.bit(valid, rest);
            }
        }
    }
}
