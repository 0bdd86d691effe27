//! `hwtrace gen`: from a description to an emitter's Verilog and metadata.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use hwtrace_hdl::{Description, Generated, Instrumented, Link};
use hwtrace_link::{Chip, DEFAULT_ETHERNET_PORT};
use serde_json::{Value, json};

use super::description;
use crate::console;
use crate::exit::Status;

#[derive(clap::Args)]
pub struct Args {
    /// The description, in TOML
    file: PathBuf,

    /// The folder for the Verilog and the metadata; only files that `gen` wrote are replaced
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// For a test bench: the same ports, but the link rests and the packets go to <name>.bin
    #[arg(long)]
    simulation: bool,

    /// Send every span in full, whatever `slower_than` says, so that a short bench needs no whole histogram
    #[arg(long, requires = "simulation")]
    every_span: bool,

    /// Print the files, the ports and the budget as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let parse = |text: &str, folder: &Path| match args.simulation {
        true => Description::parse_for_simulation(text, folder, args.every_span),
        false => Description::parse_in(text, folder),
    };
    let description = description::read(&args.file, parse)?;
    let generated = hwtrace_hdl::generate(&description);
    generated.write_to(&args.output)?;

    if args.json {
        console::result(&console::json(&json(&description, &generated)))?;
        return Ok(Status::Success);
    }

    let is_xdc = |file: &&hwtrace_hdl::File| file.name.ends_with(".xdc");
    let constraints = generated.files.iter().find(is_xdc).map(|file| {
        let path = args.output.join(&file.name);
        let pins = (description.link() == Link::Ft245Sync)
            .then(|| format!(" Its pins need {}_pins.sdc.", description.name()));
        format!(
            "Paths between its clocks need {}, or the .sdc beside it.{}\n\n",
            path.display(),
            pins.unwrap_or_default()
        )
    });
    let paste = || {
        let (files, instance) = (args.output.join("*.v"), &generated.instantiation);
        format!(
            "Add {} to your design, and paste:\n\n{instance}",
            files.display()
        )
    };
    write!(
        io::stdout(),
        "{}\n{}\n{}{}\n",
        generated.budget,
        (generated.instrumented.as_ref()).map_or_else(paste, |it| how_to_build(
            it,
            description.link(),
            &args.output
        )),
        constraints.unwrap_or_default(),
        how_to_capture(&description, &args.output)?,
    )?;
    Ok(Status::Success)
}

fn json(description: &Description, generated: &Generated) -> Value {
    json!({
        "name": description.name(),
        "files": Vec::from_iter(generated.files.iter().map(|file| &file.name)),
        "ports": generated.ports,
        "budget": generated.budget,
        "design": generated.instrumented.as_ref().map(|it| {
            let [includes, defines, sources] = it.inputs();
            json!({
                "top": it.top,
                "new_ports": it.new_ports,
                "files": Vec::from_iter(it.sources.iter().map(|(name, _)| name)),
                "includes": includes,
                "defines": defines,
                "sources": sources,
            })
        }),
    })
}

fn how_to_build(design: &Instrumented, link: Link, dir: &Path) -> String {
    let ports = design
        .new_ports
        .iter()
        .map(|port| format!("{} {}", port.direction, port.name));
    let gains = match Vec::from_iter(ports).join(", ") {
        none if none.is_empty() => "Its ports are as they were.".to_owned(),
        ports if link == Link::File => format!("It gains these ports, which rest: {ports}."),
        ports => format!("It gains these ports, which need pins: {ports}."),
    };
    format!(
        "{} has all of `{}`, with the emitter in it. {gains}\n\
         In that folder, files.f lists the sources for a simulator, and files.ys reads them into Yosys.\n",
        dir.display(),
        design.top,
    )
}

fn how_to_capture(description: &Description, dir: &Path) -> Result<String> {
    let mut text = match description.link() {
        Link::Uart { baud, .. } => format!(
            "{}Then capture, with your serial port's name:\n\n\
             hwtrace capture --uart /dev/ttyUSB0 --baud {baud}",
            of_bridges(baud)
        ),
        Link::Ft245Sync => over_usb("sync-fifo"),
        Link::Ft245Async => over_usb("fifo --interface A"),
        Link::Jtag { tck_hz, .. } => format!(
            "Then capture through an FTDI cable, as below, or through any other with --openocd localhost:6666:\n\n\
             hwtrace capture --usb --usb-mode jtag --tck {tck_hz}"
        ),
        Link::Ethernet { address, .. } => format!(
            "Then capture, from a machine that can ping it:\n\n\
             hwtrace capture --ethernet {}",
            match address.port() {
                DEFAULT_ETHERNET_PORT => address.ip().to_string(),
                _ => address.to_string(),
            }
        ),
        Link::File => format!(
            "Then simulate, and capture:\n\n\
             hwtrace capture --file {}.bin",
            description.name()
        ),
        Link::Axis { .. } => "Then bring the link's bytes to a file or a pipe, and capture:\n\n\
                 hwtrace capture --file link.bin"
            .to_owned(),
    };
    if !description.announces() {
        let metadata = dir.join("metadata").display().to_string();
        text += &format!(" --metadata {}", shlex::try_quote(&metadata)?);
    }
    Ok(text)
}

/// Says which of FTDI's bridges, the commonest on boards, lack a rate.
fn of_bridges(baud: u64) -> String {
    let misses = |chip: Chip| chip.misses(baud.try_into().unwrap_or(u32::MAX));
    match (misses(Chip::Ft232H), misses(Chip::Ft232R)) {
        (Some(nearest), _) => {
            format!("No FTDI bridge can make this rate: their nearest is baud = {nearest}.\n")
        }
        (_, Some(nearest)) => format!(
            "An FT232R or an FT-X cannot make this rate: their nearest is baud = {nearest}.\n"
        ),
        _ => String::new(),
    }
}

fn over_usb(mode: &str) -> String {
    format!(
        "Then set the chip's EEPROM to 245 FIFO, and capture:\n\n\
         hwtrace capture --usb --usb-mode {mode}"
    )
}
