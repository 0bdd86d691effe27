//! What a capture's options name, and the device's metadata must have.

use hwtrace_analysis::Catalog;
use hwtrace_query::{Query, QueryError, find_span};

use crate::layout::Layout;

/// The conditions of a capture, and the spans whose order it sets.
#[derive(Clone, Debug)]
pub struct Names {
    pub(crate) queries: Vec<Query>,
    pub(crate) spans: Vec<String>,
}

impl Names {
    /// Why each that does not fit `layout` can never hold.
    pub fn misfits(&self, layout: &Layout) -> Vec<QueryError> {
        let mut catalog = Catalog::default();
        if !self.queries.is_empty() || !self.spans.is_empty() {
            catalog.learn(layout.recast_decoder().metadata());
        }
        let subjects = catalog.subjects();
        let queries = self.queries.iter().map(|query| query.check(subjects).err());
        let spans = self
            .spans
            .iter()
            .map(|span| find_span(span, subjects).err());
        queries.chain(spans).flatten().collect()
    }
}
