//! Lengths of time.

use hwtrace_query::Time;

const NANOSECOND: u128 = 1_000_000;
const SECOND: u128 = 1_000_000_000 * NANOSECOND;

#[test]
fn a_time_is_read_exactly_and_shown_so_that_it_reads_back() {
    for (text, time, shown) in [
        ("0", Time::Femtoseconds(0), "0s"),
        ("2.5ps", Time::Femtoseconds(2_500), "2.5ps"),
        ("1e3 NS", Time::Femtoseconds(1_000 * NANOSECOND), "1us"),
        (
            "100\u{3bc}s",
            Time::Femtoseconds(100_000 * NANOSECOND),
            "100us",
        ),
        ("0.1s", Time::Femtoseconds(SECOND / 10), "100ms"),
        (" 1min 30s ", Time::Femtoseconds(90 * SECOND), "90s"),
        (
            "1h1m1fs",
            Time::Femtoseconds(3_660 * SECOND + 1),
            "3660.000000000000001s",
        ),
        ("2days", Time::Femtoseconds(172_800 * SECOND), "172800s"),
        ("1 cycle", Time::Cycles(1), "1cycle"),
        ("157_051cycles", Time::Cycles(157_051), "157051cycles"),
    ] {
        assert_eq!(text.parse(), Ok(time), "{text}");
        assert_eq!(time.to_string(), shown);
        assert_eq!(shown.parse(), Ok(time));
    }
}

#[test]
fn what_is_no_time_is_refused_with_its_cause() {
    for (text, cause) in [
        ("", "is no time"),
        ("5", "has no unit"),
        ("1s 5", "has no unit"),
        ("-1s", "negative"),
        ("0.5cycles", "too fine"),
        ("1s 2cycles", "adds cycles"),
        ("293years", "too long"),
        ("1e400cycles", "too long"),
        ("5 msek", "did you mean `msec`?"),
        ("5MHz", "the units are: cycles, fs, ps, ns"),
    ] {
        let message = text.parse::<Time>().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
