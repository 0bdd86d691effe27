//! The tutorial, the recipes and the worked example, typed as they are written.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use hwtrace_tests::{babeltrace, program};
use tempfile::TempDir;

const TUTORIAL: &str = include_str!("../../../docs/tutorial.md");
const RECIPES: &str = include_str!("../../../docs/recipes.md");
const SLOW_READ: &str = include_str!("../../../docs/slow-read.md");

/// A page's fenced blocks in `language`.
fn blocks(page: &'static str, language: &str) -> impl Iterator<Item = &'static str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../hdl/examples")
        .join(name)
}

/// Whether `text` is as `shown`, where a line of three dots stands for any lines.
fn matches(shown: &[&str], text: &[&str]) -> bool {
    match shown {
        [] => text.is_empty(),
        ["...", rest @ ..] => (0..=text.len()).any(|skipped| matches(rest, &text[skipped..])),
        [line, rest @ ..] => text.first() == Some(line) && matches(rest, &text[1..]),
    }
}

fn lines(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).collect()
}

/// Types a page's commands in a copy of an example, and checks that each prints what is shown.
fn follow(page: &'static str, name: &str) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    for file in fs::read_dir(example(name)).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), dir.path().join(file.file_name())).unwrap();
    }
    let programs = program::path("hwtrace").with_file_name("");
    let path = format!("{}:{}", programs.display(), env::var("PATH").unwrap());
    let sessions: String = blocks(page, "console").map(|b| format!("\n{b}")).collect();
    for step in sessions.split("\n$ ").skip(1) {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let mut shell = Command::new("bash");
        let shell = shell.args(["-c", command]).current_dir(&dir);
        let output = shell.env("PATH", &path).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{command}: {errors}");
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(
            matches(&lines(shown.trim_end()), &lines(text.trim_end())),
            "{command} printed:\n{text}"
        );
    }
    dir
}

#[test]
fn the_recipes_print_what_is_shown() {
    let dir = follow(RECIPES, "gateway");
    assert!(
        fs::read_to_string(dir.path().join("drops.vcd"))
            .unwrap()
            .contains("drop_valid")
    );
}

#[test]
fn the_commands_print_what_is_shown_and_the_fix_ends_the_stalls() {
    let dir = follow(TUTORIAL, "stall");
    let stalls = |trace: &str| {
        let events = babeltrace::read(dir.path().join(trace)).events;
        let stalls = events.iter().filter(|event| event.name == "bus_stuck");
        stalls.count()
    };
    assert!(stalls("faulty") > 0 && stalls("fixed") == 0);
}

#[test]
fn the_worked_example_leads_to_the_line_of_c() {
    follow(SLOW_READ, "slow_read");
}

#[test]
fn the_listings_are_from_the_examples() {
    for (page, name) in [(TUTORIAL, "stall"), (SLOW_READ, "slow_read")] {
        let files = fs::read_dir(example(name)).unwrap().map(Result::unwrap);
        let texts: String = files
            .map(|file| fs::read_to_string(file.path()).unwrap())
            .collect();
        for listing in ["toml", "verilog", "c"]
            .into_iter()
            .flat_map(|it| blocks(page, it))
        {
            let shown = [&["..."], &lines(listing)[..], &["..."]].concat();
            assert!(matches(&shown, &lines(&texts)), "{listing}");
        }
    }
}
