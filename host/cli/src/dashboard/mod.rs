//! The live dashboard. It draws from snapshots, so it can never slow a capture.
//!
//! | Module | Job |
//! |---|---|
//! | `history` | rates, from the counts in successive snapshots |
//! | `verdict` | one line on how the capture is going, and what to do about it |
//! | `overview` | the screen |

mod history;
mod overview;
mod verdict;

use std::io;
use std::path::Path;
use std::time::Duration;

use hwtrace_capture::Capture;
use hwtrace_capture::link::About;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};

use self::history::History;
use self::overview::Overview;

const FRAME_INTERVAL: Duration = Duration::from_millis(200);

/// Shows `capture` until it ends.
pub fn show(capture: &Capture, about: &About, dir: &Path) -> io::Result<()> {
    // A short file is done before a screen could be read.
    if !about.medium.is_live() && capture.ends_within(FRAME_INTERVAL) {
        return Ok(());
    }
    let shown =
        ratatui::try_init().and_then(|mut terminal| watch(&mut terminal, capture, about, dir));
    shown.and(ratatui::try_restore())
}

fn watch(
    terminal: &mut DefaultTerminal,
    capture: &Capture,
    about: &About,
    dir: &Path,
) -> io::Result<()> {
    let mut history = History::default();
    while !capture.ends_within(Duration::ZERO) {
        let (elapsed, snapshot) = capture.snapshot();
        history.push(elapsed, &snapshot);
        let overview = Overview {
            about,
            dir,
            elapsed,
            snapshot: &snapshot,
            history: &history,
        };
        terminal.draw(|frame| frame.render_widget(overview, frame.area()))?;
        if event::poll(FRAME_INTERVAL)?
            && let Event::Key(key) = event::read()?
            && is_quit(key)
        {
            capture.stop();
        }
    }
    Ok(())
}

/// In raw mode, Ctrl-C is a key and no signal.
fn is_quit(key: KeyEvent) -> bool {
    match key.code {
        KeyCode::Char('c') => key.modifiers.contains(KeyModifiers::CONTROL),
        code => code == KeyCode::Char('q'),
    }
}
