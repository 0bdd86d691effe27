//! The statistics as tables.

use hwtrace_analysis::figures::{bytes, count, duration, known, percent, plural, printable};
use hwtrace_analysis::{Example, Latencies, Value};
use hwtrace_ctf::Totals;
use hwtrace_query::{Kind, Type};

use super::buses;
use super::report::{Line, Report};
use crate::commands::stored;
use crate::table::{Table, decimal, or_dash, rate};

/// Up to this many events and spans that never came are listed. Past it they are only counted.
const ABSENT: usize = 20;

/// So many of a state's values are listed, those with the greatest shares.
const VALUES: usize = 32;

pub fn of(report: &Report) -> String {
    let is_absent = |line: &Line| line.tally.count == 0 && line.tally.latencies.is_none();
    let absent = report.lines(|_| true).filter(is_absent).count();
    let lines = |wanted: &dyn Fn(Kind) -> bool| -> Vec<Line> {
        let lines = report
            .lines(wanted)
            .filter(|line| absent <= ABSENT || !is_absent(line));
        let with_groups = |line| {
            [line]
                .into_iter()
                .chain(report.groups(line).into_iter().flatten())
        };
        lines.flat_map(with_groups).collect()
    };
    let (events, spans) = (
        lines(&|kind| kind != Kind::Span),
        lines(&|kind| kind == Kind::Span),
    );
    let tables = [
        streams(report),
        event_types(report, &events),
        fields(&events),
        counters(report, &events),
        states(report, &events),
        handshakes(report, &events),
        threads(report),
        buses::table(report),
        latencies(report, &spans),
    ];
    let mut text = headline(report);
    text.extend(tables.iter().map(Table::to_string));
    let mut notes: Vec<String> = spans
        .iter()
        .filter(|it| it.key.is_none())
        .flat_map(|&line| notes(report, line))
        .collect();
    notes.extend(
        (absent > ABSENT)
            .then(|| format!("{absent} other events and spans are declared, and never came.")),
    );
    if !notes.is_empty() {
        text.push('\n');
        text.extend(notes.iter().map(|note| printable(note) + "\n"));
    }
    text.extend(spans.iter().map(|&line| slowest(report, line).to_string()));
    text.extend(report.profile.iter().map(|it| it.table().to_string()));
    text
}

fn headline(report: &Report) -> String {
    let total: Totals = report.reading.totals.iter().copied().sum();
    let over = report
        .period()
        .map(|(begin, end)| format!(" over {}", duration(end.abs_diff(begin))));
    format!(
        "{}{} in {} ({}); {}.\n{}",
        plural(total.events, "event"),
        over.unwrap_or_default(),
        plural(total.packets, "packet"),
        bytes(report.trace.trace().bytes()),
        stored::losses(&total),
        stored::beyond_losses(&report.completeness()),
    )
}

/// A subject's name, or a group's key beneath it.
fn name(report: &Report, line: &Line) -> String {
    match line.key {
        Some((field, key)) => format!("  {} = {}", field.name, report.show(field, key)),
        None => line.subject.full_name(),
    }
}

fn wholes<'l, 'a>(lines: &'l [Line<'a>], kind: Kind) -> impl Iterator<Item = &'l Line<'a>> {
    lines
        .iter()
        .filter(move |line| line.subject.kind == kind && line.key.is_none())
}

fn has_runs(report: &Report) -> bool {
    let streams = report.trace.streams();
    streams.iter().any(|stream| stream.run != streams[0].run)
}

fn streams(report: &Report) -> Table {
    let mut table = Table::new([
        "stream",
        "packets",
        "events",
        "discarded",
        "packets lost",
        "observed",
    ]);
    let has_runs = has_runs(report);
    for (stream, totals) in report.trace.streams().iter().zip(&report.reading.totals) {
        let counts = [
            Some(totals.packets),
            Some(totals.events),
            totals.events_discarded,
            totals.packets_lost,
        ];
        let observed = stream
            .frequency_hz
            .map(|_| report.stats.stream_tally(stream.id).observed.nanoseconds());
        let name = if has_runs {
            format!("{}/{}", stream.run, stream.name)
        } else {
            stream.name.clone()
        };
        table.row(
            name,
            counts
                .map(known)
                .into_iter()
                .chain([or_dash(observed, duration)]),
        );
    }
    table
}

