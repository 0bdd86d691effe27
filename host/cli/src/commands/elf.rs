//! `--elf`: the firmware's file, and whether it is that of the traced build.

use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use hwtrace_analysis::figures::{count, plural};
use hwtrace_analysis::{Elf, ElfError, Fit, StoredTrace};

use super::stored;
use crate::console;

/// No firmware's file is larger, and a device such as /dev/zero has no end.
const MOST_BYTES: u64 = 2 << 30;

#[derive(clap::Args)]
#[group(id = "symbols")]
pub struct Args {
    /// The firmware's ELF file, to show addresses as functions and lines, and logs as text
    #[arg(long, value_name = "FILE")]
    elf: Option<PathBuf>,
}

impl Args {
    pub fn is_given(&self) -> bool {
        self.elf.is_some()
    }

    pub fn read(&self) -> Result<Option<Arc<Elf>>> {
        let read =
            |path: &Path| read(path).with_context(|| format!("cannot use {}", path.display()));
        Ok(self.elf.as_deref().map(read).transpose()?.map(Arc::new))
    }

    /// Gives a trace the file, unless that is of another build than the one that ran in `period`.
    pub fn attach(&self, trace: StoredTrace, period: RangeInclusive<i64>) -> Result<StoredTrace> {
        let Some((elf, path)) = self.read()?.zip(self.elf.as_ref().map(|it| it.display())) else {
            return Ok(trace);
        };
        let fit = stored::with_progress(trace.trace(), |_| Fit::of(&elf, &trace, period))?;
        let advice = "Give the file that the running firmware was made from, or choose its run with --begin and --end.";
        ensure!(
            fit.builds.unknown == 0,
            "{path} is of another build: the firmware traced a checksum that its code does not have\n{advice}"
        );
        if fit.formats.unknown > 0 {
            let (unknown, all) = (count(fit.formats.unknown), plural(fit.formats.all, "log"));
            let lack = format!("lacks the format of {unknown} of {all}");
            ensure!(
                fit.builds.all > 0,
                "{path} is of another build: it {lack}\n{advice}"
            );
            console::warning(format_args!(
                "{path} {lack}\nKeep its section .hwtrace_log, and write \\a and \\e in octal."
            ));
        }
        if !elf.has_symbols() {
            console::warning(format_args!(
                "{path} is stripped, so only its logs are shown"
            ));
        } else if fit.is_doubtful() {
            console::warning(format_args!(
                "{path} may be of another build: {} of {} lie in none of its functions",
                count(fit.samples.unknown),
                plural(fit.samples.all, "sample"),
            ));
        }
        Ok(trace.with_elf(&elf))
    }
}

fn read(path: &Path) -> Result<Elf> {
    let about = fs::metadata(path)?;
    ensure!(
        about.is_file() && about.len() <= MOST_BYTES,
        "it is not a file of up to 2 GiB"
    );
    Elf::parse(&fs::read(path)?).map_err(|error| {
        let advice = match error {
            ElfError::Stripped => "Give the file from before `strip`. With -g it has lines too.",
            ElfError::Unlinked | ElfError::Unreadable(_) => "Give the file that the linker wrote.",
        };
        anyhow!("{error}\n{advice}")
    })
}
