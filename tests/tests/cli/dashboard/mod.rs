//! The dashboard and `view`, in a real terminal.

mod buses;
mod figures;
mod session;
mod terminal;
mod waves;