fn event_types(report: &Report, lines: &[Line]) -> Table {
    let mut table = Table::new(["event", "count", "per second"]);
    for line in lines {
        table.row(
            name(report, line),
            [count(line.tally.count), or_dash(line.per_second, rate)],
        );
    }
    table
}

/// Those of counters, states and handshakes have tables that say more.
fn fields(lines: &[Line]) -> Table {
    let mut table = Table::new(["field", "min", "mean", "max"]);
    for line in lines
        .iter()
        .filter(|line| matches!(line.subject.kind, Kind::Plain | Kind::Gauge))
    {
        let group = line
            .key
            .map(|(field, key)| format!(" ({} = {})", field.name, key.show(&field.ty)));
        for (field, (least, mean, most)) in line.ranges() {
            let end = |value: Value| match value {
                Value::Float(number) => decimal(number),
                _ => value.show(&field.ty),
            };
            // The mean of labels or of addresses says nothing.
            let mean = match &field.ty {
                Type::Integer { radix, labels, .. } if *radix != 10 || !labels.is_empty() => None,
                _ => Some(mean),
            };
            let name = format!(
                "{}.{}{}",
                line.subject.full_name(),
                field.name,
                group.as_deref().unwrap_or("")
            );
            table.row(name, [end(least), or_dash(mean, decimal), end(most)]);
        }
    }
    table
}

fn counters(report: &Report, lines: &[Line]) -> Table {
    let mut table = Table::new(["counter", "total", "per second"]);
    for line in wholes(lines, Kind::Counter) {
        let (total, per_second) = (line.tally.total, line.tally.total_per_second());
        let whole = u64::try_from(total.whole)
            .ok()
            .filter(|_| total.float == 0.0);
        let total = or_dash(per_second, |_| {
            whole.map_or_else(|| decimal(total.rounded()), count)
        });
        table.row(name(report, line), [total, or_dash(per_second, rate)]);
    }
    table
}

fn states(report: &Report, lines: &[Line]) -> Table {
    let mut table = Table::new(["state", "<value", "share of time"]);
    for line in wholes(lines, Kind::State) {
        let mut shares = report.stats.shares(line.id, &line.subject.fields).listed;
        if shares.len() > VALUES {
            shares.sort_by(|a, b| b.1.total_cmp(&a.1));
            let rest = shares.split_off(VALUES);
            shares.push((
                plural(rest.len() as u64, "other"),
                rest.iter().map(|(_, share)| share).sum(),
            ));
        }
        if shares.is_empty() {
            table.row(name(report, line), ["unknown".into(), "-".into()]);
        }
        for (index, (value, share)) in shares.into_iter().enumerate() {
            table.row(
                if index == 0 {
                    name(report, line)
                } else {
                    String::new()
                },
                [value, percent(share)],
            );
        }
    }
    table
}

fn handshakes(report: &Report, lines: &[Line]) -> Table {
    let mut table = Table::new([
        "handshake",
        "beats",
        "stalls",
        "utilisation",
        "stalled",
        "longest stall",
    ]);
    for line in wholes(lines, Kind::Handshake) {
        let it = line.tally.handshake;
        let shares = [it.utilisation(), it.stalled()].map(|share| or_dash(share, percent));
        let counts = [it.beats, it.stalls].map(count).into_iter();
        table.row(
            name(report, line),
            counts
                .chain(shares)
                .chain([plural(it.longest_stall, "cycle")]),
        );
    }
    table
}

fn threads(report: &Report) -> Table {
    let mut table = Table::new(["thread", "id", "runs", "running"]);
    for (thread, tally) in report.stats.threads() {
        // Linux numbers its threads, and Zephyr gives their addresses.
        let id = if thread.id < 1 << 22 {
            thread.id.to_string()
        } else {
            format!("{:#x}", thread.id)
        };
        table.row(
            &thread.name,
            [id, count(tally.runs), duration(tally.running.nanoseconds())],
        );
    }
    table
}

