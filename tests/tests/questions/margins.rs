//! No verdict rests on the error of another device's dates, or of another clock's stamps.

use std::fs;

use hwtrace_ctf::Sidecar;
use hwtrace_tests::script::Script;
use serde_json::json;

use crate::asking::{Asking, EMITTER, GHZ, ask};

const MS: u64 = 1_000_000;
const END: u64 = 400 * MS;
const MISS: &str = "left.req then no right.ack within 5ms";

type Events<'a> = [(u64, &'a str, &'a [u32])];

fn boards(left: &Events, right: &Events) -> Asking {
    let board = |name: &str, events: &Events| {
        let kinds = [("req", ""), ("ack", ""), ("phase", "u32 value;")];
        let env = format!(r#"{EMITTER} hwtrace_device = "{name}"; hwtrace_kind_phase = "state";"#);
        let mut script = Script::new(GHZ, &[&kinds]).with_env(&env);
        script.packet(0, 0..=END, events);
        script
    };
    (Asking(tempfile::tempdir().unwrap()))
        .and("t/left", &board("left", left))
        .and("t/right", &board("right", right))
}

#[test]
fn an_order_or_a_limit_within_the_error_of_dates_is_unknown() {
    for (ack_us, is_answered) in [
        (8_900, Some(false)),
        (9_100, None),
        (10_900, None),
        (11_100, Some(true)),
        (13_900, Some(true)),
        (14_100, None),
        (15_900, None),
        (16_100, Some(false)),
    ] {
        let asking = boards(&[(10 * MS, "req", &[])], &[(1000 * ack_us, "ack", &[])]);
        for requirement in [
            &format!("count({MISS}) == 0"),
            &format!("rate({MISS}) < 1/s"),
            "count(left.req then right.ack within 5ms) == 1",
        ] {
            let verdict = asking.verdict(requirement);
            assert_eq!(verdict, is_answered, "{requirement} at {ack_us}");
        }
    }
}

#[test]
fn one_doubt_hides_no_certain_failure_and_none_arises_within_a_device() {
    let left: &Events = &[
        (10 * MS, "req", &[]),
        (10 * MS + 1, "ack", &[]),
        (100 * MS, "req", &[]),
        (200 * MS, "req", &[]),
        (300 * MS, "req", &[]),
    ];
    let asking = boards(left, &[(10 * MS + 1, "ack", &[])]);
    assert_eq!(asking.verdict(&format!("count({MISS}) == 0")), Some(false));
    assert_eq!(asking.verdict(&format!("count({MISS}) == 3")), None);
    let own = "count(left.req then left.ack within 5ms) == 1";
    assert_eq!(asking.verdict(own), Some(true));
}

#[test]
fn another_devices_state_is_unknown_near_a_change_that_matters() {
    for (at_us, value, verdict) in [
        (10_500, 2, None),
        (9_500, 2, None),
        (10_500, 1, Some(true)),
        (11_500, 2, Some(true)),
        (8_500, 2, Some(false)),
    ] {
        let right: &Events = &[(0, "phase", &[0]), (1000 * at_us, "phase", &[value])];
        let asking = boards(&[(10 * MS, "req", &[])], right);
        let requirement = "count(left.req && right.phase == 2) == 0";
        assert_eq!(asking.verdict(requirement), verdict, "{value} at {at_us}");
    }
}

#[test]
fn two_synced_devices_are_no_more_exact_than_the_clock_that_they_follow() {
    for (ack_ns, verdict) in [(7_000, None), (9_000, Some(true))] {
        let mut first = Script::new(1_000_000, &[&[("idle", "")]])
            .with_env(&format!(r#"{EMITTER} hwtrace_device = "first";"#));
        first.packet(0, 0..=END / 1000, &[]);
        let asking =
            boards(&[(MS, "req", &[])], &[(MS + ack_ns, "ack", &[])]).and("t/first", &first);
        let pulses = json!([{"run": "first", "clock": "c", "cycles": [[0, 0], [END, END / 1000]]}]);
        for (run, pulses) in [("first", &json!([])), ("left", &pulses), ("right", &pulses)] {
            let sidecar =
                json!({"run": run, "clocks": {"c": {"dates": [[0, 0]], "synced_to": pulses}}});
            let path = asking.0.path().join("t").join(run).join(Sidecar::NAME);
            fs::write(path, sidecar.to_string()).unwrap();
        }
        let requirement = format!("count({MISS}) == 0");
        assert_eq!(asking.verdict(&requirement), verdict, "{ack_ns}");

        asking.text("export t -f ctf -o copy", &[]);
        let [original, copy] = ["t", "copy"].map(|it| asking.0.path().join(it));
        fs::remove_dir_all(&original)
            .and_then(|()| fs::rename(copy, original))
            .unwrap();
        assert_eq!(asking.verdict(&requirement), verdict, "{ack_ns} in a copy");
    }
}

#[test]
fn the_same_holds_for_stamps_from_another_clock() {
    let late = "hwtrace_stream_1_late_min_ns = 30; hwtrace_stream_1_late_max_ns = 60;";
    for (ack, verdict) in [
        (1040, None),
        (1070, Some(true)),
        (2050, None),
        (2070, Some(false)),
    ] {
        let mut script = Script::new(GHZ, &[&[("req", "")], &[("ack", "")]])
            .with_env(EMITTER)
            .with_env(late);
        script.packet(0, 0..=9000, &[(1000, "req", &[])]);
        script.packet(1, 0..=9000, &[(ack, "ack", &[])]);
        let requirement = "count(req then no ack within 1us) == 0";
        assert_eq!(ask(&script).verdict(requirement), verdict, "{ack}");
    }
}

#[test]
fn a_verdict_on_shifted_dates_is_the_true_one_or_unknown() {
    let (mut random, mut decided) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..40 {
        let mut times = || {
            let mut times = Vec::from_iter((0..24).map(|_| random.u64(2 * MS..END - 10 * MS)));
            times.sort_unstable();
            times
        };
        let (requests, acks) = (times(), times());
        let is_missed = |&&at: &&u64| !acks.iter().any(|it| (at..=at + 5 * MS).contains(it));
        let misses = requests.iter().filter(is_missed).count();

        let shift = random.u64(..2 * MS);
        let left = Vec::from_iter(requests.iter().map(|&it| (it, "req", &[][..])));
        let right = Vec::from_iter(acks.iter().map(|it| (it + shift - MS, "ack", &[][..])));
        let asking = boards(&left, &right);
        assert_ne!(
            asking.verdict(&format!("count({MISS}) == {misses}")),
            Some(false)
        );
        decided += u32::from(asking.verdict(&format!("count({MISS}) > 4")) == Some(true));
    }
    assert!(decided > 20, "{decided}");
}
