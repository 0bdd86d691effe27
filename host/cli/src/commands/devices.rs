//! `hwtrace devices`: what could be captured from, and what stands in the way. Nothing is opened.

use anyhow::Result;
use hwtrace_analysis::figures::printable;
use hwtrace_link::{Chip, LinkError, Obstacle, Port, UsbDevice, UsbId, UsbMode};
use serde_json::{Value, json};

use crate::advice;
use crate::console;
use crate::exit::Status;

#[derive(clap::Args)]
pub struct Args {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,

    /// Print a udev rule that lets users open FTDI's bridges, and any devices named here
    #[arg(long, value_name = "VID:PID", num_args = 0.., conflicts_with = "json")]
    udev_rule: Option<Vec<UsbId>>,
}

pub fn run(args: Args) -> Result<Status> {
    let text = match args.udev_rule {
        Some(ids) => udev_rule(&ids),
        None if args.json => format!("{:#}\n", as_json(&usb_devices(), &Port::list())),
        None => as_text(&usb_devices(), &Port::list()),
    };
    console::result(&text)?;
    Ok(Status::Success)
}

/// Keyboards, disks and the like are left out.
fn usb_devices() -> Result<Vec<UsbDevice>, LinkError> {
    let mut devices = UsbDevice::list()?;
    devices.retain(UsbDevice::has_vendor_endpoint);
    Ok(devices)
}

fn as_text(usb: &Result<Vec<UsbDevice>, LinkError>, ports: &[Port]) -> String {
    let usb = match usb {
        Ok(devices) => section(devices.iter().map(usb_entry)),
        Err(error) => indented(&format!("none: {error}\n{}", advice::of_link(error)), 2),
    };
    format!(
        "USB devices\n{usb}\nSerial ports\n{}",
        section(ports.iter().map(port_entry))
    )
}

fn usb_entry(device: &UsbDevice) -> String {
    let mut flags = format!("--usb {}", device.id);
    if let Some(serial) = &device.serial {
        flags += &format!(" --serial {}", quoted(serial));
    }
    let channels = device.chip().filter(|chip| chip.channels() > 1).map(|_| {
        "Channel B (interface 1) is read. Channel A, often the board's JTAG, is left alone unless you name it.".to_owned()
    });
    let title = titled(&device.to_string(), device.product.as_deref());
    let modes = format!(
        "It can be read with --usb-mode {}.",
        modes(device).join(", ")
    );
    let adapter = (!device.chip().is_some_and(|chip| chip.has(UsbMode::Mpsse)))
        .then(|| "If it is a JTAG adapter, capture through OpenOCD, with --openocd.".to_owned());
    let remark = Vec::from_iter([modes].into_iter().chain(channels).chain(adapter)).join("\n");
    entry(&title, &flags, Some(remark), device.obstacle())
}

/// As `--usb-mode` takes them. Which of these the board has wired, nothing can tell.
fn modes(device: &UsbDevice) -> Vec<&'static str> {
    let Some(chip) = device.chip() else {
        return vec!["bulk"];
    };
    let all = [
        (UsbMode::Uart, "uart"),
        (UsbMode::Mpsse, "jtag"),
        (UsbMode::Fifo, "fifo"),
        (UsbMode::SyncFifo, "sync-fifo"),
    ];
    let has = |(mode, name)| chip.has(mode).then_some(name);
    all.into_iter().filter_map(has).collect()
}

fn port_entry(port: &Port) -> String {
    let owner = port.id.zip(port.interface);
    let owner =
        owner.map(|(id, interface)| format!("Interface {interface} of the USB device {id}."));
    let (title, flags) = (
        titled(&port.name, port.product.as_deref()),
        format!("--uart {}", quoted(&port.name)),
    );
    entry(&title, &flags, owner, port.obstacle())
}

fn entry(title: &str, flags: &str, remark: Option<String>, obstacle: Option<Obstacle>) -> String {
    let obstacle = obstacle.map(|obstacle| {
        format!(
            "Cannot be opened: {obstacle}.\n{}",
            advice::of_obstacle(&obstacle)
        )
    });
    let lines = [Some(format!("hwtrace capture {flags}")), remark, obstacle];
    let details: String = lines
        .iter()
        .flatten()
        .map(|text| indented(text, 6))
        .collect();
    indented(title, 2) + &details
}

fn section(entries: impl Iterator<Item = String>) -> String {
    entries
        .reduce(|text, entry| text + &entry)
        .unwrap_or_else(|| indented("none", 2))
}

fn titled(name: &str, product: Option<&str>) -> String {
    product.map_or_else(
        || name.into(),
        |product| format!("{name}: {}", printable(product)),
    )
}

/// A device's text, fit to paste into a shell.
fn quoted(text: &str) -> String {
    shlex::try_quote(&printable(text))
        .unwrap_or_default()
        .into_owned()
}

fn indented(text: &str, width: usize) -> String {
    text.lines()
        .map(|line| format!("{:width$}{line}\n", ""))
        .collect()
}

fn as_json(usb: &Result<Vec<UsbDevice>, LinkError>, ports: &[Port]) -> Value {
    let device = |device: &UsbDevice| {
        json!({
            "id": device.id.to_string(),
            "port": device.port,
            "serial": device.serial,
            "product": device.product,
            "chip": device.chip().map(|chip| chip.to_string()),
            "modes": modes(device),
            "interface": device.chip().map(Chip::default_interface),
            "obstacle": device.obstacle().map(obstacle_json),
        })
    };
    let port = |port: &Port| {
        json!({
            "name": port.name,
            "id": port.id.map(|id| id.to_string()),
            "serial": port.serial,
            "product": port.product,
            "interface": port.interface,
            "obstacle": port.obstacle().map(obstacle_json),
        })
    };
    json!({
        "usb": usb.iter().flatten().map(device).collect::<Value>(),
        "usb_error": usb.as_ref().err().map(ToString::to_string),
        "serial_ports": ports.iter().map(port).collect::<Value>(),
    })
}

fn obstacle_json(obstacle: Obstacle) -> Value {
    let kind = match obstacle {
        Obstacle::UsbPermission | Obstacle::PortPermission => "permission",
        Obstacle::InUse { .. } => "in_use",
    };
    json!({ "kind": kind, "cause": obstacle.to_string(), "advice": advice::of_obstacle(&obstacle) })
}

/// The group has a line of its own, since not every system has it.
fn udev_rule(others: &[UsbId]) -> String {
    let rule = |UsbId { vendor, product }: &UsbId| {
        let device = format!(
            r#"SUBSYSTEM=="usb|tty", ATTRS{{idVendor}}=="{vendor:04x}", ATTRS{{idProduct}}=="{product:04x}""#
        );
        format!("{device}, TAG+=\"uaccess\"\n{device}, GROUP=\"dialout\", MODE=\"0660\"\n")
    };
    let rules: String = Chip::IDS.iter().chain(others).map(rule).collect();
    "# Lets whoever sits at this machine, and the group dialout, open these devices for hwtrace.\n\
     # Keep it as 70-hwtrace.rules: uaccess has no effect in a file that sorts after 73.\n"
        .to_owned()
        + &rules
}