fn latencies(report: &Report, lines: &[Line]) -> Table {
    let mut table = Table::new([
        "span",
        "count",
        "unmatched",
        "min",
        "mean",
        "p50",
        "p90",
        "p99",
        "p99.9",
        "max",
    ]);
    let none = Latencies::default();
    for line in lines {
        let latencies = line.tally.latencies.as_deref().unwrap_or(&none);
        let times = latencies
            .figures()
            .map(|(_, nanoseconds)| or_dash(nanoseconds, duration));
        table.row(
            name(report, line),
            [latencies.count(), latencies.unmatched()]
                .map(count)
                .into_iter()
                .chain(times),
        );
    }
    table
}

/// What became of the spans that have no latency.
fn notes(report: &Report, line: Line) -> Vec<String> {
    let (Some(latencies), name) = (&line.tally.latencies, &line.subject.full_name()) else {
        return Vec::new();
    };
    let open = latencies.longest_open.as_ref().map(|oldest| {
        let [.., (_, longest)] = latencies.figures();
        let is_hung = longest.is_some_and(|longest| oldest.duration_ns > longest);
        let details = Some(details(report, line, oldest)).filter(|it| !it.is_empty());
        format!(
            "{name}: {} still open at the end, the oldest for {} from cycle {}{}.{}",
            count(latencies.open),
            duration(oldest.duration_ns),
            oldest.cycle,
            details.map_or(String::new(), |details| format!(" ({details})")),
            if is_hung {
                " No other took so long."
            } else {
                ""
            },
        )
    });
    let counts = [
        (latencies.unknown, "ended whose begin is not known"),
        (latencies.cut_short, "began whose end is not known"),
        (latencies.stray_ends, "ended while none was open"),
        (latencies.cancelled, "cancelled"),
        (latencies.unmeasured(), "not measured"),
    ];
    let counts = counts.iter().filter(|(number, _)| *number > 0);
    let counts: Vec<_> = counts
        .map(|(number, what)| format!("{} {what}", count(*number)))
        .collect();
    let counts = (!counts.is_empty()).then(|| format!("{name}: {}.", counts.join("; ")));
    let (least, most) = latencies.error_ns;
    let error = (least != most).then(|| {
        format!("{name}: another clock's stamps put each latency off by {least} to {most:+} ns.")
    });
    let periods = latencies.periods.unwrap_or_default();
    let summed = (periods.count > 0).then(|| {
        let outside = match latencies.outside {
            0 => String::new(),
            number => format!(
                "; {} from outside those count only for the maximum",
                count(number)
            ),
        };
        let rounding = match latencies.histogram.has_ranges() {
            true => " A percentile, or a group's min or max, may be 25% off.",
            false => "",
        };
        format!(
            "{name}: counted by the chip for {}, in {}{outside}.{rounding}",
            duration(periods.length.nanoseconds()),
            plural(periods.count, "histogram"),
        )
    });
    let stuck = (periods.is_stuck_unseen)
        .then(|| format!("{name}: the chip says that it is stuck, and no event says in what."));
    [open, stuck, counts, summed, error]
        .into_iter()
        .flatten()
        .collect()
}

/// A span's run, if there are several, and its fields.
fn details(report: &Report, line: Line, example: &Example) -> String {
    let run = has_runs(report).then(|| report.trace.streams()[example.stream].run.clone());
    let fields = example.values.iter().map(|(field, value)| {
        let field = &line.subject.fields[*field];
        format!("{} = {}", field.name, report.show(field, value))
    });
    run.into_iter().chain(fields).collect::<Vec<_>>().join(", ")
}

fn slowest(report: &Report, line: Line) -> Table {
    let group = line
        .key
        .map(|_| format!(",{}", name(report, &line).replacen("  ", " ", 1)));
    let title = format!(
        "slowest {}{}",
        line.subject.full_name(),
        group.unwrap_or_default()
    );
    let mut table = Table::new([&*title, "from cycle", "<"]);
    for example in line.tally.latencies.iter().flat_map(|it| it.slowest()) {
        table.row(
            duration(example.duration_ns),
            [example.cycle.to_string(), details(report, line, example)],
        );
    }
    table
}
