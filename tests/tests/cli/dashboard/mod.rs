//! The dashboard and `view`, in a real terminal.

mod figures;
mod session;
mod terminal;
