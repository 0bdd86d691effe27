//! `hwtrace init`: a commented description to start from.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use hwtrace_hdl::Description;

#[derive(clap::Args)]
pub struct Args {
    /// The file to write; one that exists is never replaced
    #[arg(default_value = "hwtrace.toml")]
    file: PathBuf,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let name = args.file.display().to_string();
    let created = File::create_new(&args.file);
    if created
        .as_ref()
        .is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
    {
        bail!("{name} exists already; name another file, as in `hwtrace init other.toml`");
    }
    created
        .and_then(|mut file| file.write_all(Description::EXAMPLE.as_bytes()))
        .with_context(|| format!("cannot write {name}"))?;
    writeln!(
        io::stdout(),
        "Wrote {name}. Edit it, and then run:\n\nhwtrace gen {} -o trace",
        shlex::try_quote(&name)?
    )?;
    Ok(ExitCode::SUCCESS)
}
