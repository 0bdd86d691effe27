//! Babeltrace 2 alone judges here, as 1.5 refuses a trace with several clocks.

use hwtrace_firmware::trace;

use crate::rig::{self, at};

trace! {
    clock cpu = 1_000_000, rtc = 1000;

    stream main { event tick(); }
    stream power: rtc { event wake(); }
}

#[test]
fn each_stream_counts_in_its_own_clock() {
    let (mut main, mut power) = (rig::stream(96), rig::stream(96));
    at(&mut main, 2_500_000).trace(main::tick());
    at(&mut power, 2000).trace(power::wake());
    at(&mut power, 3000).trace(power::wake());
    let trace = rig::write(METADATA.text(), &[&rig::finish(main), &rig::finish(power)]);
    let (text, _) = rig::run("babeltrace2", &["--clock-seconds", "--no-delta"], &trace);
    assert_eq!(
        text,
        "[2.000000000] wake: { }\n[2.500000000] tick: { }\n[3.000000000] wake: { }\n"
    );
}
