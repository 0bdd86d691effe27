//! One of the chip's histograms as flat rows, the same in all formats.

use hwtrace_analysis::{Batch, Summary};
use hwtrace_query::Subject;

/// Some spans of one period, which agree in all that is known of them.
pub struct BatchRow<'a> {
    pub count: u64,
    /// The least and the most that they took, unless they were not measured.
    pub bounds_ns: Option<[u64; 2]>,
    pub region: Option<&'a str>,
    /// Whether each is also a span of its own.
    pub is_sent: bool,
}

/// Each span of the period is in just one.
pub fn rows<'a>(summary: &Summary, span: &'a Subject) -> Vec<BatchRow<'a>> {
    let row = |batch: &Batch, is_sent| {
        let mut values = batch
            .values
            .iter()
            .map(|(field, value)| (&span.fields[*field], value));
        let region = values.find(|(field, _)| field.name == "region");
        BatchRow {
            count: batch.count,
            bounds_ns: Some([batch.least, batch.most].map(|it| summary.duration(it).nanoseconds())),
            region: region.and_then(|(field, value)| value.label(&field.ty)),
            is_sent,
        }
    };
    let rest = summary.rest.iter().map(|batch| row(batch, false));
    let mut rows = Vec::from_iter(rest.chain(summary.sent.iter().map(|batch| row(batch, true))));
    rows.sort_by_key(|row| row.bounds_ns);
    let count = summary.unmeasured + summary.unknown.unwrap_or(0);
    rows.extend((count > 0).then_some(BatchRow {
        count,
        bounds_ns: None,
        region: None,
        is_sent: false,
    }));
    rows
}
