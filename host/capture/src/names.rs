//! What a capture's options name, and the devices' metadata must have.

use hwtrace_analysis::Catalog;
use hwtrace_query::{Query, QueryError, find_event, find_span};

use crate::layout::Layout;

/// The conditions of a capture, the spans whose order it sets, and the event that syncs its devices.
#[derive(Clone, Debug)]
pub struct Names {
    pub(crate) queries: Vec<Query>,
    pub(crate) spans: Vec<String>,
    pub(crate) sync: Option<String>,
}

impl Names {
    /// Why each can never hold that does not fit these devices, each of which has a name.
    pub fn misfits<'a>(
        &self,
        devices: impl Iterator<Item = (&'a str, &'a Layout)>,
    ) -> Vec<QueryError> {
        if self.queries.is_empty() && self.spans.is_empty() && self.sync.is_none() {
            return Vec::new();
        }
        let (mut catalog, mut misfits) = (Catalog::default(), Vec::new());
        for (name, layout) in devices {
            let known = catalog.subjects().len();
            catalog.learn(layout.recast_decoder().metadata(), name);
            let own = &catalog.subjects()[known..];
            misfits.extend(self.sync.iter().filter_map(|it| find_event(it, own).err()));
        }
        let subjects = catalog.subjects();
        misfits.extend(
            self.queries
                .iter()
                .filter_map(|it| it.check(subjects).err()),
        );
        misfits.extend(
            self.spans
                .iter()
                .filter_map(|it| find_span(it, subjects).err()),
        );
        misfits
    }
}
