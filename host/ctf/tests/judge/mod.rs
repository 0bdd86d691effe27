//! The outside judges, and our events in the words that they use.

#![allow(dead_code, reason = "each test file uses a part")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hwtrace_ctf::{Base, Clock, Decoder, Event, FieldType, Integer, Metadata, Scope, Value, bits};

pub type Failure = Box<dyn std::error::Error>;

/// The corpus, or `None`, with a notice, where it is not at hand.
pub fn corpus() -> Option<PathBuf> {
    let corpus = std::env::var_os("HWTRACE_CTF_CORPUS").map(PathBuf::from);
    if corpus.is_none() {
        eprintln!("skipped: HWTRACE_CTF_CORPUS is not set");
    }
    corpus
}

pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    paths
}

/// The folders at or under `folder` that have a `metadata` file.
pub fn traces(folder: &Path) -> Vec<PathBuf> {
    if folder.join("metadata").exists() {
        return vec![folder.to_owned()];
    }
    entries(folder)
        .iter()
        .filter(|path| path.is_dir())
        .flat_map(|path| traces(path))
        .collect()
}

pub fn stream_files(trace: &Path) -> Vec<PathBuf> {
    let mut files = entries(trace);
    files.retain(|path| path.is_file() && !path.ends_with("metadata"));
    files
}

