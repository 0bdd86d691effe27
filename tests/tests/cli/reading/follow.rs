//! `print --follow`, on traces that grow.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::process::{Child, Stdio};

use hwtrace_tests::producer::Producer;

use super::{STORED, packets, printed, trace};
use crate::scratch::{Scratch, eventually, link};

struct Follower<'s>(&'s Scratch, Child);

impl<'s> Follower<'s> {
    fn start(scratch: &'s Scratch, options: &str) -> Self {
        let mut command = scratch.command(&format!("print t --follow {options}"));
        let [out, errors] = ["out", "errors"].map(|name| File::create(scratch.path(name)).unwrap());
        Self(scratch, command.stdout(out).stderr(errors).spawn().unwrap())
    }

    /// Waits until `file` has this many lines, and returns them.
    #[track_caller]
    fn lines(&self, file: &str, count: usize) -> String {
        eventually(|| {
            let text = fs::read_to_string(self.0.path(file)).unwrap();
            match text.matches('\n').count() >= count {
                true => Ok(text),
                false => Err(text),
            }
        })
    }

    /// Adds to a file of the trace in `folder`, which comes into being with its metadata.
    fn append(&self, producer: Producer, folder: &str, file: &str, bytes: &[u8]) {
        let folder = self.0.path(folder);
        if !folder.exists() {
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join(".new"), producer.metadata()).unwrap();
            fs::rename(folder.join(".new"), folder.join("metadata")).unwrap();
        }
        let mut options = OpenOptions::new();
        let file = options.create(true).append(true).open(folder.join(file));
        file.unwrap().write_all(bytes).unwrap();
    }
}

impl Drop for Follower<'_> {
    fn drop(&mut self) {
        _ = self.1.kill();
        _ = self.1.wait();
    }
}

#[test]
fn it_waits_for_half_written_packets_and_takes_in_new_streams_pieces_and_runs() {
    let scratch = Scratch::new().with("t/capture.json", "");
    let follower = Follower::start(&scratch, "--clock-seconds");
    assert_eq!(follower.lines("errors", 1), "Waiting for a packet in t\n");

    let (first, second) = ("t/run-00000/part-00000", "t/run-00000/part-00001");
    let (bytes, other) = (packets(0, 0..3), packets(1, [3]));
    for (piece, lines) in [(&bytes[..100], 2), (&bytes[100..250], 4)] {
        follower.append(STORED, first, "stream_0", piece);
        follower.lines("out", lines);
    }
    follower.append(STORED, first, "stream_1", &other[..10]);
    follower.append(STORED, first, "stream_0", &bytes[250..]);
    follower.lines("out", 6);
    follower.append(STORED, first, "stream_1", &other[10..]);
    follower.lines("out", 8);
    follower.append(STORED, second, "stream_0", &packets(0, [5]));
    follower.lines("out", 10);
    let reflashed = Producer { uuid: 7, ..STORED };
    let packet = reflashed.encode(&super::Packet::at(0, 0, 9000));
    follower.append(reflashed, "t/run-00001", "stream_0", &packet);

    let all = printed(&scratch, "print t --clock-seconds");
    assert_eq!(follower.lines("out", 12), all);
    let warning = "warning: 2 packets lost between [0.002999000] and [0.005000000] in";
    assert_eq!(
        follower.lines("errors", 2),
        format!("Waiting for a packet in t\n{warning} {second}/stream_0\n")
    );
}

#[test]
fn it_waits_for_metadata_that_is_empty_or_half_written() {
    let (first, second) = (STORED, Producer { uuid: 7, ..STORED });
    let scratch = Scratch::new()
        .with("t/a/metadata", "")
        .with("later/metadata", &second.metadata()[..60]);
    let follower = Follower::start(&scratch, "--no-delta");
    let waiting = "Waiting for the rest of t/a/metadata\n";
    assert_eq!(follower.lines("errors", 1), waiting);
    follower.append(first, "t/a", "metadata", first.metadata().as_bytes());
    follower.append(first, "t/a", "stream_0", &packets(0, [0]));
    follower.lines("out", 2);

    fs::rename(scratch.path("later"), scratch.path("t/b")).unwrap();
    follower.append(first, "t/a", "stream_0", &packets(0, [1]));
    follower.lines("out", 4);
    follower.append(
        second,
        "t/b",
        "metadata",
        &second.metadata().as_bytes()[60..],
    );
    let packet = second.encode(&super::Packet::at(0, 0, 9000));
    follower.append(second, "t/b", "stream_0", &packet);
    assert_eq!(
        follower.lines("out", 6),
        printed(&scratch, "print t --no-delta")
    );
}

#[test]
fn it_counts_what_was_deleted_before_it_was_read() {
    let scratch = Scratch::new()
        .with("t/part-0/metadata", STORED.metadata())
        .with("t/part-0/stream_0", packets(0, 0..2))
        .with("later/part-2/metadata", STORED.metadata())
        .with("later/part-2/stream_0", packets(0, 6..8));
    let follower = Follower::start(&scratch, "--no-delta");
    follower.lines("out", 4);
    fs::rename(scratch.path("later/part-2"), scratch.path("t/part-2")).unwrap();
    fs::remove_dir_all(scratch.path("t/part-0")).unwrap();
    follower.lines("out", 8);
    follower.append(STORED, "t/part-2", "stream_0", &packets(0, [8]));
    assert_eq!(follower.lines("out", 10).lines().count(), 10);
    let errors = follower.lines("errors", 1);
    assert!(errors.starts_with("warning: 4 packets lost") && errors.lines().count() == 1);
}

#[test]
fn it_keeps_to_its_beginning_and_its_choice_of_events() {
    let scratch = trace(packets(0, 0..3));
    let options = "--begin 0.0022 --event sample";
    let follower = Follower::start(&scratch, options);
    follower.lines("out", 1);
    follower.append(STORED, "t", "stream_1", &packets(1, [0, 1, 2, 3]));
    let all = printed(&scratch, &format!("print t {options}"));
    assert_eq!(follower.lines("out", 4), all);
}

#[test]
fn it_prints_what_a_running_capture_stores() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("t")).unwrap();
    let follower = Follower::start(&scratch, "--clock-cycles");
    let mut command = scratch.command("capture --file - -o t --json");
    command.stdin(Stdio::piped()).stdout(Stdio::null());
    let mut capture = command.stderr(Stdio::null()).spawn().unwrap();
    let mut device = capture.stdin.take().unwrap();
    for (counts, lines) in [(0..5, 10), (5..9, 18)] {
        device.write_all(&link(counts)).unwrap();
        follower.lines("out", lines);
    }
    drop(device);
    assert!(capture.wait().unwrap().success());
    let all = printed(&scratch, "print t --clock-cycles");
    assert_eq!(follower.lines("out", 18), all);
}
