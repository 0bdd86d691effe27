//! How well an ELF file fits what a firmware has traced.

use std::ops::RangeInclusive;

use hwtrace_query::{Lookup, Subject, SubjectId};

use crate::observer::{Event, Observer};
use crate::profile::sampled_field;
use crate::stored::{Excerpt, FieldError, StoredTrace};
use crate::symbols::Elf;

/// A processor may run a little code that the file does not have, such as a boot ROM.
const USUAL_STRAYS: f64 = 0.01;

/// The values that an ELF file should know, and how many of them it does not.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fit {
    /// The checksums of the firmware's code.
    pub builds: Known,
    /// The formats of its logs.
    pub formats: Known,
    /// The samples of its program counter.
    pub samples: Known,
}

/// A count of values.
#[derive(Clone, Copy, Debug, Default)]
pub struct Known {
    /// How many there were.
    pub all: u64,
    /// How many of those the file does not know.
    pub unknown: u64,
}

impl Fit {
    /// Of a period of a trace.
    pub fn of(
        elf: &Elf,
        trace: &StoredTrace,
        period: RangeInclusive<i64>,
    ) -> Result<Self, FieldError> {
        let fields = Vec::from_iter(trace.subjects().iter().map(telling_field));
        let subjects = (0..fields.len()).filter(|&id| fields[id].is_some());
        let excerpt = Excerpt::of_period(period).of_subjects(trace, subjects);
        let mut fitter = Fitter {
            fit: Self::default(),
            elf,
            fields,
        };
        trace.read(&excerpt, &mut fitter)?;
        Ok(fitter.fit)
    }

    /// Whether the samples suggest another build, and no checksum says otherwise.
    pub fn is_doubtful(&self) -> bool {
        self.builds.all == 0 && self.samples.unknown as f64 > USUAL_STRAYS * self.samples.all as f64
    }
}

fn telling_field(subject: &Subject) -> Option<usize> {
    let mut fields = subject.fields.iter();
    (fields.position(|it| matches!(it.lookup, Some(Lookup::Build | Lookup::Format))))
        .or_else(|| sampled_field(subject))
}

struct Fitter<'a> {
    fit: Fit,
    elf: &'a Elf,
    /// By subject.
    fields: Vec<Option<usize>>,
}

impl Observer for Fitter<'_> {
    fn reads_spans(&self, _: SubjectId) -> bool {
        false
    }

    fn event(&mut self, event: &Event) {
        let Some(field) = self.fields.get(event.subject).copied().flatten() else {
            return;
        };
        let (value, elf) = (event.value(field).integer().unwrap_or(0) as u64, self.elf);
        let (known, is_known) = match event.about.fields[field].lookup {
            Some(Lookup::Build) => (&mut self.fit.builds, elf.meet_build(value)),
            Some(Lookup::Format) => (&mut self.fit.formats, elf.has_format(value)),
            _ => (&mut self.fit.samples, elf.function(value).is_some()),
        };
        known.all += 1;
        known.unknown += u64::from(!is_known);
    }
}
