//! What requirements mean, and which are refused.

use hwtrace_query::ErrorKind::{Meaning, Syntax, UnknownName};
use hwtrace_query::{Claim, Limit, Measure, QueryError, Requirement};

use crate::sample::{assert_refused, show, show_formula, subjects};

fn check(text: &str) -> Result<Requirement, QueryError> {
    text.parse::<Claim>()?.check(&subjects())
}

fn meaning(text: &str) -> String {
    let (requirement, subjects) = (check(text).unwrap_or_else(|it| panic!("{it}")), subjects());
    let measure = match &requirement.measure {
        Measure::Count(condition) => format!("count of {}", show(condition, &subjects)),
        Measure::Rate(condition) => format!("rate of {}", show(condition, &subjects)),
        Measure::Throughput(ids) => format!("throughput of {}", subjects[ids[0]].name),
        Measure::Share(_, formula) => format!("share of {}", show_formula(formula, &subjects)),
        Measure::Figure(figure, fields) => {
            let name = |&(id, at): &(usize, usize)| {
                format!("{}.{}", subjects[id].name, subjects[id].fields[at].name)
            };
            format!(
                "{figure:?} of {}",
                Vec::from_iter(fields.iter().map(name)).join(", ")
            )
        }
    };
    let limit = match &requirement.limit {
        Limit::Integer(number) => number.to_string(),
        Limit::Number(number) => format!("{number:?}"),
        Limit::Time(time) => time.to_string(),
    };
    format!("{measure} {} {limit}", requirement.operator.symbol())
}

#[test]
fn each_measure_finds_what_it_is_of_and_reads_its_limit() {
    for (text, expected) in [
        ("count(drop)=0", "count of drop == 0"),
        (
            " COUNT ( rd > 1us ) <= 1.5k",
            "count of rd: rd.duration > 1us <= 1500",
        ),
        (
            "count(req then no rd within 1us) < 1e6",
            "count of req then no rd within 1us < 1000000",
        ),
        ("count((drop)) < 0.5", "count of drop < 0.5"),
        ("rate(drop) < 10", "rate of drop < 10.0"),
        ("rate(drop) < 0.07/ms", "rate of drop < 70.0"),
        ("rate(drop) < 3 / min", "rate of drop < 0.05"),
        ("rate(drop) < 7.2k/h", "rate of drop < 2.0"),
        (
            "rate(bytes) >= 1.1 GHz",
            "throughput of bytes >= 1100000000.0",
        ),
        (
            "rate(bytes.total > 5) > 2M/s",
            "rate of bytes: bytes.total > 5 > 2000000.0",
        ),
        (
            "share(phase == busy) > 7%",
            "share of phase.value == 1 > 0.07",
        ),
        (
            "share(!(phase == idle)) <= 1",
            "share of not phase.value == 0 <= 1.0",
        ),
        (
            "share(value == idle || phase > 2) < 0.5",
            "share of (phase.value == 0 or phase.value > 2) < 0.5",
        ),
        ("p99(rd) < 10us", "Percentile(990000) of rd.duration < 10us"),
        (
            "p5(duration) < 9cycles",
            "Percentile(50000) of rd.duration < 9cycles",
        ),
        ("p999(rd) < 1s", "Percentile(999000) of rd.duration < 1s"),
        ("p99.9(rd) < 1s", "Percentile(999000) of rd.duration < 1s"),
        ("p9999(rd) < 1s", "Percentile(999900) of rd.duration < 1s"),
        ("p100(rd) < 1s", "Max of rd.duration < 1s"),
        ("min(fill) > 0x10", "Min of fill.min > 16"),
        ("max(fill) < 1000", "Max of fill.max < 1000"),
        ("mean(fill) == 2.5", "Mean of fill.last == 2.5"),
        ("max(phase) < busy", "Max of phase.value < 1"),
        ("max(target) == sdram", "Max of rd.target == 1"),
        (
            "max(req.gain) <= 0.1",
            "Max of req.gain <= 0.10000000149011612",
        ),
        ("mean(req.credit) > -3", "Mean of req.credit > -3"),
    ] {
        assert_eq!(meaning(text), expected);
    }
}

#[test]
fn a_wrong_measure_or_unit_is_refused_without_a_vocabulary() {
    for refusal in [
        ("«drop» == 0", "a measure is missing"),
        ("«cuont»(drop) == 0", "did you mean `count`?"),
        ("«avg»(rd) < 1us", "did you mean `mean`?"),
        ("«p101»(rd) < 1us", "no measure"),
        ("count(drop)«»", "a comparison is missing"),
        ("count«(»drop == 0", "not closed"),
        ("count(drop) == 0 «&&» count(rd) > 0", "cannot follow"),
        ("count(drop) < «5ms»", "no unit"),
        ("rate(drop) < «5ms»", "no rate"),
        ("rate(drop) < 5/«secc»", "did you mean `sec`?"),
        ("share(phase == busy) < «25»", "25%"),
    ] {
        assert_refused(Syntax, refusal, str::parse::<Claim>);
    }
}

#[test]
fn a_requirement_that_is_senseless_or_never_true_is_refused() {
    for refusal in [
        ("count(drop) «< 0»", "never true"),
        ("count(drop) «== 0.5»", "whole number"),
        ("rate(drop) «<= -1/s»", "never negative"),
        ("share(phase == busy) «> 120%»", "from 0 to 1"),
        ("share(phase == busy) «> 1»", "never true"),
        ("max(fill) «> 255»", "from 0 to 255"),
        ("p99(rd) «< 0ns»", "never true"),
        ("count(«req.addr < 0») == 0", "never holds"),
        (
            "share(«phase == busy && phase == idle») < 1%",
            "never holds",
        ),
        ("p99(rd) < «10»", "no unit"),
        ("max(fill) < «10us»", "has no unit"),
        ("max(msg.text) < «1»", "is text"),
        ("max(«req») < 1", "several fields"),
        ("mean(«phase») < 1", "share(phase == VALUE)"),
        ("p50(«phase.value») < 1", "share(phase == VALUE)"),
        ("share(«phase») > 1%", "the states are: phase"),
        ("share(phase == busy && «drop») > 1%", "no test of a state"),
    ] {
        assert_refused(Meaning, refusal, check);
    }
    assert_refused(UnknownName, ("p99(«rdd») < 1us", "`rd`?"), check);
}
