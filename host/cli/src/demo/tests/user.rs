//! Someone at a dashboard, which shows the lossy demo with no terminal and no clock.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};
use std::{env, fs, thread};

use hwtrace_analysis::{Orders, StoredTrace};
use hwtrace_capture::{Input, Options, Session, Tap};
use hwtrace_ctf::Trace;
use hwtrace_dashboard::{Dashboard, Links, LiveModel, Model, StoredModel};
use hwtrace_link::Link;
use jiff::tz::TimeZone;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::style::Modifier;
use tempfile::TempDir;

use crate::demo::{Demo, DemoLink};

const FRAME: Duration = Duration::from_millis(200);

/// 2026-01-01 12:00.
const NOON: Duration = Duration::from_secs(1_767_268_800);

/// One who waits for each search to end.
pub struct User<M>(pub Dashboard<M>);

/// Captures so many frames. `before` each, it is told that one's number from 0.
pub fn capture_with(
    frames: u32,
    mut before: impl FnMut(u32, &mut User<LiveModel>),
) -> (User<LiveModel>, TempDir) {
    let (dir, (inlet, tap)) = (tempfile::tempdir().unwrap(), Tap::open());
    let options = Options::new(dir.path());

    let mut session = Session::create(&options, None, Some(inlet)).unwrap();
    let links = Links {
        abouts: vec![DemoLink::new(true, FRAME).about()],
        advice: crate::advice::of_trouble,
    };
    let model = LiveModel::new(links, &Options::new("out"), TimeZone::UTC);
    let (mut device, mut user) = (Demo::new(true), User(Dashboard::new(model)));
    for frame in 0..frames {
        before(frame, &mut user);
        let (elapsed, mut bytes) = (FRAME * (frame + 1), Vec::new());
        device.run_until(elapsed, &mut bytes);
        for input in [Input::Bytes(&bytes[..]), Input::Tick] {
            session
                .take(0, &input, UNIX_EPOCH + NOON + elapsed)
                .unwrap();
        }
        session.feed_tap();
        (user.0.model).take(elapsed, Arc::new(session.snapshot()), &tap.take());
    }
    session.finish().unwrap();
    (user, dir)
}

pub fn capture(frames: u32) -> (User<LiveModel>, TempDir) {
    capture_with(frames, |_, _| {})
}

pub fn trace(dir: &TempDir) -> StoredTrace {
    StoredTrace::new(Trace::open(dir.path()).unwrap(), dir.path(), Orders::new())
}

pub fn view(dir: &TempDir) -> User<StoredModel> {
    User(Dashboard::new(StoredModel::new(
        trace(dir),
        dir.path(),
        TimeZone::UTC,
    )))
}

impl<M: Model> User<M> {
    /// `↑↓←→⇱⇲` are the arrows, Home and End.
    pub fn presses(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            self.draw(80, 24);
            let key = match key {
                '\n' => KeyCode::Enter,
                '\x1b' => KeyCode::Esc,
                '↑' => KeyCode::Up,
                '↓' => KeyCode::Down,
                '←' => KeyCode::Left,
                '→' => KeyCode::Right,
                '⇱' => KeyCode::Home,
                '⇲' => KeyCode::End,
                _ => KeyCode::Char(key),
            };
            assert_eq!(self.0.press(key.into()), None);
        }
        self
    }

    pub fn draw(&mut self, width: u16, height: u16) -> Buffer {
        loop {
            let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
            self.0.draw(buffer.area, &mut buffer);
            if !self.0.model.is_busy() {
                return buffer;
            }
            thread::sleep(Duration::from_millis(2));
        }
    }

    /// At 80x24.
    pub fn screen(&mut self) -> Vec<String> {
        let buffer = self.draw(80, 24);
        buffer.area.rows().map(|row| text(&buffer, row)).collect()
    }

    /// The selected line of a list.
    pub fn selection(&mut self) -> String {
        let buffer = self.draw(120, 24);
        let is_selected = |row: &Rect| buffer[(110, row.y)].modifier.contains(Modifier::REVERSED);
        text(&buffer, buffer.area.rows().find(is_selected).unwrap())
    }

    /// Compares the screen after each of these strings of keys with the snapshot.
    pub fn sees(&mut self, snapshot: &str, steps: &[&str]) {
        let mut seen = String::new();
        for keys in steps {
            // A stored trace's first line names a temporary folder.
            let first = usize::from(!self.0.model.is_live());
            let screen = self.presses(keys).screen();
            seen += &format!("After {keys:?}:\n{}\n\n", screen[first..].join("\n"));
        }
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/demo/tests/snapshots");
        if env::var_os("BLESS").is_some() {
            fs::write(path.join(snapshot), &seen).unwrap();
        }
        let expected = fs::read_to_string(path.join(snapshot)).unwrap();

        for (seen, expected) in seen.split("\n\n").zip(expected.split("\n\n")) {
            assert!(seen == expected, "seen:\n{seen}\nexpected:\n{expected}");
        }
        assert_eq!(seen.len(), expected.len());
    }
}

fn text(buffer: &Buffer, row: Rect) -> String {
    let text: String = row.positions().map(|at| buffer[at].symbol()).collect();
    text.trim_end().into()
}
