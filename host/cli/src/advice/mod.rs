//! The next step, for what the libraries report. They give the cause, and name no flag.

mod link;
mod trouble;

use hwtrace_capture::{CaptureError, DumpError, Remedy, StoreError};
use hwtrace_link::{LinkError, Medium};

pub use self::link::{of_link, of_obstacle};
pub use self::trouble::of_trouble;

/// That for a warning about a link of this kind.
pub fn of_remedy(remedy: &Remedy, medium: Medium) -> String {
    match remedy {
        Remedy::Link(error) => of_link(error),
        Remedy::Trouble(trouble) => of_trouble(trouble, medium),
        Remedy::GiveMetadata => "Name its metadata file with --metadata.".into(),
        Remedy::SizeHistory => "Give --before a size too.".into(),
        Remedy::SetFrequency { hz } => {
            format!(
                "It runs at about {hz} Hz. --clock-freq corrects that, here or wherever this trace is read."
            )
        }
    }
}

/// That for an error which ends the program, if there is one.
pub fn of_error(error: &anyhow::Error) -> Option<String> {
    match (
        error.downcast_ref(),
        error.downcast_ref(),
        error.downcast_ref(),
    ) {
        (Some(CaptureError::Link(error)), ..) | (_, Some(DumpError::Link(error)), _) => {
            Some(of_link(error))
        }
        (_, Some(DumpError::NoPacket { trouble, .. }), _) => {
            Some(of_trouble(trouble, Medium::Dump))
        }
        (.., Some(StoreError::NotEmpty(_))) => Some("Name a new folder with -o.".into()),
        (.., Some(StoreError::Exists(_))) => Some("Name another, or move that one away.".into()),
        _ => error.downcast_ref::<LinkError>().map(of_link),
    }
}
