//! What the link sustains, what each buffer absorbs, and the RAM that this takes.

mod load;
mod table;

pub use load::periodic_share;

use crate::description::{Count, CountKind, Description, Event, Link, SourceKind, Stream};
use crate::sizing::{self, Buffer};
use load::Load;
use table::{grouped, table};

/// Sixteen slices of 16 bits.
const MARK_BITS: u64 = 256;
/// The depth of each queue between two clocks.
const CROSSING_ROWS: u64 = 16;

/// The budget as `gen` prints it. The metadata packet has `metadata_bytes`.
pub fn text(description: &Description, metadata_bytes: u64) -> String {
    let load = Load::of(description, metadata_bytes);
    let proviso = match description.link {
        Link::Uart { .. } | Link::File => "",
        _ => ", if its far end keeps up",
    };
    let (link, wait) = match description.link {
        Link::File => {
            let cycles = grouped((load.longest_wait_cycles() as u64).next_multiple_of(1000));
            let wait = format!("An event can take up to {cycles} cycles to reach the file.\n");
            ("simulation's file", wait)
        }
        _ => ("link", String::new()),
    };
    let has_history = description.streams.iter().any(|stream| stream.history);
    let standing_share = load.metadata_share()
        + if has_history {
            0.0
        } else {
            load.periodic_share()
        };
    let overload = match standing_share >= 1.0 {
        true => {
            "Warning: that leaves no room for events. Lengthen `announce`, or set it to false.\n"
        }
        false => "",
    };
    let histories = description.streams.iter().filter(|stream| stream.history);
    let histories = histories.map(|stream| {
        let rows = grouped((1 << Buffer::of(description, stream).rows_log2) / 2);
        format!(
            "Until the trigger fires, `{}` sends nothing and keeps about its last {rows} events.\n",
            stream.name
        )
    });
    format!(
        "The {link} carries {} bytes a second{proviso}.\n\
         Periodic samples take {:.1}% of that, and the metadata {:.1}%.\n{overload}{wait}\n{}\n\
         Each \"up to\" is for that event alone. A burst is what an empty buffer takes at once.\n{}{}\n{}",
        grouped((description.clock_hz as f64 / sizing::byte_cycles(description)).round() as u64),
        100.0 * load.periodic_share(),
        100.0 * load.metadata_share(),
        events(description, &load),
        histories.collect::<String>(),
        spans(description),
        memories(description, metadata_bytes),
    )
}

fn events(description: &Description, load: &Load) -> String {
    let per_second = |per_cycle: f64| approximately(per_cycle * description.clock_hz as f64);
    let mut lines = vec![["Event", "Stream", "Bytes", "Per second", "Burst"].map(String::from)];
    for (index, stream) in description.declared_streams().enumerate() {
        let buffer = Buffer::of(description, stream);
        let sources = stream.sources.iter();
        for (kind, event) in sources.flat_map(|s| s.events.iter().map(|event| (s.kind, event))) {
            let bytes = stream.header().wire_bytes(event);
            let rate = match load::samples_per_cycle(description, stream, event) {
                Some(rate) if kind != SourceKind::State => per_second(rate),
                _ => format!(
                    "up to {}",
                    per_second(load.sustained_per_cycle(index, bytes))
                ),
            };
            let burst = grouped(burst(&buffer, bytes));
            let (event, stream) = (event.name.clone(), stream.name.clone());
            lines.push([event, stream, grouped(bytes), rate, burst]);
        }
    }
    table(&lines, 2)
}

/// How many of each span may be open if a reader is to pair them after a gap, and what that costs.
fn spans(description: &Description) -> String {
    let line = |name: &str, count: Option<Count>| {
        let Some(count) = count else {
            return format!(
                "Warning: `packet` is too small for `{name}` to count its open spans, \
                 so its latencies after a gap may be unknown.\n"
            );
        };
        let (most, counters) = match count.kind {
            CountKind::Open => ((1 << count.bits) - 2, 1 << count.tag_bits),
            CountKind::Serial => ((1 << (count.bits - 1)) - 1, 2 << count.tag_bits),
        };
        format!(
            "`{name}` counts up to {} open spans{}, in {} flip-flops.\n",
            grouped(most),
            if count.tag_bits > 0 {
                " of each tag"
            } else {
                ""
            },
            grouped(counters * u64::from(count.bits)),
        )
    };
    let lines = description
        .sources()
        .filter_map(|source| match source.kind {
            SourceKind::SpanBegin(span) => Some(line(&source.name, span.count)),
            _ => None,
        });
    lines.collect()
}

fn memories(description: &Description, metadata_bytes: u64) -> String {
    let mut lines = vec![["Memory", "Rows", "Bits a row", "Bits"].map(String::from)];
    let mut total = 0;
    let mut memory = |name: String, rows: u64, bits: u64| {
        total += rows * bits;
        lines.push([name, grouped(rows), grouped(bits), grouped(rows * bits)]);
    };
    for stream in &description.streams {
        let name = |part| format!("{} {part}", stream.name);
        let buffer = Buffer::of(description, stream);
        let stamped_bits = row_bits(stream) + u64::from(stream.header().stamp_bits);
        memory(name("buffer"), 1 << buffer.rows_log2, stamped_bits);
        memory(name("marks"), 1 << buffer.marks_log2, MARK_BITS);
        if stream.history {
            memory(
                name("history"),
                1 << buffer.marks_log2,
                buffer.rows_log2.into(),
            );
        }
        if stream.clock.is_some() {
            memory(name("crossing"), CROSSING_ROWS, row_bits(stream));
        }
    }
    if description.link == Link::Ft245Sync {
        let directions = 1 + u64::from(description.control);
        memory("link crossing".into(), directions * CROSSING_ROWS, 8);
    }
    if description.announces() {
        let bits = u64::from(description.link.beat_bits());
        let rows = (8 * metadata_bytes / bits).next_power_of_two();
        memory("metadata ROM".into(), rows, bits);
    }
    lines.push(["in all", "", "", &grouped(total)].map(String::from));
    table(&lines, 1)
}

/// How many events of `bytes` fit before the rows or the marks run out. One mark is the open
/// packet's, and one may have gone to a packet that was flushed.
fn burst(buffer: &Buffer, bytes: u64) -> u64 {
    let in_packet = (4 * buffer.packet_words).div_ceil(bytes);
    (in_packet * ((1 << buffer.marks_log2) - 2)).min(1 << buffer.rows_log2)
}

/// Which sources fired, and their fields.
fn row_bits(stream: &Stream) -> u64 {
    let payloads: u32 = stream.events().map(Event::payload_bits).sum();
    u64::from(stream.lanes() * (stream.events().count() as u32 + payloads.max(1)))
}

/// Rounds down to three digits.
fn approximately(rate: f64) -> String {
    // A quotient such as 999.9999999 stands for 1000.
    let rate = rate * (1.0 + 1e-9);
    match (rate as u64).checked_ilog10() {
        Some(log @ 2..) => grouped(rate as u64 - rate as u64 % 10_u64.pow(log - 2)),
        _ if rate == 0.0 => "0".into(),
        _ => {
            let scale = 10_f64.powf(2.0 - rate.log10().floor());
            ((rate * scale).floor() / scale).to_string()
        }
    }
}
