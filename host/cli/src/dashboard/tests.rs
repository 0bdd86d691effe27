//! Every view of the lossy demo, live and stored. `BLESS=1` rewrites the snapshots.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};
use std::{env, fs, thread};

use hwtrace_capture::link::Link;
use hwtrace_capture::{Ending, Options, Recorder, Snapshot, Tap};
use hwtrace_ctf::{Item, Trace};
use jiff::tz::TimeZone;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;
use tempfile::TempDir;

use super::live::Live;
use super::state::State;
use super::stored::Stored;
use super::subject::{Action, Subject};
use super::{row, views};
use crate::demo::{Demo, DemoLink};

const FRAME: Duration = Duration::from_millis(200);

/// 2026-01-01 12:00.
const NOON: Duration = Duration::from_secs(1_767_268_800);

/// Captures so many frames of the lossy demo, with no clock read. Only those that `is_watched`
/// picks are taken from the tap.
fn capture(frames: u32, is_watched: impl Fn(u32) -> bool) -> (Live, TempDir) {
    let (dir, (inlet, tap)) = (tempfile::tempdir().unwrap(), Tap::open());
    let mut options = Options::new(dir.path());
    options.tap = Some(inlet);
    let mut recorder = Recorder::create(&options).unwrap();
    let about = DemoLink::new(true, FRAME).about();
    let (mut device, mut live) = (
        Demo::new(true),
        Live::new(about, "out".as_ref(), TimeZone::UTC),
    );
    for frame in 1..=frames {
        let (elapsed, mut bytes) = (FRAME * frame, Vec::new());
        device.run_until(elapsed, &mut bytes);
        recorder
            .receive(&bytes, UNIX_EPOCH + NOON + elapsed)
            .unwrap();
        recorder.tick().unwrap();
        recorder.feed_tap();
        if is_watched(frame) {
            live.take(elapsed, Arc::new(recorder.snapshot()), &tap.take());
        }
    }
    recorder.finish(Ending::Stopped).unwrap();
    (live, dir)
}

fn open(dir: &TempDir) -> Stored {
    Stored::new(Trace::open(dir.path()).unwrap(), dir.path(), TimeZone::UTC)
}

/// Someone at a terminal, who waits for each search to end.
struct User<S> {
    subject: S,
    state: State,
}

impl<S: Subject> User<S> {
    fn of(subject: S) -> Self {
        let state = State::default();
        Self { subject, state }
    }

    /// `↑↓←→⇱⇲` are the arrows, Home and End.
    fn presses(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            self.screen(80, 24);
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
            assert_eq!(self.state.press(key.into(), &mut self.subject), None);
        }
        self
    }

    fn screen(&mut self, width: u16, height: u16) -> Vec<String> {
        let area = Rect::new(0, 0, width, height);
        loop {
            let mut buffer = Buffer::empty(area);
            views::draw(&mut self.subject, &mut self.state, area, &mut buffer);
            if !self.subject.is_busy() {
                let line = |row: Rect| row.positions().map(|at| buffer[at].symbol()).collect();
                return area.rows().map(line).collect();
            }
            thread::sleep(Duration::from_millis(5));
        }
    }

    /// Compares the screen after each of these strings of keys with the snapshot.
    fn sees(&mut self, snapshot: &str, steps: &[&str]) {
        let mut seen = String::new();
        for keys in steps {
            // A stored trace's first line names a temporary folder.
            let first = usize::from(!self.subject.is_live());
            let screen = self.presses(keys).screen(80, 24);
            let lines: Vec<_> = screen[first..].iter().map(|line| line.trim_end()).collect();
            seen += &format!("After {keys:?}:\n{}\n\n", lines.join("\n"));
        }
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/dashboard/snapshots");
        if env::var_os("BLESS").is_some() {
            fs::write(path.join(snapshot), &seen).unwrap();
        }
        let expected = fs::read_to_string(path.join(snapshot)).unwrap();

        for (seen, expected) in seen.split("\n\n").zip(expected.split("\n\n")) {
            assert!(seen == expected, "seen:\n{seen}\nexpected:\n{expected}");
        }
        assert_eq!(seen.len(), expected.len());
    }

    fn survives_every_size(&mut self) {
        for keys in ["1", "2⇲", "3", "⇲\n", "4", "5", "↑\n", "6", "?", "/motor"] {
            self.presses(keys);
            for width in [0, 1, 7, 39, 40, 41, 53, 300] {
                for height in [0, 1, 11, 12, 13, 17, 27] {
                    self.screen(width, height);
                }
            }
        }
    }
}

#[test]
fn each_live_view_is_as_in_its_snapshot() {
    let steps = [
        "",
        "2",
        "3+",
        "↓\n",
        "4",
        "5",
        "↑↑\n",
        "\x1b/log:|loss",
        "\n",
        "6",
        "?",
    ];
    User::of(capture(15, |_| true).0).sees("live.txt", &steps);
}

#[test]
fn each_stored_view_is_as_in_its_snapshot() {
    let (_, dir) = capture(15, |_| false);
    let steps = [
        "",
        "2",
        "3g50%\n",
        "g1s\n++++++",
        "4↓",
        "\n\n",
        "\x1b/address>0x8100100\n⇱",
        "\x1b6⇱",
        "\n",
        "g1h\n",
        "?",
    ];
    User::of(open(&dir)).sees("stored.txt", &steps);
}

