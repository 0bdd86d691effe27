//! The flags that steer a generated emitter through its control channel.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hwtrace_capture::control::{Order, Period};
use hwtrace_hdl::units;

const NANOSECOND_HZ: u64 = 1_000_000_000;

#[derive(clap::Args)]
#[command(next_help_heading = "Control (for an emitter with control = true)")]
#[group(conflicts_with_all = ["udp", "file", "demo"])]
pub struct Flags {
    /// Turn these sources off until the capture ends; '*' is all of them
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = name)]
    disable: Vec<String>,

    /// Turn these sources on, after those that are turned off
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = name)]
    enable: Vec<String>,

    /// Sample a source at this period until the capture ends: 100us, "500 cycles" or default
    #[arg(long, value_name = "NAME=TIME", value_delimiter = ',', value_parser = period)]
    period: Vec<Order>,

    /// Have the device send its metadata now
    #[arg(long)]
    ask_metadata: bool,

    /// Arm the device's trigger, if it has fired
    #[arg(long)]
    arm: bool,

    /// Fire the device's trigger, to see its history
    #[arg(long, conflicts_with = "arm")]
    fire: bool,

    /// Before the capture ends, have the device send all that it holds
    #[arg(long)]
    pub flush: bool,
}

impl Flags {
    pub fn orders(&self) -> Vec<Order> {
        let switches = [(&self.disable, false), (&self.enable, true)];
        let switches = switches.into_iter().flat_map(|(names, on)| {
            let names = names.iter().cloned();
            names.map(move |source| Order::Switch { source, on })
        });
        let others = [
            self.ask_metadata.then_some(Order::Announce),
            self.arm.then_some(Order::Arm),
            self.fire.then_some(Order::Fire),
        ];
        let settings = switches.chain(self.period.iter().cloned());
        settings.chain(others.into_iter().flatten()).collect()
    }
}

fn name(text: &str) -> Result<String> {
    let name = text.trim();
    ensure!(!name.is_empty(), "write a source's name, or '*' for all");
    Ok(name.to_owned())
}

fn period(text: &str) -> Result<Order> {
    let (source, time) = text
        .split_once('=')
        .context("write a source's name and a time, such as rx_bytes=100us")?;
    let time = time.trim().to_lowercase();
    let period = if time == "default" {
        Period::Described
    } else if time.contains("cycle") {
        Period::Cycles(units::cycles(&time, NANOSECOND_HZ)?)
    } else {
        Period::Time(Duration::from_nanos(units::cycles(&time, NANOSECOND_HZ)?))
    };
    let source = name(source)?;
    Ok(Order::Period { source, period })
}
