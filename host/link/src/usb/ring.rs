//! A ring of queued bulk reads, so that the endpoint is never idle between two of them.
//!
//! `rusb` wraps only libusb's blocking calls, so this module uses the C interface. A transfer and
//! its buffer belong to libusb from submission until the callback, and to us at all other times.
#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rusb::ffi::{self, libusb_transfer};
use rusb::{Context, DeviceHandle, Error, UsbContext, constants};

use crate::link::READ_BYTES;

/// How long cancelled transfers get to come back before their memory is given up for lost.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(2);

/// Transfers on one IN endpoint. They fill, and are taken, in the order of their submission.
pub struct Ring {
    handle: Arc<DeviceHandle<Context>>,
    /// Oldest first.
    queued: VecDeque<Transfer>,
    idle: Vec<Transfer>,
}

impl Ring {
    /// Makes `depth` transfers, and queues none yet.
    pub fn new(handle: Arc<DeviceHandle<Context>>, endpoint: u8, depth: usize) -> Self {
        Self {
            idle: (0..depth)
                .map(|_| Transfer::new(&handle, endpoint))
                .collect(),
            queued: VecDeque::with_capacity(depth),
            handle,
        }
    }

    /// Queues every idle transfer.
    pub fn fill(&mut self) -> rusb::Result<()> {
        while let Some(mut transfer) = self.idle.pop() {
            if let Err(error) = transfer.submit() {
                self.idle.push(transfer);
                return Err(error);
            }
            self.queued.push_back(transfer);
        }
        Ok(())
    }

    /// Waits for the oldest transfer, and gives its bytes and how it ended. One that failed or was
    /// cancelled can hold bytes too.
    pub fn take(&mut self, timeout: Duration) -> Option<(&[u8], rusb::Result<()>)> {
        let deadline = Instant::now() + timeout;
        while self.queued.front()?.is_in_flight() {
            let left = deadline.checked_duration_since(Instant::now())?;
            // A signal interrupts the wait. What is wrong with a device shows in its transfers.
            let _ = self.handle.context().handle_events(Some(left));
        }
        self.idle.extend(self.queued.pop_front());
        self.idle.last()?.result()
    }

    /// Makes the oldest transfer come back with what it has.
    pub fn cancel_oldest(&self) {
        self.queued.iter().take(1).for_each(Transfer::cancel);
    }

    /// Makes all transfers come back. The newest goes first, so that none starts to fill.
    pub fn cancel_all(&self) {
        self.queued.iter().rev().for_each(Transfer::cancel);
    }

    /// Whether no transfer is left to take.
    pub fn is_empty(&self) -> bool {
        self.queued.is_empty()
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        self.cancel_all();
        while self.take(CANCEL_TIMEOUT).is_some() {}
        if !self.is_empty() {
            // libusb still points at the handle, so that must never be closed.
            std::mem::forget(Arc::clone(&self.handle));
        }
    }
}

/// What libusb writes to while a transfer is in flight.
struct Landing {
    in_flight: AtomicBool,
    buffer: [u8; READ_BYTES],
}

/// Owns what both pointers point at. Its ring keeps the device's handle open.
struct Transfer {
    raw: NonNull<libusb_transfer>,
    landing: NonNull<Landing>,
}

// SAFETY: libusb lets any thread submit, cancel and free a transfer.
unsafe impl Send for Transfer {}

impl Transfer {
    fn new(handle: &DeviceHandle<Context>, endpoint: u8) -> Self {
        let landing = NonNull::from(Box::leak(Box::new(Landing {
            in_flight: AtomicBool::new(false),
            buffer: [0; READ_BYTES],
        })));
        // SAFETY: the transfer is checked for null, and `landing` lives until it is freed.
        let raw = unsafe {
            let raw = NonNull::new(ffi::libusb_alloc_transfer(0)).expect("memory for a transfer");
            ffi::libusb_fill_bulk_transfer(
                raw.as_ptr(),
                handle.as_raw(),
                endpoint,
                (&raw mut (*landing.as_ptr()).buffer).cast(),
                READ_BYTES as i32,
                on_return,
                (&raw mut (*landing.as_ptr()).in_flight).cast(),
                0,
            );
            raw
        };
        Self { raw, landing }
    }

    fn flag(&self) -> &AtomicBool {
        // SAFETY: `landing` is alive, and the reference does not cover the buffer.
        unsafe { &(*self.landing.as_ptr()).in_flight }
    }

    fn is_in_flight(&self) -> bool {
        self.flag().load(Ordering::Acquire)
    }

    fn submit(&mut self) -> rusb::Result<()> {
        assert!(!self.flag().swap(true, Ordering::AcqRel));
        // SAFETY: the transfer is filled in and was not in flight, and nothing borrows its buffer.
        let error = match unsafe { ffi::libusb_submit_transfer(self.raw.as_ptr()) } {
            0 => return Ok(()),
            constants::LIBUSB_ERROR_NO_DEVICE => Error::NoDevice,
            constants::LIBUSB_ERROR_NO_MEM => Error::NoMem,
            _ => Error::Io,
        };
        self.flag().store(false, Ordering::Release);
        Err(error)
    }

    fn cancel(&self) {
        if self.is_in_flight() {
            // SAFETY: the transfer is alive. If it has just ended, libusb says so and does nothing.
            unsafe { ffi::libusb_cancel_transfer(self.raw.as_ptr()) };
        }
    }

    /// `None` while it is in flight.
    fn result(&self) -> Option<(&[u8], rusb::Result<()>)> {
        if self.is_in_flight() {
            return None;
        }
        // SAFETY: libusb is done with both, and the borrow of `self` keeps `submit` away.
        let (transfer, landing) = unsafe { (self.raw.as_ref(), self.landing.as_ref()) };
        let status = match transfer.status {
            constants::LIBUSB_TRANSFER_COMPLETED | constants::LIBUSB_TRANSFER_CANCELLED => Ok(()),
            constants::LIBUSB_TRANSFER_STALL => Err(Error::Pipe),
            constants::LIBUSB_TRANSFER_NO_DEVICE => Err(Error::NoDevice),
            constants::LIBUSB_TRANSFER_OVERFLOW => Err(Error::Overflow),
            _ => Err(Error::Io),
        };
        Some((&landing.buffer[..transfer.actual_length as usize], status))
    }
}

impl Drop for Transfer {
    /// One that never came back is leaked, since libusb may yet write to it.
    fn drop(&mut self) {
        if !self.is_in_flight() {
            // SAFETY: both were allocated in `new`, and libusb is done with them.
            unsafe {
                ffi::libusb_free_transfer(self.raw.as_ptr());
                drop(Box::from_raw(self.landing.as_ptr()));
            }
        }
    }
}

extern "system" fn on_return(transfer: *mut libusb_transfer) {
    // SAFETY: libusb passes the transfer that was submitted, whose `user_data` is its live flag.
    let in_flight = unsafe { &*(*transfer).user_data.cast::<AtomicBool>() };
    in_flight.store(false, Ordering::Release);
}
