//! What `stats`, `check --require`, `diff`, `--where`, `--around` and the host's triggers answer, on
//! traces that are small enough to work the answers out by hand.

mod absences;
mod asking;
mod conditions;
mod diff;
mod doubts;
mod kinds;
mod limits;
mod margins;
mod model;
mod past;
mod requirements;
mod selecting;
mod spans;
mod threads;
