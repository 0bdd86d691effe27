//! Internal to hwtrace: the dashboard, on a running capture or on a stored trace. Its API may change
//! in any release.
//!
//! ```text
//! tap ---> live ---\                 /- statistics -\                        keys
//!                   >- the analysis -+- plots -------+-> model -> views <- state <- terminal
//! trace -> stored -/                 \- list -------/
//! ```
//!
//! | Module | Its job |
//! |---|---|
//! | `live`, `stored` | feed the analysis, and provide the `model` |
//! | `statistics` | the analysis's counts, rates, shares and latencies |
//! | `plots` | values over time |
//! | `list` | events as rows of text, and which of them pass the [`Filter`] |
//! | `log` | losses, triggers, resets and reconnects |
//! | `model` | what the views need to know |
//! | `state`, `scroll` | where the user is, and what each key does |
//! | `target` | the events that a selected span, signal or type leads to |
//! | `views` | the screen |
//! | `dashboard` | a model and a state, with no terminal: [`Dashboard`] |
//! | `terminal` | takes the terminal, and gives it back whatever happens |
//! | `run` | a dashboard on the terminal: [`watch`], [`browse`] |
//!
//! A capture never waits for any of this.

mod dashboard;
mod list;
mod live;
mod log;
mod model;
mod plots;
mod run;
mod scroll;
mod state;
mod statistics;
mod stored;
mod target;
mod terminal;
mod views;

pub use dashboard::Dashboard;
pub use list::filter::Filter;
pub use live::{Links, LiveModel};
pub use model::Model;
pub use run::{browse, watch};
pub use state::Request;
pub use stored::StoredModel;
