//! The events of the spans that the chip measures. `docs/wire-format.md` describes them.

use hwtrace_ctf::{EventClass, StreamClass};
use hwtrace_query::{Field, SubjectId, Type};

use super::declared::Declared;
use super::row::Row;

/// What such an event brings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sends {
    Summary,
    Bucket,
    End,
    Stuck,
}

/// A class of those events.
#[derive(Debug)]
pub struct Report {
    /// Its span or, for a bus's `_stuck`, that of each direction.
    pub meters: Vec<Meter>,
    pub figures: Figures,
}

impl Report {
    /// Whether any of its spans is `wanted`.
    pub fn tells_of(&self, wanted: impl Fn(&SubjectId) -> bool) -> bool {
        self.meters.iter().any(|meter| wanted(&meter.subject))
    }
}

/// A measured span, as one class sees it.
#[derive(Debug)]
pub struct Meter {
    pub subject: SubjectId,
    /// The value of `direction` that means it, if there is such a field.
    pub direction: Option<i128>,
    /// By so many of its own cycles its events are stamped late.
    pub delay_cycles: u64,
    /// It is sent in full from this duration on.
    pub slow_cycles: u64,
    /// From this one on it is stuck.
    pub timeout_cycles: u64,
    /// The span's fields, each with its position here and in the span.
    pub fields: Vec<(usize, usize)>,
}

/// A total's position, and its width. Its highest bit says that it has overflowed.
pub type Total = (usize, u32);

/// The positions of a class's own fields.
#[derive(Clone, Copy, Debug)]
pub enum Figures {
    Summary {
        serial: usize,
        count: Total,
        sum: Total,
        extremes: [usize; 2],
        open: usize,
        most_open: Total,
        stuck: usize,
        cancelled: Option<Total>,
        /// A bus's bytes, stalls and busy cycles.
        load: Option<[Total; 3]>,
    },
    Bucket {
        bucket: usize,
        count: usize,
        region: Option<usize>,
    },
    End {
        cycles: usize,
        /// Those of a bus.
        region: Option<usize>,
        response: Option<usize>,
    },
    Stuck {
        waited: Total,
        direction: Option<usize>,
    },
}

/// The measured span or the bus that a class is of, and what it brings.
pub fn sends<'m>(
    declared: &Declared,
    stream: &StreamClass,
    class: &'m EventClass,
) -> Option<(&'m str, Sends)> {
    let (name, suffix) = class.name.rsplit_once('_')?;
    let sends = match suffix {
        "summary" => Sends::Summary,
        "bucket" => Sends::Bucket,
        "end" => Sends::End,
        "stuck" if declared.is_bus(name) => return Some((name, Sends::Stuck)),
        "stuck" => Sends::Stuck,
        _ => return None,
    };
    let has_summary = |it: &EventClass| it.name.strip_suffix("_summary") == Some(name);
    (declared.measuring(name).is_some() && stream.events.iter().any(has_summary))
        .then_some((name, sends))
}

/// The names of the spans that a class tells of, each with its value of `direction` if it has one.
pub fn spans_of(name: &str, sends: Sends, row: &Row) -> Vec<(Option<i128>, String)> {
    let mut fields = row.0.iter().map(|(_, field)| field);
    match fields
        .next()
        .filter(|it| sends == Sends::Stuck && it.name == "direction")
    {
        Some(Field {
            ty: Type::Integer { labels, .. },
            ..
        }) => {
            let span = |label: &hwtrace_query::Label| {
                (
                    label.values.first().map(|it| *it.start()),
                    format!("{name}_{}", label.name),
                )
            };
            labels.iter().map(span).collect()
        }
        _ => vec![(None, name.to_owned())],
    }
}

/// Those of a class's fields that its span has. They follow its own.
pub fn span_fields(
    sends: Sends,
    row: &Row,
    has_direction: bool,
) -> impl Iterator<Item = &(usize, Field)> {
    row.0.iter().skip(match (sends, has_direction) {
        (Sends::Summary | Sends::Bucket, _) => usize::MAX,
        (Sends::Stuck, true) => 3,
        _ => 1,
    })
}

/// `None` if a field is missing.
pub fn figures(sends: Sends, row: &Row, is_of_bus: bool) -> Option<Figures> {
    let total = |name| {
        row.integer(name)
            .filter(|&(_, bits)| (2..=64).contains(&bits))
    };
    let field = |name| Some(row.integer(name)?.0);
    let of_bus = |name| field(name).filter(|_| is_of_bus);
    Some(match sends {
        Sends::Summary => Figures::Summary {
            serial: field("serial")?,
            count: total("count")?,
            sum: total("sum")?,
            extremes: [field("min")?, field("max")?],
            open: field("open")?,
            most_open: total("most_open")?,
            stuck: field("stuck")?,
            cancelled: total("cancelled"),
            load: total("bytes").and_then(|it| Some([it, total("stalls")?, total("busy")?])),
        },
        Sends::Bucket => Figures::Bucket {
            bucket: field("bucket")?,
            count: field("count")?,
            region: field("region"),
        },
        Sends::End => Figures::End {
            cycles: field("cycles")?,
            region: of_bus("region"),
            response: of_bus("response"),
        },
        Sends::Stuck => Figures::Stuck {
            waited: total("waited")?,
            direction: field("direction").filter(|_| row.0[0].1.name == "direction"),
        },
    })
}
