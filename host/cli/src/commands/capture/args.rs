//! The flags of `hwtrace capture`, and how those of several devices are told apart.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{CommandFactory, Parser};

use super::device::Device;
use super::duration::duration;
use super::retention::Retention;
use crate::commands::elf;

#[derive(clap::Args)]
pub struct Args {
    /// A new or empty folder for the trace [default: hwtrace-<date>-<time>]
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,

    /// Stop after this long, such as 500ms, 90s or 2h; a bare number is seconds
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub duration: Option<Duration>,

    /// An event that all devices see at the same instant, such as a shared pulse; their clocks are aligned by it
    #[arg(long, value_name = "EVENT")]
    pub sync: Option<String>,

    /// Show progress lines in place of the dashboard
    #[arg(long)]
    pub no_tui: bool,

    /// Print only the summary, as JSON; implies --no-tui
    #[arg(long)]
    pub json: bool,

    /// Exit with 3 unless the capture is known to be complete
    #[arg(long)]
    pub strict: bool,

    #[command(flatten)]
    pub elf: elf::Args,

    #[command(flatten)]
    pub device: Device,

    #[command(flatten)]
    pub retention: Retention,
}

/// Takes the further devices out of a command line, and leaves one with the first device alone.
///
/// A device's flags belong to the link before them or, before any link, to all.
pub fn split_devices(
    words: impl Iterator<Item = OsString>,
) -> clap::error::Result<(Vec<OsString>, Vec<Device>)> {
    let mut words = Vec::from_iter(words);
    if words.get(1).is_none_or(|it| it != "capture") {
        return Ok((words, Vec::new()));
    }
    let mut command = Device::command().disable_help_flag(true);
    command.build();
    let links = Vec::from_iter(
        command
            .get_groups()
            .filter(|it| it.get_id() == "link")
            .flat_map(|it| it.get_args()),
    );
    let (mut shared, mut devices, mut is_devices) =
        (Vec::new(), Vec::<Vec<OsString>>::new(), false);
    for word in words.split_off(2) {
        let text = word.to_string_lossy();
        // Any other word is a value of the flag before it.
        if text.starts_with('-') && text != "-" {
            let long = text.strip_prefix("--").and_then(|it| it.split('=').next());
            let flag = command
                .get_arguments()
                .find(|it| long.is_some() && it.get_long() == long);
            is_devices = flag.is_some();
            devices.extend(
                flag.filter(|it| links.contains(&it.get_id()))
                    .map(|_| shared.clone()),
            );
        }
        match is_devices {
            true => devices.last_mut().unwrap_or(&mut shared).push(word),
            false => words.push(word),
        }
    }
    let mut devices = devices.into_iter();
    words.splice(2..2, devices.next().unwrap_or(shared));
    let parse =
        |flags: Vec<OsString>| Device::try_parse_from([OsString::new()].into_iter().chain(flags));
    Ok((words, devices.map(parse).collect::<Result<_, _>>()?))
}
