//! The flags that steer a generated emitter through its control channel.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hwtrace_capture::control::{After, Order, Period};
use hwtrace_hdl::units;
use hwtrace_query::Query;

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

    /// Choose these signals of a wave that has a `width`, such as 'cpu.mem_*,cpu.state'
    #[arg(long, value_name = "GLOBS", value_delimiter = ',', value_parser = pattern)]
    watch: Vec<String>,

    /// Load this condition into the device's programmable trigger, and arm it
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    device_trigger: Option<Query>,

    /// How long the device goes on after that: 100us, "500 cycles" or forever [default: as described]
    #[arg(long, value_name = "TIME", requires = "device_trigger", value_parser = after)]
    device_after: Option<After>,

    /// Have that fire once. Without the dashboard, the capture then ends
    #[arg(long, requires = "device_trigger")]
    device_once: bool,

    /// Have the device drop the events that this names, unless they meet it
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    only: Option<Query>,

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
        let watch = (!self.watch.is_empty()).then(|| Order::Watch {
            patterns: self.watch.clone(),
        });
        let only = self.only.as_ref().map(|it| Order::Only {
            condition: it.text().into(),
        });
        let trigger = self.device_trigger.as_ref().map(|it| Order::Trigger {
            condition: it.text().into(),
            after: self.device_after.unwrap_or(After::Described),
            once: self.device_once,
        });
        // Who chooses what to see, and nothing to wait for, wants to see it now.
        let streams = (watch.is_some() || only.is_some()) && !self.arm && !self.fire;
        let others = [
            watch,
            only,
            trigger.or(streams.then_some(Order::Stream)),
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
    let period = match time.trim().eq_ignore_ascii_case("default") {
        true => Period::Described,
        false => length(time, Period::Cycles, Period::Time)?,
    };
    let source = name(source)?;
    Ok(Order::Period { source, period })
}

fn after(time: &str) -> Result<After> {
    match time.trim().eq_ignore_ascii_case("forever") {
        true => Ok(After::Forever),
        false => length(time, After::Cycles, After::Time),
    }
}

/// The device's clock is not known yet, so a time stays one.
fn length<T>(time: &str, of_cycles: fn(u64) -> T, of_time: fn(Duration) -> T) -> Result<T> {
    let count = units::cycles(time.trim(), NANOSECOND_HZ)?;
    Ok(match time.to_lowercase().contains("cycle") {
        true => of_cycles(count),
        false => of_time(Duration::from_nanos(count)),
    })
}

fn pattern(text: &str) -> Result<String> {
    ensure!(
        !text.trim().is_empty(),
        "write a signal's path, or a pattern such as 'cpu.mem_*'"
    );
    Ok(text.trim().to_owned())
}
