//! A test's hold on a device that is plugged into the guest.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};

use super::function::Function;
use super::machine::FT232BM_PORT;
use super::{Channel, Guest, Model, Stall, Traffic, redir};

/// One of our models. Dropping it unplugs it, and fails the test if the host broke its protocol.
pub struct Device<'a> {
    port: Port<'a>,
    function: Arc<Mutex<Function>>,
    cable: Option<(UnixStream, JoinHandle<()>)>,
}

impl<'a> Device<'a> {
    pub(super) fn new(guest: &'a Guest, model: Model) -> Self {
        let number = guest.free_ports.borrow_mut().pop().expect("a free port");
        let mut device = Self {
            port: Port { guest, number },
            function: Arc::new(Mutex::new(Function::new(model, Traffic::default()))),
            cable: None,
        };
        device.connect();
        let model = device.function().model.clone();
        let interfaces = model.interfaces.len();
        device
            .port
            .wait_for_set_up(interfaces, model.ftdi.is_some());
        device
    }

    /// Offers bytes as the emitter. They wait, as behind a FIFO, until the host
    /// [`is_streaming`](Self::is_streaming). A device that is offered none is silent.
    pub fn send(&self, bytes: &[u8]) {
        self.function().waiting.extend(bytes);
    }

    /// How many of the bytes offered the host has yet to read.
    pub fn bytes_waiting(&self) -> usize {
        self.function().waiting.len()
    }

    /// How many reads wait on the wired interface.
    pub fn reads_queued(&self) -> usize {
        self.function().reads_queued()
    }

    /// Whether the host has set up the wired interface as the wiring needs, and has begun to read.
    pub fn is_streaming(&self) -> bool {
        self.function().is_streaming()
    }

    /// Sets the overrun bit in the wired channel's next packet that has data.
    pub fn report_overrun(&self) {
        let mut function = self.function();
        let wired = function.model.wired_interface;
        function.channels[wired].overrun = true;
    }

    /// Halts the IN endpoints.
    pub fn stall(&self, stall: Stall) {
        self.function().stall = Some(stall);
    }

    /// Whether the IN endpoints are halted.
    pub fn is_stalled(&self) -> bool {
        self.function().stall.is_some()
    }

    /// What has passed between host and device so far.
    pub fn traffic(&self) -> Traffic {
        self.function().traffic.clone()
    }

    /// What the host has set on an FTDI chip's `interface`.
    pub fn channel(&self, interface: usize) -> Channel {
        self.function().channels[interface].clone()
    }

    /// The name of the kernel driver that has `interface`: `ftdi_sio`, `usbfs`, or empty for none.
    pub fn driver(&self, interface: usize) -> String {
        self.port.driver(interface)
    }

    /// Pulls the cable, and waits until the kernel has noticed. The device loses its settings and
    /// the bytes that were waiting.
    pub fn unplug(&mut self) {
        let (socket, server) = self.cable.take().expect("the device is plugged in");
        socket.shutdown(Shutdown::Both).unwrap();
        server.join().unwrap();
        self.port.wait_for_removal();
        let violations = self.function().violations.join("\n");
        assert!(violations.is_empty(), "the device objects:\n{violations}");
        let mut function = self.function();
        *function = Function::new(function.model.clone(), function.traffic.clone());
    }

    /// Plugs the cable in again. It does not wait, since a capture may take the device at once.
    pub fn replug(&mut self) {
        assert!(self.cable.is_none(), "the device is plugged in");
        self.connect();
    }

    fn connect(&mut self) {
        let socket = self.port.connect();
        let (served, function) = (socket.try_clone().unwrap(), self.function.clone());
        // It ends with an error, which is the socket closing.
        let server = thread::spawn(move || drop(redir::serve(&served, &function)));
        self.cable = Some((socket, server));
    }

    fn function(&self) -> MutexGuard<'_, Function> {
        self.function.lock().unwrap()
    }
}

impl Drop for Device<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            if let Ok(function) = self.function.lock() {
                let (traffic, violations) = (&function.traffic, &function.violations);
                let (bytes, reads) = (function.waiting.len(), function.reads_queued());
                eprintln!(
                    "--- the device\n{bytes} bytes waiting, {reads} reads queued, stall: {:?}\n\
                     in hexadecimal: {traffic:x?}\nviolations: {violations:#?}",
                    function.stall
                );
            }
        } else if self.cable.is_some() {
            self.unplug();
        }
        let Port { guest, number } = self.port;
        guest.free_ports.borrow_mut().push(number);
    }
}

/// QEMU's own FT232BM, whose status bytes are someone else's work. Dropping it unplugs it.
pub struct Ft232bm<'a> {
    port: Port<'a>,
    line: UnixStream,
}

impl<'a> Ft232bm<'a> {
    pub(super) fn new(guest: &'a Guest) -> Self {
        let port = Port {
            guest,
            number: FT232BM_PORT,
        };
        let line = port.connect();
        line.set_nonblocking(true).unwrap();
        port.wait_for_set_up(1, true);
        Self { port, line }
    }

    /// Sends bytes to the host, and waits if there are many.
    pub fn send(&self, bytes: &[u8]) {
        self.transfer("the host to read", bytes.len(), |done| {
            (&self.line).write(&bytes[done..])
        });
    }

    /// Waits for the next `count` bytes from the host.
    pub fn receive(&self, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.transfer("the host to write", count, |done| {
            (&self.line).read(&mut bytes[done..])
        });
        bytes
    }

    /// As [`Device::driver`].
    pub fn driver(&self) -> String {
        self.port.driver(0)
    }

    /// Repeats `step`, which is told how many bytes have been moved, until `count` have.
    fn transfer(&self, what: &str, count: usize, mut step: impl FnMut(usize) -> io::Result<usize>) {
        let mut done = 0;
        self.port.guest.wait_until(what, || {
            match step(done) {
                Ok(moved) => done += moved,
                Err(error) => assert_eq!(error.kind(), ErrorKind::WouldBlock, "{error}"),
            }
            done == count
        });
    }
}

impl Drop for Ft232bm<'_> {
    fn drop(&mut self) {
        if !thread::panicking() {
            self.line.shutdown(Shutdown::Both).unwrap();
            self.port.wait_for_removal();
        }
    }
}

/// A port of the guest's root hub.
struct Port<'a> {
    guest: &'a Guest,
    number: u8,
}

impl Port<'_> {
    fn connect(&self) -> UnixStream {
        self.guest.machine().connect(self.number)
    }

    fn wait_for_set_up(&self, interfaces: usize, has_tty: bool) {
        let last = self.interface(interfaces - 1);
        let tty = if has_tty { "/ttyUSB*/tty" } else { "" };
        self.wait_until(&format!("[ -e {last}{tty} ]"));
    }

    fn wait_for_removal(&self) {
        self.wait_until(&format!("[ ! -e {} ]", self.device()));
    }

    fn driver(&self, interface: usize) -> String {
        let script = format!(
            "basename \"$(readlink {}/driver)\"",
            self.interface(interface)
        );
        self.guest.run(&script).trim().to_owned()
    }

    fn wait_until(&self, test: &str) {
        self.guest
            .run(&format!("until {test}; do sleep 0.02; done"));
    }

    fn device(&self) -> String {
        format!("/sys/bus/usb/devices/1-{}", self.number)
    }

    fn interface(&self, number: usize) -> String {
        format!("{}:1.{number}", self.device())
    }
}
