//! Why a capture ends before its time.

use hwtrace_link::LinkError;

use crate::control::Refusal;
use crate::raw::ReplayError;
use crate::store::StoreError;

/// What it had stored is a whole trace.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum CaptureError {
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Replay(#[from] ReplayError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Control(#[from] Refusal),
}
