//! An interface that is ours for a while, and is then left as it was found.

use std::sync::Arc;
use std::time::Duration;

use rusb::{Context, DeviceHandle, Direction, Recipient, RequestType};

use super::choose::Plan;
use super::ftdi::{self, Chip, Command};
use crate::link::DEFAULT_BAUD;
use crate::medium::UsbSetup;
use crate::system;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(1);

/// A bridge's own 16 ms would add as much to the arrival time of every packet.
const LATENCY_MILLISECONDS: u8 = 2;

pub(super) struct Claim {
    pub handle: Arc<DeviceHandle<Context>>,
    plan: Plan,
    took_from_driver: bool,
    /// Puts the bridge back, last first.
    undo: Vec<Command>,
}

impl Claim {
    /// Takes the interface, from the kernel's driver if need be, but never from another program.
    pub fn new(device: &rusb::Device<Context>, plan: Plan) -> rusb::Result<Self> {
        let (handle, pipe) = (Arc::new(device.open()?), plan.pipe);
        // This fails where there is no driver, or none can be detached. Claiming tells if that matters.
        let took_from_driver =
            system::DETACHES_ONE_INTERFACE && handle.detach_kernel_driver(pipe.interface).is_ok();
        let claim = Self {
            handle,
            plan,
            took_from_driver,
            undo: Vec::new(),
        };
        claim.handle.claim_interface(pipe.interface)?;
        if pipe.alternate != 0 {
            claim
                .handle
                .set_alternate_setting(pipe.interface, pipe.alternate)?;
        }
        Ok(claim)
    }

    /// All that a bridge is told before the transfers are queued.
    pub fn prepare(&mut self) -> rusb::Result<()> {
        let (Some(chip), setup) = (self.plan.chip, self.plan.setup) else {
            return Ok(());
        };
        // Linux's driver would take our latency over for good.
        let latency = self
            .latency(chip)
            .map(|milliseconds| Command::Latency { milliseconds });
        self.undo.extend(latency);
        self.tell(Command::Latency {
            milliseconds: LATENCY_MILLISECONDS,
        })?;
        // An earlier program may have left the channel in a mode of its own.
        if chip.has_sync_fifo() && setup != UsbSetup::AsFound {
            self.tell(Command::EepromMode)?;
        }
        match setup {
            UsbSetup::Uart { baud } => {
                self.set_line(chip, baud)?;
                self.tell(Command::PurgeInput)
            }
            // A FIFO pays no heed to these, and the bytes that wait in it are good.
            UsbSetup::AsFound => self.set_line(chip, DEFAULT_BAUD),
            UsbSetup::SyncFifo => {
                // FTDI asks for flow control in this mode, though it has no such pins.
                self.tell(Command::FlowControl { rts_cts: true })?;
                self.undo.push(Command::FlowControl { rts_cts: false });
                self.tell(Command::PurgeOutput)?;
                self.tell(Command::PurgeInput)
            }
            UsbSetup::Mpsse => {
                self.undo.push(Command::EepromMode);
                let commands = [
                    Command::EepromMode,
                    Command::PurgeOutput,
                    Command::PurgeInput,
                    Command::MpsseMode,
                ];
                commands.into_iter().try_for_each(|it| self.tell(it))
            }
            UsbSetup::Fifo | UsbSetup::Bulk => Ok(()),
        }
    }

    /// Starts a synchronous FIFO's clock, which must wait until the transfers are queued.
    pub fn start(&mut self) -> rusb::Result<()> {
        if self.plan.setup == UsbSetup::SyncFifo {
            self.undo.push(Command::EepromMode);
            self.tell(Command::SyncFifoMode)?;
        }
        Ok(())
    }

    fn set_line(&self, chip: Chip, baud: u32) -> rusb::Result<()> {
        self.tell(Command::Rate(chip.rate(baud)))?;
        self.tell(Command::Format8N1)?;
        self.tell(Command::FlowControl { rts_cts: false })
    }

    fn latency(&self, chip: Chip) -> Option<u8> {
        let kind = rusb::request_type(Direction::In, RequestType::Vendor, Recipient::Device);
        let (index, mut answer) = (ftdi::channel_index(chip, self.plan.pipe.interface), [0]);
        let length = self.handle.read_control(
            kind,
            ftdi::GET_LATENCY,
            0,
            index,
            &mut answer,
            REQUEST_TIMEOUT,
        );
        (length == Ok(1)).then_some(answer[0])
    }

    fn tell(&self, command: Command) -> rusb::Result<()> {
        let chip = self.plan.chip.ok_or(rusb::Error::NotSupported)?;
        let kind = rusb::request_type(Direction::Out, RequestType::Vendor, Recipient::Device);
        let (request, value, index) = command.encode(chip, self.plan.pipe.interface);
        self.handle
            .write_control(kind, request, value, index, &[], REQUEST_TIMEOUT)?;
        Ok(())
    }
}

impl Drop for Claim {
    /// The device may be gone, so any of this may fail.
    fn drop(&mut self) {
        let _ = self
            .undo
            .iter()
            .rev()
            .try_for_each(|command| self.tell(*command));
        let _ = self.handle.release_interface(self.plan.pipe.interface);
        if self.took_from_driver {
            let _ = self.handle.attach_kernel_driver(self.plan.pipe.interface);
        }
    }
}
