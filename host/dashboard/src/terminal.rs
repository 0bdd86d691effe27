//! Takes the terminal, and gives it back after an error, a panic or a signal too.

use std::io::{self, BufWriter, Stdout};
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Instant;
use std::{env, thread};

use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute, terminal};
use ratatui::layout::Rect;
use ratatui::style::Color;

/// In raw mode this is a key and no signal. So a signal is given as this key.
pub const INTERRUPT: KeyEvent = KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL);

pub struct Terminal {
    /// Dropping it would print, and so panic, on a terminal that has been closed.
    screen: ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    events: Receiver<Event>,
    is_signalled: Arc<AtomicBool>,
    has_colour: bool,
}

/// Does `work` on the terminal. A panic in it becomes an error, so that a capture can go on.
pub fn with(work: impl FnOnce(&mut Terminal) -> io::Result<()>) -> io::Result<()> {
    // A message on the alternate screen would vanish with it.
    let (message, usual_hook) = (Arc::new(Mutex::new(None)), panic::take_hook());
    panic::set_hook(Box::new({
        let message = Arc::clone(&message);
        move |panic| drop(message.lock().map(|mut m| m.replace(panic.to_string())))
    }));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(&mut Terminal::take()?)));
    panic::set_hook(usual_hook);

    // These fail only where nobody is left to see it.
    let _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
    let _ = terminal::disable_raw_mode();
    match (outcome, message.lock().ok().and_then(|mut m| m.take())) {
        (Ok(outcome), None) => outcome,
        (_, message) => Err(io::Error::other(format!(
            "a bug in hwtrace: {}",
            message.unwrap_or_default()
        ))),
    }
}

impl Terminal {
    fn take() -> io::Result<Self> {
        let is_signalled = Arc::default();
        for &signal in signal_hook::consts::TERM_SIGNALS {
            signal_hook::flag::register(signal, Arc::clone(&is_signalled))?;
        }
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGHUP, Arc::clone(&is_signalled))?;
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen)?;

        // Crossterm's `read` never returns once the terminal has been closed.
        let (sender, events) = mpsc::channel();
        thread::spawn(move || while event::read().is_ok_and(|event| sender.send(event).is_ok()) {});
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        Ok(Self {
            screen: ManuallyDrop::new(ratatui::Terminal::new(backend)?),
            events,
            is_signalled,
            has_colour: env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
        })
    }

    pub fn draw(&mut self, paint: impl FnOnce(Rect, &mut Buffer)) -> io::Result<()> {
        let drawn = self.screen.draw(|frame| {
            paint(frame.area(), frame.buffer_mut());
            if !self.has_colour {
                for cell in &mut frame.buffer_mut().content {
                    cell.set_fg(Color::Reset).set_bg(Color::Reset);
                }
            }
        });
        drawn.map(drop)
    }

    /// Waits for keys or a resize, at most `until` then.
    pub fn keys(&self, until: Instant) -> io::Result<Vec<KeyEvent>> {
        let first =
            match (self.events).recv_timeout(until.saturating_duration_since(Instant::now())) {
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(io::Error::other("no key can be read"));
                }
                first => first.ok(),
            };
        let events = first.into_iter().chain(self.events.try_iter());
        let keys = events.filter_map(|event| event.as_key_press_event());
        let signal = self.is_signalled.swap(false, Ordering::Relaxed);
        Ok(keys.chain(signal.then_some(INTERRUPT)).collect())
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    /// It runs itself again under `script`, which gives it a terminal.
    #[test]
    fn a_panic_gives_the_terminal_back_and_becomes_an_error() {
        if env::var_os("IN_SCRIPT").is_some() {
            let error = with(|terminal| terminal.draw(|_, _| panic!("a slip"))).unwrap_err();
            return println!("went on after {error}");
        }
        let output = Command::new("script")
            .args([
                "-qc",
                "\"$IN_SCRIPT\" --nocapture a_panic_gives; stty -a",
                "/dev/null",
            ])
            .env("IN_SCRIPT", env::current_exe().unwrap())
            .stdin(Stdio::null())
            .output();
        let screen = String::from_utf8(output.expect("script is installed").stdout).unwrap();
        let (_, afterwards) = screen.split_once("\x1b[?1049l\x1b[?25h").expect(&screen);
        for phrase in ["went on after a bug in hwtrace", "a slip", " icanon"] {
            assert!(afterwards.contains(phrase), "{screen}");
        }
    }
}
