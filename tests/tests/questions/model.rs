//! Random traces, with and without losses, against answers that are worked out from the whole truth.

use fastrand::Rng;
use hwtrace_tests::script::{Cue, Script};

use crate::asking::{ask, json};

const PACKETS: u64 = 12;
const PACKET_CYCLES: u64 = 100;

/// A cycle, a name and a value.
type Event = (u64, &'static str, [u32; 1]);

/// A state in one stream, and two plain events in another.
fn truth(random: &mut Rng) -> [Vec<Event>; 2] {
    let (mut plain, mut state) = (Vec::new(), Vec::new());
    for cycle in 0..PACKETS * PACKET_CYCLES {
        for name in ["a", "b"] {
            plain.extend((random.u8(..25) == 0).then(|| (cycle, name, [random.u32(..4)])));
        }
        state.extend((cycle == 0 || random.u8(..30) == 0).then(|| (cycle, "s", [random.u32(..2)])));
    }
    [plain, state]
}

fn script(truth: &[Vec<Event>; 2], losses: u8, random: &mut Rng) -> Script {
    let mut script = Script::new(
        48_000_000,
        &[&[("a", "u32 x;"), ("b", "u32 x;")], &[("s", "u32 value;")]],
    );
    for (packet, stream) in (0..PACKETS).flat_map(|packet| [(packet, 0), (packet, 1)]) {
        let (begin, end) = (packet * PACKET_CYCLES, (packet + 1) * PACKET_CYCLES);
        let events = truth[stream]
            .iter()
            .filter(|event| (begin..end).contains(&event.0));
        let cues: Vec<Cue> = events
            .map(|(cycle, name, value)| (*cycle, *name, &value[..]))
            .collect();
        match random.u8(..24) {
            _ if packet == 0 || packet == PACKETS - 1 => script.packet(stream, begin..=end, &cues),
            dice if dice < losses && !cues.is_empty() => {
                script.discard(stream, begin..=end, cues.len() as u64)
            }
            dice if dice >= 24 - losses / 2 => script.skip(stream),
            _ => script.packet(stream, begin..=end, &cues),
        };
    }
    script
}

/// Each measure, with its true value.
fn measures([plain, state]: &[Vec<Event>; 2]) -> Vec<(&'static str, f64)> {
    let end = PACKETS * PACKET_CYCLES;
    let cycles = |name: &'static str| plain.iter().filter(move |it| it.1 == name).map(|it| it.0);
    let is_high = |cycle: u64| state.iter().rfind(|it| it.0 <= cycle).unwrap().2 == [1];
    let mut values: Vec<u32> = plain
        .iter()
        .filter(|it| it.1 == "a")
        .map(|it| it.2[0])
        .collect();
    values.sort_unstable();
    let mut waiting = None;
    let answered = plain.iter().filter(|&&(cycle, name, _)| match name {
        "a" => {
            waiting = Some(cycle);
            false
        }
        _ => waiting.take().is_some_and(|since| cycle - since <= 10),
    });
    let unanswered =
        cycles("a").filter(|&a| a + 10 < end && !cycles("b").any(|b| (a..=a + 10).contains(&b)));
    let marks: Vec<u64> = [0].into_iter().chain(cycles("a")).chain([end]).collect();
    vec![
        (
            "count(a.x >= 2 || b.x == 0)",
            plain
                .iter()
                .filter(|it| {
                    if it.1 == "a" {
                        it.2[0] >= 2
                    } else {
                        it.2[0] == 0
                    }
                })
                .count() as f64,
        ),
        (
            "count(a && s == 1)",
            cycles("a").filter(|&cycle| is_high(cycle)).count() as f64,
        ),
        ("count(a then b within 10cycles)", answered.count() as f64),
        (
            "count(a then no b within 10cycles)",
            unanswered.count() as f64,
        ),
        (
            "count(silent(a) > 40cycles)",
            marks
                .windows(2)
                .filter(|pair| pair[1] - pair[0] > 40)
                .count() as f64,
        ),
        ("p50(a.x)", values[values.len().div_ceil(2) - 1].into()),
        ("rate(b)", cycles("b").count() as f64 * 48e6 / end as f64),
        (
            "share(s == 1)",
            (0..end).filter(|&cycle| is_high(cycle)).count() as f64 / end as f64,
        ),
    ]
}

#[test]
fn every_verdict_is_the_truth_or_unknown_and_without_loss_none_is_unknown() {
    let mut decided_despite_loss = 0;
    for seed in 0..150 {
        let (mut random, losses) = (Rng::with_seed(seed), [0, 1, 4][seed as usize % 3]);
        let truth = truth(&mut random);
        let script = script(&truth, losses, &mut random);
        let (asking, measures) = (ask(&script), measures(&truth));
        let mut claims = Vec::new();
        for &(measure, value) in &measures {
            let limits = match &measure[..3] {
                "cou" => vec![value, value + 1.0, value + 6.0, (value - 6.0).max(1.0)],
                "p50" => vec![1.0, 2.0, 3.0],
                _ => [0.7, 0.999, 1.001, 1.15]
                    .map(|factor| factor * value)
                    .into(),
            };
            let limits = limits.into_iter().filter(|&limit| limit > 0.0);
            claims.extend(limits.map(|limit| (format!("{measure} < {limit}"), value < limit)));
        }
        let flags: Vec<&str> = claims
            .iter()
            .flat_map(|(text, _)| ["--require", text])
            .collect();
        let output = asking.run("check t --json", &flags);
        let report = json(&output);
        let has_loss = report["events_discarded"] != 0 || report["packets_lost"] != 0;
        for ((text, truth), entry) in claims
            .iter()
            .zip(report["requirements"].as_array().unwrap())
        {
            let verdict = entry["verdict"].as_bool();
            assert!(
                verdict == Some(*truth) || has_loss && verdict.is_none(),
                "seed {seed}: {text}: {entry}"
            );
            decided_despite_loss += u32::from(has_loss && verdict.is_some());
        }
        for (measure, _) in measures
            .iter()
            .filter(|(measure, _)| seed < 30 && measure.starts_with("count"))
        {
            let condition = &measure["count(".len()..measure.len() - 1];
            assert_eq!(
                asking.triggers(&script, condition),
                asking.count(condition),
                "seed {seed}: {condition}"
            );
        }
    }
    assert!(decided_despite_loss > 500, "{decided_despite_loss}");
}
