//! The subcommands.

mod capture;
mod check;
mod description;
mod devices;
mod diff;
pub mod elf;
mod export;
mod generate;
mod init;
mod key;
mod manual;
mod order;
mod print;
mod requirements;
pub mod selection;
mod signals;
mod stats;
pub mod stored;
mod values;
mod view;

use anyhow::Result;
use clap::Subcommand;

pub use self::capture::guard::set_program;
pub use self::capture::split_devices;
use crate::exit::Status;

#[derive(Subcommand)]
pub enum Command {
    /// Record a device's packets as a trace, with a live dashboard
    Capture(Box<capture::Args>),
    /// Look through a trace in the dashboard
    View(view::Args),
    /// Print a trace's events, as Babeltrace does
    Print(print::Args),
    /// Decode all of a trace, and count what was lost, and test requirements
    Check(check::Args),
    /// Show a trace's counts, rates, latencies, shares of time and losses
    Stats(stats::Args),
    /// Compare the rates, latencies and shares of two traces
    Diff(diff::Args),
    /// Write a trace for Perfetto or GTKWave, as tables, or as CTF
    Export(export::Args),
    /// Write a description of what is worth watching in a design, or else a commented example
    Init(init::Args),
    /// List the signals of a description's design, with their widths and clocks
    Signals(signals::Args),
    /// List the USB devices and serial ports, and what stands in the way of opening each
    Devices(devices::Args),
    /// Make an emitter's Verilog and metadata from a description, and put it into a copy of the design
    Gen(generate::Args),
    /// Print the script that completes hwtrace's commands and options in a shell
    Completions(manual::Completions),
    /// Print the manual page, or write one for each command into a folder
    Man(manual::Man),
    /// Undo the last write of a capture that is killed; a capture starts this itself
    #[command(hide = true)]
    Guard,
}

impl Command {
    /// Only `capture` has `further_devices`.
    pub fn run(self, further_devices: Vec<capture::Device>) -> Result<Status> {
        match self {
            Self::Capture(args) => capture::run(*args, further_devices),
            Self::Guard => capture::guard::run(),
            Self::View(args) => view::run(args),
            Self::Print(args) => print::run(args),
            Self::Check(args) => check::run(args),
            Self::Stats(args) => stats::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Export(args) => export::run(args),
            Self::Init(args) => init::run(args),
            Self::Signals(args) => signals::run(args),
            Self::Devices(args) => devices::run(args),
            Self::Gen(args) => generate::run(args),
            Self::Completions(args) => args.run(),
            Self::Man(args) => args.run(),
        }
    }
}
