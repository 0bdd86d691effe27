//! The dashboard on the lossy demo, live and stored. `BLESS=1` rewrites the snapshots.

use std::thread;

use hwtrace_analysis::figures::duration;
use hwtrace_analysis::{Event, Excerpt, Loss, Observer, Outcome, Span, StoredTrace, Stream, Watch};
use hwtrace_dashboard::{Model, StoredModel};
use hwtrace_query::Query;
use ratatui::crossterm::event::KeyCode;

use super::user::{User, capture, capture_with, trace, view};

#[test]
fn each_live_view_is_as_in_its_snapshot() {
    let steps = [
        "",
        "2",
        "3+",
        "↓\n",
        "4↓",
        "\n",
        "⇲",
        "↑↑\n",
        "\x1b/log:|loss",
        "\n",
        "\x1b/drive_state == crusing\n",
        "\x1b6",
        "?",
    ];
    capture(15).0.sees("live.txt", &steps);
}

#[test]
fn each_stored_view_is_as_in_its_snapshot() {
    let (_, dir) = capture(15);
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
    view(&dir).sees("stored.txt", &steps);
}

#[test]
fn no_size_of_terminal_and_no_lack_of_data_is_a_panic() {
    fn survives(mut user: User<impl Model>) {
        let keys = [
            "1", "2⇲", "3m3", "⇲\n", "4o4\n4", "5", "↑\n", "67", "?", "/a>", "\n",
        ];
        for keys in keys {
            user.presses(keys);
            for width in [0, 1, 7, 39, 40, 41, 53, 300] {
                for height in [0, 1, 11, 12, 13, 17, 27] {
                    user.draw(width, height);
                }
            }
        }
    }
    let (live, dir) = capture(4);
    survives(live);
    survives(view(&dir));
    survives(capture(0).0);
}

#[test]
fn live_and_stored_agree_on_every_figure() {
    fn figures(model: &impl Model) -> Vec<String> {
        let (statistics, stats) = (model.statistics(), &model.statistics().stats);
        let subjects = statistics.subjects.iter().enumerate().map(|(id, it)| {
            let (tally, shares) = (stats.tally(id), stats.shares(id, &it.fields).listed);
            let rates = (
                stats.per_second((id, &statistics.subjects[id]), tally),
                tally.total_per_second(),
            );
            let spans = tally.latencies.as_ref().map(|it| {
                let oldest = it.longest_open.as_ref().map(|it| it.duration_ns);
                (it.figures(), it.unknown, it.cut_short, it.open, oldest)
            });
            format!(
                "{} {:?}",
                it.name,
                (tally.count, tally.total, rates, shares, spans)
            )
        });
        let groups = statistics.groups.iter();
        let streams = groups.map(|it| format!("{} {} {:?}", it.name, it.events, it.per_second()));
        let mut figures: Vec<_> = subjects.chain(streams).collect();
        figures.sort();
        figures
    }
    let (live, dir) = capture(5);
    let mut stored = view(&dir);
    stored.screen();
    let (live, stored) = (&live.0.model, &stored.0.model);
    assert_eq!(figures(live), figures(stored));
    let counted: u64 = live.statistics().groups.iter().map(|it| it.events).sum();
    assert_eq!(
        counted,
        live.account()
            .streams
            .iter()
            .map(|it| it.events)
            .sum::<u64>()
    );
}

/// A row's time and name, and the duration that it shows.
type Line = (i64, String, Option<String>);

/// The lines that one reading from the start gives.
#[derive(Default)]
struct Lines(Vec<Line>, Option<String>);

impl Observer for Lines {
    fn span(&mut self, span: &Span) {
        self.1 = span.end.map(|_| match span.outcome {
            Outcome::Ended(it) => duration(it.nanoseconds()).replace(' ', ""),
            _ => "unknown".into(),
        });
    }

    fn event(&mut self, event: &Event) {
        self.0
            .push((event.time, event.about.name.clone(), self.1.take()));
    }

    fn loss(&mut self, _: &Stream, loss: &Loss) {
        self.0.push((loss.between.unwrap().0, "loss".into(), None));
    }
}

