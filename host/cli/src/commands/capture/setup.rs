//! From the flags to a capture's options.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use hwtrace_capture::{DeviceOptions, Layout, Options};
use hwtrace_ctf::{Key, Metadata, limits};

use super::args::Args;
use super::device::Device;
use crate::exit::refuse;

pub fn options(args: &Args, devices: &[&Device]) -> Result<Options> {
    let dir = args.output.clone().unwrap_or_else(default_dir);
    hwtrace_capture::check_folder(&dir)?;
    let mut ports = HashSet::new();
    if let Some(port) = devices
        .iter()
        .filter_map(|it| port(it))
        .find(|it| !ports.insert(it.clone()))
    {
        return refuse(format_args!(
            "{port} is given twice; give each device a link of its own"
        ));
    }
    if args.sync.is_some() && devices.len() < 2 {
        return refuse("--sync aligns several devices; give a link for each");
    }
    let named = devices.iter().zip(names(devices)?);
    let mut options = Options {
        devices: named
            .map(|(it, name)| device_options(it, name))
            .collect::<Result<_>>()?,
        sync: args.sync.clone(),
        ..Options::new(dir)
    };
    args.retention.apply(&mut options)?;
    let layouts: Option<Vec<_>> = options
        .devices
        .iter()
        .map(|it| Some((&*it.name, it.layout.as_deref()?)))
        .collect();
    if let Some(misfit) =
        layouts.and_then(|it| options.names().misfits(it.into_iter()).into_iter().next())
    {
        return refuse(misfit);
    }
    Ok(options)
}

fn device_options(args: &Device, name: String) -> Result<DeviceOptions> {
    let key = args.key.read()?;
    if key.is_some() {
        crate::process::keep_files_private();
    }
    let layout = (args.metadata.as_deref()).map(|path| read_layout(path, key.as_ref()));
    Ok(DeviceOptions {
        name,
        layout: layout.transpose()?,
        key,
        frequency_hz: args.clock_freq,
        max_packet_bytes: args.max_packet,
        raw: args.raw.clone(),
        orders: args.control.orders(),
        flush: args.control.flush,
        ..DeviceOptions::default()
    })
}

/// What only one device can be read from.
fn port(args: &Device) -> Option<String> {
    let real =
        |path: &str| fs::canonicalize(path).map_or(path.into(), |it| it.display().to_string());
    let pipe = args.file.as_ref().filter(|it| !it.is_file());
    let ports = [
        ("uart", args.uart.as_deref().map(real)),
        ("tcp", args.tcp.clone()),
        ("openocd", args.openocd.clone()),
        ("ethernet", args.ethernet.clone()),
        ("udp", args.udp.clone()),
        ("file", pipe.map(|it| real(&it.to_string_lossy()))),
    ];
    ports
        .into_iter()
        .find_map(|(flag, port)| Some(format!("--{flag} {}", port?)))
}

/// As they were given, or else `device1` and so on. One device alone has none.
fn names(devices: &[&Device]) -> Result<Vec<String>> {
    if devices.len() == 1 {
        return Ok(vec![String::new()]);
    }
    let name = |(device, number): (&&Device, usize)| {
        device
            .name
            .clone()
            .unwrap_or_else(|| format!("device{number}"))
    };
    let names = Vec::from_iter(devices.iter().zip(1..).map(name));
    // Some systems' folders do not differ by case.
    let mut seen = HashSet::new();
    if let Some(name) = names.iter().find(|it| !seen.insert(it.to_lowercase())) {
        return refuse(format_args!(
            "the name {name} is given twice; give each device a --name of its own"
        ));
    }
    Ok(names)
}

/// Named for the local time, with a number after it if that name is taken.
fn default_dir() -> PathBuf {
    let name = jiff::ZonedDateTime::now()
        .strftime("hwtrace-%Y%m%d-%H%M%S")
        .to_string();
    let mut dir = PathBuf::from(&name);
    for number in 2.. {
        if !dir.exists() {
            break;
        }
        dir = format!("{name}-{number}").into();
    }
    dir
}

fn read_layout(path: &Path, key: Option<&Key>) -> Result<Arc<Layout>> {
    // A packetized file is longer than its text, which the parser holds to the limit.
    let (mut bytes, most) = (Vec::new(), 2 * limits::METADATA_BYTES as u64);
    File::open(path)
        .and_then(|file| file.take(most).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read the metadata file {}", path.display()))?;
    let name = || path.display().to_string();
    let metadata = Metadata::from_bytes_with_key(&bytes, key).with_context(name)?;
    Ok(Arc::new(Layout::new(metadata).with_context(name)?))
}
