//! How much of a trace the chip's histograms speak for.

use hwtrace_query::SubjectId;

use crate::coverage::{Coverage, Length};
use crate::summary::Summary;

/// No trace begins and ends with a histogram. So much of it may lie outside them, and count as not recorded.
const MOST_UNCOVERED: f64 = 0.01;

/// The whole periods of a span of which only the unusual ones are sent in full.
#[derive(Default)]
pub struct Covered {
    pub length: Length,
    /// Whether a span that is not sent in full could change the verdict.
    pub usual_ones_matter: bool,
    /// That of the last period, if no span ended in it. The work is then taken to be over.
    idle: Length,
}

impl Covered {
    pub fn add(&mut self, summary: &Summary, usual_ones_matter: bool) {
        let is_idle = summary.measured() + summary.unmeasured == 0;
        self.length += summary.length();
        self.idle = if is_idle {
            summary.length()
        } else {
            Length::default()
        };
        self.usual_ones_matter |= usual_ones_matter;
    }

    /// Whether what lies outside them could decide the verdict.
    pub fn is_too_short(&self, span: SubjectId, coverage: &Coverage) -> bool {
        let all = coverage.observed(span, i64::MIN) + coverage.lost(span, i64::MIN);
        let uncovered = all.less(self.length + self.idle).share_of(all);
        self.length == Length::default()
            || self.usual_ones_matter && uncovered > Some(MOST_UNCOVERED)
    }
}