/// Presses a key in the list of events, without drawing, and gives the line that is then selected.
fn step(user: &mut User<StoredModel>, key: KeyCode) -> Line {
    user.0.press(key.into());
    let model = &mut user.0.model;
    model.refresh(Some(24));
    while model.is_busy() {
        thread::yield_now();
        model.refresh(Some(24));
    }
    let row = &model.listing().rows[model.listing().selected.unwrap()];
    let duration = row.fields().find(|(name, _)| *name == "duration");
    (
        row.place.0,
        row.name.to_string(),
        duration.map(|(_, it)| it.into()),
    )
}

/// All the lines from the first on. It checks that going back from the last gives the same.
fn scroll(user: &mut User<StoredModel>, rows: usize) -> Vec<Line> {
    let mut through = |end, key| {
        let keys = [end].into_iter().chain(std::iter::repeat(key)).take(rows);
        keys.map(|key| step(user, key)).collect::<Vec<_>>()
    };
    let lines = through(KeyCode::Home, KeyCode::Down);
    assert!(through(KeyCode::End, KeyCode::Up).iter().rev().eq(&lines));
    lines
}

/// Each page is read from a checkpoint. `flash_write` ends in order and does not say how many are
/// open, so a page that forgot the past would not know its durations.
#[test]
fn scrolling_either_way_meets_each_event_and_loss_once_and_with_its_duration() {
    let ((_, dir), mut expected) = (capture(4), Lines::default());
    trace(&dir)
        .read(&Excerpt::default(), &mut expected)
        .unwrap();
    assert!(expected.0.iter().any(|(_, name, _)| name == "loss"));

    let seen = scroll(view(&dir).presses("5"), expected.0.len());
    for (seen, expected) in seen.iter().zip(&expected.0) {
        assert_eq!(seen, expected);
    }
}

/// The times at which a condition holds, by one reading from the start.
fn hits(trace: &StoredTrace, condition: &str) -> Vec<i64> {
    let condition = condition.parse::<Query>().unwrap().check(trace.subjects());
    let mut watch = Watch::new(&condition.unwrap(), trace.subjects());
    trace.read(&Excerpt::default(), &mut watch).unwrap();
    watch.finish();
    watch.take_hits().map(|hit| hit.time).collect()
}

const CONDITIONS: [&str; 7] = [
    "commutation.rpm >= 4400 && sector != 2",
    "can_rx.id & 0x3 == 1 && target_rpm < 100 || log",
    "flash_write.duration > 750us",
    "can_rx && drive_state == braking",
    "drive_state == cruising then flash_write_end",
    "can_rx then no commutation within 50us",
    "silent(flash_write_end) > 2ms",
];

#[test]
fn a_filter_lists_just_the_moments_at_which_the_analysis_finds_its_condition() {
    let (_, dir) = capture(10);
    for condition in CONDITIONS {
        let (expected, mut user) = (hits(&trace(&dir), condition), view(&dir));
        let lines = scroll(user.presses(&format!("/{condition}\n")), expected.len());
        assert!(expected.len() > 1, "{condition}");
        assert!(lines.iter().map(|it| it.0).eq(expected), "{condition}");
    }
}

#[test]
fn a_live_filter_finds_the_same_and_says_if_it_cannot_look_back() {
    for (index, condition) in CONDITIONS.into_iter().enumerate() {
        let (mut user, dir) = capture_with(11, |frame, user| {
            if frame == 4 {
                user.presses(&format!("/{condition}\n"));
            }
        });
        let rows = user.presses("⇱").0.model.listing().rows.clone();
        let remark = rows.iter().rposition(|row| row.name.is_empty()).unwrap();
        let (from, looks_back) = (rows[remark].place.0, index < 3);
        assert_eq!(rows[remark].text.contains("from here on"), !looks_back);

        // Sequences begin anew with the filter, and the last packets are not there for all streams.
        let whole = trace(&dir)
            .trace()
            .periods()
            .map(|it| *it.unwrap().end())
            .min();
        let is_sure = |time: &i64| (from + 5_000_000..whole.unwrap()).contains(time);
        let seen = rows[remark + 1..].iter().map(|row| row.place.0);
        let expected: Vec<_> = hits(&trace(&dir), condition)
            .into_iter()
            .filter(is_sure)
            .collect();
        assert!(!expected.is_empty(), "{condition}");
        assert_eq!(
            seen.filter(is_sure).collect::<Vec<_>>(),
            expected,
            "{condition}"
        );
        assert!(
            !looks_back
                || rows
                    .iter()
                    .any(|row| row.place.0 < from + 100_000_000 && !row.name.is_empty())
        );
    }
}

