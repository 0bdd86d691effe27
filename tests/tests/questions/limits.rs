//! What does not fit in memory is counted and said, and spoils nothing else.

use hwtrace_tests::script::Script;

use crate::asking::{GHZ, ask, named, number};

#[test]
fn spans_that_never_end_are_given_up_oldest_first_and_later_ones_still_pair() {
    const ROUNDS: u32 = 400_000;
    let events = [("job_begin", "u32 tag;"), ("job_end", "u32 tag;")];
    let mut script = Script::new(GHZ, &[&events]).with_env(r#"hwtrace_order_job = "in-order";"#);
    for round in 0..ROUNDS {
        let (now, whole) = (10 * u64::from(round), [ROUNDS + round]);
        script.packet(
            0,
            now..=now + 10,
            &[
                (now, "job_begin", &[round]),
                (now, "job_begin", &whole),
                (now + 7, "job_end", &whole),
            ],
        );
    }
    // The older job with this tag was given up, and is the one that ends.
    let now = 10 * u64::from(ROUNDS);
    script.packet(
        0,
        now..=now + 10,
        &[(now, "job_begin", &[0]), (now + 1, "job_end", &[0])],
    );
    let stats = ask(&script).stats(&[]);
    let [count, unknown, open, forgotten, least, most] =
        ["count", "unknown", "open", "forgotten", "min_ns", "max_ns"]
            .map(|key| number(&stats["spans"][0][key]));
    assert_eq!(
        (least, most, count + unknown, open + forgotten),
        (7, 7, u64::from(ROUNDS) + 1, ROUNDS.into())
    );
    assert!(
        forgotten > 0 && unknown < 1000,
        "{forgotten} forgotten, {unknown} unknown"
    );
    assert!(stats["warnings"][0].as_str().unwrap().contains("given up"));
}

#[test]
fn keys_and_values_past_their_room_are_counted() {
    let mut script = Script::new(GHZ, &[&[("write", "u32 addr;"), ("level", "u32 value;")]]);
    for value in 0..12_500 {
        let now = u64::from(value);
        script.packet(
            0,
            now..=now + 1,
            &[(now, "write", &[value]), (now, "level", &[value])],
        );
    }
    let stats = ask(&script).stats(&["--by", "write.addr"]);
    let write = named(&stats, "event_types", "write");
    assert_eq!(
        (
            write["groups"].as_array().unwrap().len(),
            number(&write["ungrouped"])
        ),
        (10_000, 2_500)
    );
    assert_eq!(stats["states"][0]["unlisted"], 0.2);
    assert_eq!(stats["warnings"].as_array().unwrap().len(), 2);
}
