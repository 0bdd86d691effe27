//! Seeded descriptions that mix every feature, under random stimulus, commands and back-pressure.
//! `HWTRACE_SEEDS=N` tries N of them.

use fastrand::Rng;

use crate::bench::Phase::{self, Run, TriggerIn};
use crate::design::{Design, Link, Source, Trigger};
use crate::status::{ANNOUNCE, DISABLE, ENABLE, FLUSH, Host};
use crate::{ALWAYS, AXIS_8, AXIS_32, AXIS_64, AXIS_128, run};

fn design(rng: &mut Rng) -> Design {
    let links = [
        AXIS_8,
        AXIS_32,
        AXIS_64,
        AXIS_128,
        Link::Ft245Sync {
            mhz: rng.u64(30..70),
        },
    ];
    let link = rng.choice(links).unwrap();
    let mut design = Design::random(rng.u64(..), link);
    design.control = rng.bool();
    design.at_once = rng.choice([None, Some(1), Some(1), Some(2)]).unwrap();
    design.announce = design.announce.map(|cycles| 4 * cycles);
    for stream in 0..design.streams.len() {
        let per_mille = [0, 0, rng.u64(200..1000), rng.u64(1000..2900)];
        let hz = link.clock_hz() / 1000 * rng.choice(per_mille).unwrap();
        design.clocks.extend((hz > 0).then_some((stream, hz)));
    }
    if rng.bool() {
        let when = design.sources().filter_map(|(name, source)| match source {
            Source::Event(widths) if matches!(widths[..], [5..=64, ..]) => {
                Some(format!("{name}.f0 & 0x1F == 9"))
            }
            Source::Handshake { .. } => Some(format!("{name}_stuck")),
            _ => None,
        });
        design.trigger = Some(Trigger {
            when: when.collect(),
            after: (rng.u8(..4) > 0).then(|| rng.u64(200..2000)),
            live: (1..design.streams.len()).filter(|_| rng.bool()).collect(),
        });
    }
    match rng.u8(..6) {
        0 => design.with_tightest_packets(),
        1 => Design {
            max_packet: design
                .clone()
                .with_tightest_packets()
                .packet
                .map(|it| it + 200),
            ..design
        },
        _ => design,
    }
}

fn phases(rng: &mut Rng, design: &Design) -> Vec<Phase> {
    let (host, sources) = (Host::of(design), design.sources().count() as u16);
    let mut phases = vec![Run(600, 20, 900)];
    for round in 0..8 {
        if design.control {
            let code = rng.choice([ANNOUNCE, ENABLE, ENABLE, DISABLE, DISABLE, FLUSH]);
            phases.extend(host.send((code.unwrap(), rng.u16(..=sources), rng.u32(..))));
        }
        let load = rng.choice([0, 5, 40, 700, ALWAYS]).unwrap();
        let readiness = rng.choice([0, 300, 900, ALWAYS]).unwrap();
        phases.extend([
            Run(rng.u32(100..700), load, readiness),
            TriggerIn(round % 3 == 0),
        ]);
    }
    phases.push(Run(4000, 0, ALWAYS));
    phases
}

#[test]
fn every_event_of_any_description_is_sent_counted_or_left_out_on_purpose() {
    let seeds = std::env::var("HWTRACE_SEEDS").map_or(10, |count| count.parse().unwrap());
    let mut totals = [0; 4];
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let design = design(rng);
        println!("{seed}: {design:?}");
        let verdict = run(&design, &[], &phases(rng, &design));
        assert_eq!(
            verdict.status.commands.len(),
            if design.control { 8 } else { 0 }
        );
        for s in verdict.streams {
            let fates = [s.kept, s.dropped, s.forgotten, s.unheard];
            totals = std::array::from_fn(|i| totals[i] + fates[i].len());
        }
    }
    assert!(totals.iter().all(|&total| total > 0), "{totals:?}");
}
