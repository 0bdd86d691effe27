//! `hwtrace init`: a description to start from.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail};
use hwtrace_hdl::{Description, Project, survey};

use crate::console;
use crate::exit::{Status, Usage};

/// What a description has until the user gives the true one.
const ASSUMED_CLOCK: &str = "48MHz";

#[derive(clap::Args)]
pub struct Args {
    /// The file to write; one that exists is never replaced
    #[arg(default_value = "hwtrace.toml")]
    file: PathBuf,

    /// The design's Verilog and SystemVerilog files, and lists of those that end in .f
    #[arg(requires = "top")]
    sources: Vec<String>,

    /// Describe the clock, the reset, the buses, the state machines and the marked signals of this module
    #[arg(long, value_name = "MODULE")]
    top: Option<String>,

    /// The frequency of the design's main clock, such as 100MHz
    #[arg(long, value_name = "FREQUENCY", requires = "top")]
    clock: Option<String>,

    /// A folder of included files; may be repeated
    #[arg(short = 'I', long, value_name = "DIR", requires = "top")]
    include: Vec<String>,

    /// A macro; may be repeated
    #[arg(short = 'D', long, value_name = "NAME[=TEXT]", requires = "top")]
    define: Vec<String>,

    /// A value for a parameter of the top; may be repeated
    #[arg(short = 'G', long, value_name = "NAME=VALUE", requires = "top", value_parser = parameter)]
    parameter: Vec<(String, String)>,
}

fn parameter(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as WIDTH=8")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl Args {
    fn survey(&self, top: &str) -> Result<String> {
        if self.sources.is_empty()
            || self
                .file
                .extension()
                .is_some_and(|it| ["v", "sv", "f"].iter().any(|own| it == *own))
        {
            let usage = format!(
                "name the description first, and then the sources: hwtrace init trace.toml --top {top} rtl/*.v"
            );
            return Err(Usage(usage).into());
        }
        // A description's names are relative to its own folder.
        let folder = self.file.parent().unwrap_or(Path::new(""));
        let found = |name: &String| match folder == Path::new("") {
            true => Ok(name.clone()),
            false => path::absolute(name).map(|it| it.display().to_string()),
        };
        let project = Project {
            top: top.to_owned(),
            files: self.sources.iter().map(found).collect::<Result<_, _>>()?,
            includes: self.include.iter().map(found).collect::<Result<_, _>>()?,
            defines: self.define.clone(),
            parameters: self.parameter.clone(),
            is_simulated: false,
        };
        let clock = self.clock.as_deref().unwrap_or(ASSUMED_CLOCK);
        let text = survey(&project, project.elaborate(folder)?, clock)
            .context("cannot describe this design")?;
        if self.clock.is_none() {
            console::warning(format_args!(
                "its clock is taken to be {clock}. Put the true frequency into `clock`, or give --clock"
            ));
        }
        Ok(text)
    }
}

pub fn run(args: Args) -> Result<Status> {
    let name = args.file.display().to_string();
    let text = args
        .top
        .as_ref()
        .map_or(Ok(Description::EXAMPLE.into()), |top| args.survey(top))?;
    let created = File::create_new(&args.file);
    if created
        .as_ref()
        .is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
    {
        bail!("{name} exists already; name another file, as in `hwtrace init other.toml`");
    }
    created
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {name}"))?;
    writeln!(
        io::stdout(),
        "Wrote {name}. Edit it, and then run:\n\nhwtrace gen {} -o trace",
        shlex::try_quote(&name)?
    )?;
    Ok(Status::Success)
}