/// What `babeltrace` or `babeltrace2` prints, or `None` if it fails.
pub fn print_with(program: &str, folder: &Path) -> Option<String> {
    let output = Command::new(program)
        .args(["--clock-seconds", "--no-delta"])
        .arg(folder)
        .output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    if !output.status.success() {
        eprintln!(
            "{program}: {:.600}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    output
        .status
        .success()
        .then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

/// A line for each event under `folder`, as `babeltrace2` prints it but for the host's name.
pub fn print(folder: &Path) -> Result<Vec<String>, Failure> {
    let mut lines = Vec::new();
    for trace in traces(folder) {
        let decoder =
            Decoder::new(Metadata::from_bytes(&fs::read(trace.join("metadata"))?)?.into())?;
        for file in stream_files(&trace) {
            lines.extend(print_stream(&decoder, &fs::read(file)?)?);
        }
    }
    Ok(lines)
}

/// Also checks that a scan of each packet agrees with its events.
pub fn print_stream(decoder: &Decoder, mut bytes: &[u8]) -> Result<Vec<String>, Failure> {
    let (mut lines, mut clock) = (Vec::new(), 0);
    while !bytes.is_empty() {
        let envelope = decoder.envelope(bytes)?;
        let length = envelope
            .packet_bits
            .or(envelope.content_bits)
            .map_or(bytes.len(), |bits| bits.div_ceil(8) as usize);
        let (packet, rest) = bytes
            .split_at_checked(length)
            .ok_or("the packet is cut short")?;
        clock = envelope
            .timestamp_begin
            .map_or(clock, |begin| begin.widen(clock));
        let stream = &decoder.metadata().streams[envelope.stream_index];
        let mut counts = vec![0; stream.events.len()];
        let scan = decoder.scan(packet, &envelope, clock, &mut counts)?;
        let events: Vec<Event> = decoder
            .events(packet, &envelope, clock)?
            .map(Result::unwrap)
            .collect();
        assert_eq!(scan.events, events.len() as u64);
        assert_eq!(scan.first_clock, events.first().map(Event::clock));
        assert_eq!(scan.last_clock, events.last().map(Event::clock));
        let timed = stream.clock.is_some() || envelope.timestamp_begin.is_some();
        let undeclared = Clock::new("", Clock::DEFAULT_HZ);
        let time_base = timed.then(|| decoder.metadata().clock_of(stream).unwrap_or(&undeclared));
        for event in &events {
            counts[event.class_index()] -= 1;
            lines.push(line(event, time_base)?);
        }
        assert!(counts.iter().all(|&count| count == 0));
        (bytes, clock) = (rest, scan.last_clock.unwrap_or(clock));
    }
    Ok(lines)
}

fn line(event: &Event, clock: Option<&Clock>) -> Result<String, Failure> {
    let mut scopes = Vec::new();
    if let Some(Value::Struct(mut members)) = event.value(Scope::PacketContext)? {
        members.retain(|member| member.field.role.is_none());
        scopes.extend((!members.is_empty()).then_some(Value::Struct(members)));
    }
    for scope in [
        Scope::StreamEventContext,
        Scope::EventContext,
        Scope::Payload,
    ] {
        scopes.extend(event.value(scope)?);
    }
    let scopes: Vec<String> = scopes.iter().map(members).collect();
    let time = clock.map(|clock| clock.nanoseconds(event.clock()));
    let time = time.map(|ns| format!("[{}.{:09}] ", ns / 1_000_000_000, ns % 1_000_000_000));
    Ok(format!(
        "{}{}: {}",
        time.unwrap_or_default(),
        event.class().name,
        scopes.join(", ")
    ))
}

fn list(open: &str, items: impl Iterator<Item = String>, close: &str) -> String {
    let items: Vec<String> = items.map(|item| format!(" {item}")).collect();
    format!("{open}{} {close}", items.join(","))
}

fn members(value: &Value) -> String {
    let members = value.members().iter();
    list(
        "{",
        members.map(|m| format!("{} = {}", m.field.name, show(&m.value, &m.field.ty))),
        "}",
    )
}

fn show(value: &Value, ty: &FieldType) -> String {
    match (value, ty) {
        (Value::Enum(value, enumeration), _) => {
            let labels: Vec<String> = enumeration
                .labels(*value)
                .map(|label| quoted(label.as_bytes()))
                .collect();
            let labels = if labels.is_empty() {
                "<unknown>".into()
            } else {
                labels.join(", ")
            };
            format!(
                "( {labels} : container = {} )",
                number(*value, &enumeration.integer)
            )
        }
        (_, FieldType::Integer(integer)) => number(value.integer().unwrap(), integer),
        (Value::Float(value), _) => general(*value),
        (Value::Text(text), _) => quoted(text),
        (Value::Array(elements), FieldType::Array(array)) => {
            let elements = elements.iter().enumerate();
            list(
                "[",
                elements.map(|(i, element)| format!("[{i}] = {}", show(element, &array.element))),
                "]",
            )
        }
        (Value::Variant(option), _) => format!("{{ {} }}", show(&option.value, &option.field.ty)),
        _ => members(value),
    }
}

fn number(value: i128, integer: &Integer) -> String {
    let digits = |digit_bits| value as u64 & bits::mask(integer.bits.next_multiple_of(digit_bits));
    match integer.base {
        Base::Binary => format!("0b{:01$b}", digits(1), integer.bits as usize),
        Base::Octal => format!("0{:o}", digits(3)),
        Base::Decimal => value.to_string(),
        Base::Hexadecimal => format!("0x{:X}", digits(4)),
    }
}

/// C's `%g`.
fn general(value: f64) -> String {
    let scientific = format!("{value:.5e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        let sign = if value.is_sign_negative() { "-" } else { "" };
        return format!("{sign}{}", if value.is_nan() { "nan" } else { "inf" });
    };
    let trim = |digits: &str| {
        let whole = !digits.contains('.');
        (if whole {
            digits
        } else {
            digits.trim_end_matches('0').trim_end_matches('.')
        })
        .to_owned()
    };
    match exponent.parse::<i32>().unwrap() {
        exponent @ -4..6 => trim(&format!("{value:.*}", (5 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trim(mantissa)),
    }
}

fn quoted(text: &[u8]) -> String {
    let escape = |c: char| match c {
        '"' | '\'' | '\\' | '?' => format!("\\{c}"),
        '\n' | '\t' | '\r' => c.escape_default().to_string(),
        _ => c.to_string(),
    };
    format!(
        "\"{}\"",
        String::from_utf8_lossy(text)
            .chars()
            .map(escape)
            .collect::<String>()
    )
}
