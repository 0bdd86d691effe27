//! Following a capture in plain lines on standard error, as a log file wants them.

use std::mem;

use std::time::Duration;

use hwtrace_capture::control::{Activity, Device, TriggerState};
use hwtrace_capture::{Capture, Notice, Options, Snapshot, Trouble};
use hwtrace_dashboard::Links;

use super::report;
use crate::{advice, console};
use hwtrace_analysis::figures::{bytes, clock, count};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Lines begin a second apart, and draw apart to this, so that a week's log stays readable.
const LONGEST_INTERVAL: Duration = Duration::from_secs(60);

pub struct Progress<'a> {
    links: &'a Links,
    options: &'a Options,
    /// How many notices have been told.
    told: u64,
    is_stalled: bool,
    /// Those that have been told, each with its link.
    troubles: Vec<(usize, mem::Discriminant<Trouble>)>,
}

impl<'a> Progress<'a> {
    pub fn new(links: &'a Links, options: &'a Options) -> Self {
        Self {
            links,
            options,
            told: 0,
            is_stalled: false,
            troubles: Vec::new(),
        }
    }

    /// Prints until the capture ends.
    pub fn follow(&mut self, capture: &Capture) {
        if capture.ends_within(Duration::ZERO) {
            return;
        }
        if self.links.is_live() {
            let (name, dir) = (self.links.names(), self.options.dir.display());
            console::line(format_args!("Capturing {name} into {dir}. Ctrl-C stops."));
        }
        let mut next_line = Duration::from_secs(1);
        while !capture.ends_within(POLL_INTERVAL) {
            let (elapsed, snapshot) = capture.snapshot();
            self.tell_news(&snapshot);
            self.tell_stall(&snapshot);
            if elapsed >= Trouble::GRACE {
                self.tell_trouble(&snapshot);
            }
            if elapsed >= next_line {
                console::line(line(elapsed, &snapshot));
                next_line =
                    elapsed + (elapsed / 10).clamp(Duration::from_secs(1), LONGEST_INTERVAL);
            }
        }
    }

    /// Tells the notices that are new, but for losses, which the counts show.
    pub fn tell_news(&mut self, snapshot: &Snapshot) {
        let fresh = (snapshot.noticed - self.told) as usize;
        let notices = &snapshot.notices[snapshot.notices.len().saturating_sub(fresh)..];
        for stamped in notices.iter().filter(|stamped| !stamped.notice.is_loss()) {
            match &stamped.notice {
                Notice::Trigger { .. } | Notice::Stopping { .. } => console::line(stamped),
                Notice::Warning {
                    remedy: Some(remedy),
                    ..
                } => {
                    let link = self
                        .options
                        .devices
                        .iter()
                        .position(|it| it.name == stamped.device);
                    let advice =
                        advice::of_remedy(remedy, self.links.abouts[link.unwrap_or(0)].medium);
                    console::warning(format_args!("{stamped}\n{advice}"));
                }
                _ => console::warning(stamped),
            }
        }
        self.told = snapshot.noticed;
    }

    fn tell_stall(&mut self, snapshot: &Snapshot) {
        if !mem::replace(&mut self.is_stalled, snapshot.stalled.is_some()) && self.is_stalled {
            console::warning("the disk has stalled; reading pauses once the buffers are full");
        }
    }

    fn tell_trouble(&mut self, snapshot: &Snapshot) {
        let told = mem::take(&mut self.troubles);
        for (link, trouble) in &snapshot.troubles {
            let (kind, about) = (
                (*link, mem::discriminant(trouble)),
                &self.links.abouts[*link],
            );
            if !told.contains(&kind) {
                let from = (self.links.abouts.len() > 1).then(|| format!(" from {}", about.name));
                let advice = advice::of_trouble(trouble, about.medium);
                console::warning(format_args!(
                    "so far{}, {}\n{advice}",
                    from.unwrap_or_default(),
                    trouble.cause()
                ));
            }
            self.troubles.push(kind);
        }
    }
}

fn line(elapsed: Duration, snapshot: &Snapshot) -> String {
    let totals = &snapshot.totals;
    let (time, received, events) = (
        clock(elapsed),
        bytes(totals.bytes),
        count(totals.counts.events),
    );
    let activity = snapshot.device.as_ref().and_then(Device::activity);
    let waits = |it: &Activity| matches!(it, Activity::Loading | Activity::In(TriggerState::Armed));
    let trigger = activity
        .filter(waits)
        .map(|it| format!("; the trigger is {it}"));
    match totals.counts.packets {
        _ if snapshot.away.is_some() => {
            format!("{time}  {received}, {events} events, waiting for the device")
        }
        0 => format!("{time}  {received}, no packet yet"),
        _ if snapshot.is_holding => {
            let losses = report::losses(totals);
            format!("{time}  {received}, {events} events, {losses}; waiting for a trigger")
        }
        _ => format!(
            "{time}  {received}, {events} events, {}{}",
            report::losses(totals),
            trigger.unwrap_or_default()
        ),
    }
}
