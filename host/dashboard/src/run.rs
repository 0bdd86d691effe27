//! A dashboard on the terminal.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hwtrace_analysis::{Elf, StoredTrace};
use hwtrace_capture::{Capture, Options, Tap};
use jiff::tz::TimeZone;

use crate::dashboard::Dashboard;
use crate::live::{Links, LiveModel};
use crate::model::Model;
use crate::state::Request;
use crate::stored::StoredModel;
use crate::terminal;

const FRAME_INTERVAL: Duration = Duration::from_millis(200);

/// While the user waits for a search or a zoom.
const BUSY_INTERVAL: Duration = Duration::from_millis(40);

/// Shows a `capture` that was started with these `options`, until it ends.
pub fn watch(
    capture: &Capture,
    tap: Tap,
    links: &Links,
    options: &Options,
    elf: Option<Arc<Elf>>,
) -> io::Result<()> {
    // A short file is done before a screen could be read.
    if !links.is_live() && capture.ends_within(FRAME_INTERVAL) {
        return Ok(());
    }
    terminal::with(|terminal| {
        let model = LiveModel::new(links.clone(), options, TimeZone::system()).with_elf(elf);
        let (mut dashboard, mut next_intake) = (Dashboard::new(model), Instant::now());
        while !capture.ends_within(Duration::ZERO) {
            if Instant::now() >= next_intake {
                let (elapsed, snapshot) = capture.snapshot();
                dashboard.model.take(elapsed, snapshot, &tap.take());
                next_intake = Instant::now() + FRAME_INTERVAL;
            }
            terminal.draw(|area, buffer| dashboard.draw(area, buffer))?;
            for key in terminal.keys(next_intake)? {
                match dashboard.press(key) {
                    Some(Request::Quit) => capture.stop(),
                    Some(Request::Trigger) => capture.trigger("the key t"),
                    Some(Request::Order(order)) => match capture.control() {
                        Some(control) => control.order(order),
                        None => dashboard.say("This link cannot send to the device."),
                    },
                    None => {}
                }
            }
        }
        Ok(())
    })
}

/// Shows the `trace` in `dir` until the user leaves.
pub fn browse(trace: StoredTrace, dir: &Path) -> io::Result<()> {
    let mut dashboard = Dashboard::new(StoredModel::new(trace, dir, TimeZone::system()));
    terminal::with(|terminal| {
        loop {
            terminal.draw(|area, buffer| dashboard.draw(area, buffer))?;
            let interval = match dashboard.model.is_busy() {
                true => BUSY_INTERVAL,
                false => FRAME_INTERVAL,
            };
            for key in terminal.keys(Instant::now() + interval)? {
                if dashboard.press(key) == Some(Request::Quit) {
                    return Ok(());
                }
            }
        }
    })
}