#[test]
fn every_form_of_word_passes_what_it_says() {
    let (_, dir) = capture(5);
    for (filter, names) in [
        ("COMM motor", "commutation"),
        (
            "erase|CAN_F",
            "can_frames flash_erase_begin flash_erase_end",
        ),
        ("can: !_rx", "can_frames can_tx"),
        ("system:log|loss", "log loss"),
        ("accelerating", "drive_state"),
        ("servo drive", "log"),
        ("duration !current_loop !erase", "flash_write_end"),
        ("rpm>300", "commutation"),
        ("level=INFO", "log"),
        ("can: !target_rpm>=0", "can_frames can_tx"),
        ("celsius>1|can_frames", "can_frames temperature"),
        (
            "address=0x8110000",
            "flash_erase_begin flash_erase_end flash_write_begin flash_write_end",
        ),
    ] {
        let mut user = view(&dir);
        user.presses(&format!("/{filter}\n")).screen();
        let mut seen: Vec<_> = user
            .0
            .model
            .listing()
            .rows
            .iter()
            .map(|it| &*it.name)
            .collect();
        seen.sort_unstable();
        seen.dedup();
        assert_eq!(seen.join(" "), names, "{filter}");
    }
}

#[test]
fn a_comparison_that_cannot_match_is_refused_with_its_cause() {
    let (mut user, _dir) = capture(1);
    for (filter, phrase) in [
        ("rmp>3000", "did you mean `rpm`?"),
        ("motor: level=eror", "did you mean `error`?"),
        ("sector > 9", "cannot hold 9"),
        ("rpm>3000 rpm<100", "never holds"),
        ("rpm>3000 && celsius>50", "then"),
        ("current_loop.duration > 5", "unit"),
    ] {
        let screen = user.presses(&format!("/{filter}\n")).screen().join("\n");
        assert!(screen.contains(phrase) && screen.contains('^'), "{screen}");
        assert!(!user.presses("\x1b").screen().concat().contains('^'));
    }
}

#[test]
fn one_key_goes_from_the_slowest_span_or_a_peak_to_the_events_around_it() {
    fn goes(user: &mut User<impl Model>, keys: &str, phrase: &str) -> String {
        let selection = user.presses(keys).selection();
        assert!(selection.contains(phrase), "{selection}");
        let screen = user.screen().join("\n");
        assert!(
            screen.contains("current_loop_end") && !screen.contains("Not all"),
            "{screen}"
        );
        selection.split_whitespace().skip(2).collect()
    }
    // The live list has long let go of other rows of that age.
    let (mut live, dir) = capture(15);
    let mut stored = view(&dir);
    for (keys, phrase) in [("3↓m", "max=7879"), ("/log\n4↓\n", "flash_erase_begin")] {
        assert_eq!(
            goes(&mut live, keys, phrase),
            goes(&mut stored, keys, phrase)
        );
    }
    goes(&mut stored, "3-----M", "min=-4488");
    goes(&mut stored, "g1s\n+++3M", "min=-4300");
    let message = live.presses("3↑M").screen().pop().unwrap();
    assert!(message.contains("in hwtrace view out"), "{message}");
    let time = message
        .split(' ')
        .find(|word| word.starts_with("12:"))
        .unwrap();
    goes(&mut stored, &format!("⇱g{time}\n"), "can_frames");
    goes(&mut stored, "g121437400cycles\n", "flash_erase_begin");
}

#[test]
fn a_rare_event_outlasts_a_flood_and_the_list_says_from_where_it_is_whole() {
    let (mut user, _dir) = capture(5);
    let rows = &user.presses("5⇱").0.model.listing().rows;
    assert!(rows.iter().any(|row| row.text.contains("servo drive")));
    let whole = rows.iter().rposition(|row| row.text.contains("left out"));
    let count = |name: &str| {
        rows[whole.unwrap()..]
            .iter()
            .filter(|row| *row.name == *name)
            .count()
    };
    assert!(count("current_loop_end") > 1000);
    assert!(count("current_loop_begin").abs_diff(count("current_loop_end")) <= 1);
}