#[test]
fn no_size_of_terminal_and_no_lack_of_data_is_a_panic() {
    let (live, dir) = capture(4, |_| true);
    User::of(live).survives_every_size();
    User::of(open(&dir)).survives_every_size();
    User::of(capture(0, |_| true).0).survives_every_size();
}

#[test]
fn live_and_stored_agree_on_every_count_and_latency() {
    let (live, dir) = capture(5, |_| true);
    let mut stored = User::of(open(&dir));
    stored.screen(80, 24);
    let facts = |subject: &dyn Subject| {
        let digest = subject.digest();
        let counts = digest
            .kinds
            .iter()
            .map(|kind| (kind.name.clone(), kind.count));
        let spans = digest
            .spans
            .iter()
            .map(|span| (span.name.clone(), span.latencies.count));
        let mut facts: Vec<_> = counts.chain(spans).collect();
        facts.sort();
        facts
    };
    assert_eq!(facts(&live), facts(&stored.subject));
    let counted: u64 = live.digest().kinds.iter().map(|kind| kind.count).sum();
    assert_eq!(
        counted,
        live.account().streams.iter().map(|s| s.events).sum::<u64>()
    );
}

#[test]
fn scrolling_either_way_meets_each_event_and_loss_once_and_in_order() {
    let (_, dir) = capture(2, |_| false);
    let (mut reader, mut expected) = (Trace::open(dir.path()).unwrap().reader(), Vec::new());
    while let Some(item) = reader.read().unwrap() {
        expected.push(match item {
            Item::Event(record) => (record.time, row::text(&record.event)),
            Item::Notice(loss) => (loss.between.map(|(begin, _)| begin), loss.kind.to_string()),
        });
    }
    assert!(expected.iter().any(|(_, text)| text.ends_with("discarded")));

    let mut stored = open(&dir);
    let mut step = |rows| {
        stored.act(Action::Scroll(rows));
        stored.refresh(Some(24));
        while stored.is_busy() {
            thread::yield_now();
            stored.refresh(Some(24));
        }
        let row = &stored.listing().rows[stored.listing().selected.unwrap()];
        (row.stamp_ns, row.text.clone())
    };
    assert_eq!(step(isize::MIN), expected[0]);
    expected[1..]
        .iter()
        .for_each(|row| assert_eq!(step(1), *row));
    assert_eq!(Some(step(isize::MAX)), expected.pop());
    expected
        .iter()
        .rev()
        .for_each(|row| assert_eq!(step(-1), *row));
}

#[test]
fn a_rare_event_outlasts_a_flood_and_the_list_says_from_where_it_is_whole() {
    let mut user = User::of(capture(5, |_| true).0);
    assert!(user.presses("5⇱").screen(80, 24)[3].contains("servo drive"));
    let rows = &user.subject.listing().rows;
    let whole = rows
        .iter()
        .position(|row| row.text.contains("left out"))
        .unwrap();
    let count = |name: &str| {
        rows[whole..]
            .iter()
            .filter(|row| &*row.name == name)
            .count()
    };
    assert!(count("current_loop_end") > 1000);
    assert!(count("current_loop_begin").abs_diff(count("current_loop_end")) <= 1);
}

#[test]
fn the_verdict_names_what_is_wrong_and_what_to_do() {
    let verdict = |bytes, change: fn(&mut Snapshot), seconds: &[u64]| {
        let (mut live, mut snapshot) = (capture(0, |_| true).0, Snapshot::default());
        let (totals, zero) = (&mut snapshot.totals, Some(0));
        (totals.bytes, totals.counts.packets) = (bytes, 1);
        (totals.counts.events_discarded, totals.counts.packets_lost) = (zero, zero);
        change(&mut snapshot);
        for &second in seconds {
            live.take(Duration::from_secs(second), Arc::new(snapshot.clone()), &[]);
        }
        let verdict = live.account().verdict;
        format!("{} {}", verdict.headline, verdict.advice)
    };
    let discard = |snapshot: &mut Snapshot| snapshot.totals.counts.events_discarded = Some(1);
    let overrun = |s: &mut Snapshot| (s.totals.overruns, s.totals.packets_corrupt) = (1, 1);
    for (seen, phrase) in [
        (verdict(9, |_| {}, &[1]), "Nothing has been lost"),
        (verdict(9, |_| {}, &[1, 5]), "No bytes for 4 s"),
        (verdict(1_100_000, |_| {}, &[1]), "nearly full"),
        (verdict(1_100_000, discard, &[1]), "The link is full"),
        (verdict(9, discard, &[1]), "Bursts overflow"),
        (
            verdict(9, |s| s.totals.packets_corrupt = 1, &[1]),
            "Check the cable",
        ),
        (verdict(9, overrun, &[1]), "This host is not keeping up"),
        (
            verdict(9, |s| s.totals.counts.packets_lost = None, &[1]),
            "do not reveal",
        ),
        (
            verdict(9, |s| s.away = Some("unplugged".into()), &[1]),
            "unplugged",
        ),
        (
            verdict(9, |s| s.stalled = Some(20 * FRAME), &[1]),
            "nothing for 4 s",
        ),
        (verdict(9, |s| s.is_holding = true, &[1]), "until a trigger"),
    ] {
        assert!(seen.contains(phrase), "no {phrase:?} in {seen:?}");
    }
}
