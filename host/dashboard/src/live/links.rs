//! The links of a capture, as its owner describes them.

use hwtrace_capture::Trouble;
use hwtrace_link::{About, Medium};

/// One for each device.
#[derive(Clone)]
pub struct Links {
    /// In the order of the capture's options.
    pub abouts: Vec<About>,
    /// The next thing to try about a trouble on such a link.
    pub advice: fn(&Trouble, Medium) -> String,
}

impl Links {
    /// All their names.
    pub fn names(&self) -> String {
        Vec::from_iter(self.abouts.iter().map(|it| &*it.name)).join(", ")
    }

    /// Whether any brings its bytes at a device's pace.
    pub fn is_live(&self) -> bool {
        self.abouts.iter().any(|it| it.medium.is_live())
    }

    /// The most that they carry together, if that is known.
    pub(crate) fn bytes_per_second(&self) -> Option<u64> {
        self.abouts.iter().map(|it| it.bytes_per_second).sum()
    }
}
