//! The dashboard, on a running capture or on a stored trace.
//!
//! ```text
//! snapshots, tap -> live   -\                      keys
//!                            >- subject -> views <- state <- terminal
//! trace folder   -> stored -/
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `subject` | what the views need to know; `live` and `stored` provide it |
//! | `digest` | counts, series and latencies, from events |
//! | `row`, `filter` | an event as text, and which are listed |
//! | `log` | losses, resets and reconnects |
//! | `state` | where the user is, and what each key does |
//! | `views` | the screen |
//! | `terminal` | takes the terminal, and gives it back whatever happens |
//!
//! A capture never waits for any of this.

mod digest;
mod filter;
mod live;
mod log;
mod row;
mod state;
mod stored;
mod subject;
mod terminal;
#[cfg(test)]
mod tests;
mod views;

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use hwtrace_capture::link::About;
use hwtrace_capture::{Capture, Tap};
use hwtrace_ctf::Trace;
use jiff::tz::TimeZone;

use self::live::Live;
use self::state::{Request, State};
use self::stored::Stored;
use self::subject::Subject;

const FRAME_INTERVAL: Duration = Duration::from_millis(200);

/// While the user waits for a search or a zoom.
const BUSY_INTERVAL: Duration = Duration::from_millis(40);

/// Shows `capture` until it ends.
pub fn watch(capture: &Capture, tap: Tap, about: &About, dir: &Path) -> io::Result<()> {
    // A short file is done before a screen could be read.
    if !about.medium.is_live() && capture.ends_within(FRAME_INTERVAL) {
        return Ok(());
    }
    terminal::with(|terminal| {
        let mut live = Live::new(about.clone(), dir, TimeZone::system());
        let (mut state, mut next_intake) = (State::default(), Instant::now());
        while !capture.ends_within(Duration::ZERO) {
            if Instant::now() >= next_intake {
                let (elapsed, snapshot) = capture.snapshot();
                live.take(elapsed, snapshot, &tap.take());
                next_intake = Instant::now() + FRAME_INTERVAL;
            }
            terminal.draw(|area, buffer| views::draw(&mut live, &mut state, area, buffer))?;
            for key in terminal.keys(next_intake)? {
                match state.press(key, &mut live) {
                    Some(Request::Quit) => capture.stop(),
                    Some(Request::Trigger) => capture.trigger("the key t"),
                    Some(Request::Order(order)) => match capture.control() {
                        Some(control) => control.order(order),
                        None => state.message = Some("This link cannot send to the device.".into()),
                    },
                    None => {}
                }
            }
        }
        Ok(())
    })
}

/// Shows the `trace` in `dir` until the user leaves.
pub fn browse(trace: Trace, dir: &Path) -> io::Result<()> {
    let mut stored = Stored::new(trace, dir, TimeZone::system());
    terminal::with(|terminal| {
        let mut state = State::default();
        loop {
            terminal.draw(|area, buffer| views::draw(&mut stored, &mut state, area, buffer))?;
            let interval = match stored.is_busy() {
                true => BUSY_INTERVAL,
                false => FRAME_INTERVAL,
            };
            for key in terminal.keys(Instant::now() + interval)? {
                if state.press(key, &mut stored) == Some(Request::Quit) {
                    return Ok(());
                }
            }
        }
    })
}
