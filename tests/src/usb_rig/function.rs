//! A device at work: its endpoints, and what waits in them.

use std::collections::VecDeque;
use std::io::Read;
use std::time::Instant;

use super::ftdi::{self, Channel, Wiring};
use super::model::Model;
use super::mpsse::Mpsse;

/// A control request's setup packet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    /// `bmRequestType`.
    pub request_type: u8,
    /// `bRequest`.
    pub request: u8,
    /// `wValue`.
    pub value: u16,
    /// `wIndex`.
    pub index: u16,
}

/// How long a halted endpoint stays so.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stall {
    /// Until the host clears the halt.
    UntilCleared,
    /// Whatever the host does.
    ForEver,
}

/// What has passed between host and device, over all the times that it was plugged in.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    /// The vendor requests, the kernel driver's among them.
    pub requests: Vec<Request>,
    /// What the host wrote to bulk endpoints.
    pub written: Vec<u8>,
    /// How many of the emitter's bytes the host has read.
    pub bytes_read: usize,
    /// USB packets that held some of those, but were not full.
    pub short_packets: usize,
    /// USB packets that held none: status bytes alone, or nothing at all.
    pub empty_packets: usize,
    /// The most reads that were queued at once.
    pub most_reads_queued: usize,
    /// The cycles of TCK that a serial engine has made.
    pub tck_cycles: u64,
    /// Reads that the host cancelled.
    pub reads_cancelled: usize,
}

/// A bulk IN transfer that the host has queued.
#[derive(Clone, Copy)]
pub struct QueuedRead {
    pub id: u64,
    pub endpoint: u8,
    pub bytes: usize,
}

impl QueuedRead {
    /// Linux turns a cancelled transfer into No Op TRBs. A real controller skips those, but QEMU's
    /// passes each on as a read of no bytes, which must succeed. If one stalls, Linux blames a live
    /// transfer and can restart the ring with the wrong cycle bit, after which no read ever comes.
    fn is_no_op(&self) -> bool {
        self.bytes == 0
    }
}

struct Interface {
    reads: VecDeque<QueuedRead>,
    /// The latency timer runs from here.
    last_answer: Instant,
}

impl Interface {
    fn reads_queued(&self) -> usize {
        self.reads.iter().filter(|read| !read.is_no_op()).count()
    }
}

pub struct Function {
    pub model: Model,
    pub channels: Vec<Channel>,
    /// The emitter's bytes that the host has yet to read.
    pub waiting: VecDeque<u8>,
    pub stall: Option<Stall>,
    pub traffic: Traffic,
    /// What the host did wrong.
    pub violations: Vec<String>,
    interfaces: Vec<Interface>,
    is_read: bool,
    mpsse: Option<Mpsse>,
}

impl Function {
    /// A device that has just been given power.
    pub fn new(model: Model, traffic: Traffic) -> Self {
        let interface = |_| Interface {
            reads: VecDeque::new(),
            last_answer: Instant::now(),
        };
        Self {
            channels: vec![Channel::default(); model.interfaces.len()],
            interfaces: model.interfaces.iter().map(interface).collect(),
            model,
            waiting: VecDeque::new(),
            stall: None,
            traffic,
            violations: Vec::new(),
            is_read: false,
            mpsse: None,
        }
    }

    /// Whether the host has set up the wired interface, and has begun to read it.
    pub fn is_streaming(&self) -> bool {
        let channel = &self.channels[self.model.wired_interface];
        self.is_read && self.model.ftdi.is_none_or(|wiring| channel.hears(wiring))
    }

    pub fn reads_queued(&self) -> usize {
        self.interfaces[self.model.wired_interface].reads_queued()
    }

    /// Answers a control request, or stalls it with `None`.
    pub fn control(&mut self, request: Request) -> Option<Vec<u8>> {
        match (request.request_type, request.request) {
            (0x80, 6) => self.model.descriptor(request.value),
            (0x80..=0x82, 0) => Some(vec![0, 0]),
            (0x02, 1) => {
                self.stall.take_if(|stall| *stall == Stall::UntilCleared);
                Some(Vec::new())
            }
            (request_type, _) if request_type & 0x60 == 0x40 => self.vendor_request(request),
            _ => None,
        }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        let channel = &self.channels[self.model.wired_interface];
        let wiring = self.model.ftdi.filter(|&wiring| channel.hears(wiring));
        let Some(Wiring::Jtag {
            port,
            enables,
            fastest_hz,
        }) = wiring
        else {
            return self.traffic.written.extend(bytes);
        };
        let mpsse = (self.mpsse).get_or_insert_with(|| Mpsse::connect(port, enables, fastest_hz));
        let outcome = mpsse.run(bytes, &mut self.waiting, &mut self.traffic.tck_cycles);
        self.violations.extend(outcome.err());
    }

    pub fn queue(&mut self, read: QueuedRead) {
        let mut interfaces = self.model.interfaces.iter();
        let number = interfaces.position(|&[address, _]| address == read.endpoint);
        let number = number.expect("QEMU passes on only the endpoints that we declared");
        // QEMU takes answers only in order, so a no-op waits for its turn too.
        self.interfaces[number].reads.push_back(read);
        if read.is_no_op() {
            return;
        }
        if !read.bytes.is_multiple_of(self.model.packet_bytes().into()) {
            let why = format!("a full packet could overflow a read of {}", read.bytes);
            self.violations.push(why);
        }
        self.channels[number].note_read();
        self.is_read |= number == self.model.wired_interface;
        let queued = self.interfaces[number].reads_queued();
        self.traffic.most_reads_queued = self.traffic.most_reads_queued.max(queued);
    }

    /// Takes back a read, unless it has been answered.
    pub fn cancel(&mut self, id: u64) -> Option<QueuedRead> {
        self.traffic.reads_cancelled += 1;
        self.interfaces.iter_mut().find_map(|interface| {
            let place = interface.reads.iter().position(|read| read.id == id)?;
            interface.reads.remove(place)
        })
    }

    /// The next read that is due, with its data, or with `None` if it meets a stall.
    ///
    /// A read ends when it is full, or with a packet that is not. An FTDI chip sends such a packet
    /// when its latency timer runs out, data or none. Any other device does once it has no more.
    pub fn next_answer(&mut self) -> Option<(QueuedRead, Option<Vec<u8>>)> {
        let number = (0..self.interfaces.len()).find(|&number| self.is_due(number))?;
        let interface = &mut self.interfaces[number];
        let read = interface.reads.pop_front()?;
        if read.is_no_op() {
            return Some((read, Some(Vec::new())));
        }
        interface.last_answer = Instant::now();
        let data = self.stall.is_none().then(|| self.fill(number, read.bytes));
        Some((read, data))
    }

    fn is_due(&self, number: usize) -> bool {
        let interface = &self.interfaces[number];
        interface.reads.front().is_some_and(|read| {
            read.is_no_op()
                || self.stall.is_some()
                || match self.model.ftdi {
                    None => self.available(number) > 0,
                    Some(_) => {
                        self.available(number) >= read.bytes
                            || interface.last_answer.elapsed() >= self.channels[number].latency
                    }
                }
        })
    }

    fn available(&self, number: usize) -> usize {
        let flows = number == self.model.wired_interface && self.is_streaming();
        if flows { self.waiting.len() } else { 0 }
    }

    fn fill(&mut self, number: usize, read_bytes: usize) -> Vec<u8> {
        let packet_bytes = usize::from(self.model.packet_bytes());
        let mut data = Vec::with_capacity(read_bytes);
        while data.len() + packet_bytes <= read_bytes {
            let packet_end = data.len() + packet_bytes;
            if self.model.ftdi.is_some() {
                let has_data = self.available(number) > 0;
                data.extend(self.channels[number].status(has_data));
            }
            let start = data.len();
            let payload_bytes = self.available(number).min(packet_end - start);
            data.resize(start + payload_bytes, 0);
            self.waiting.read_exact(&mut data[start..]).unwrap();
            self.traffic.bytes_read += payload_bytes;
            if data.len() < packet_end {
                match payload_bytes {
                    0 => self.traffic.empty_packets += 1,
                    _ => self.traffic.short_packets += 1,
                }
                break;
            }
        }
        data
    }

    fn vendor_request(&mut self, request: Request) -> Option<Vec<u8>> {
        self.traffic.requests.push(request);
        let answer = match self.model.ftdi {
            Some(_) => ftdi::control(&self.model, &mut self.channels, request),
            None => Err("to this device, it could mean anything".into()),
        };
        let object = |why| self.violations.push(format!("{request:x?}: {why}"));
        answer.map_err(object).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::usb_rig::Wiring;

    /// Queues reads of these lengths, and gives the answers that are due. `None` is a stall.
    fn answers(function: &mut Function, lengths: &[usize]) -> Vec<Option<Vec<u8>>> {
        let endpoint = function.model.interfaces[0][0];
        for (id, &bytes) in (0..).zip(lengths) {
            function.queue(QueuedRead {
                id,
                endpoint,
                bytes,
            });
        }
        std::iter::from_fn(|| Some(function.next_answer()?.1)).collect()
    }

    #[test]
    fn a_no_op_never_meets_a_stall() {
        let mut function = Function::new(Model::vendor_bulk(), Traffic::default());
        function.stall = Some(Stall::ForEver);
        assert_eq!(
            answers(&mut function, &[0, 512, 0]),
            [Some(vec![]), None, Some(vec![])]
        );
    }

    #[test]
    fn a_no_op_waits_for_nothing_but_its_turn_and_is_not_taken_for_a_read() {
        for model in [Model::vendor_bulk(), Model::ft232h(Wiring::AsyncFifo)] {
            let mut function = Function::new(model, Traffic::default());
            function.channels[0].latency = std::time::Duration::MAX;
            assert_eq!(answers(&mut function, &[0]), [Some(vec![])]);
            assert!(!function.is_streaming());
            assert!(answers(&mut function, &[512, 0]).is_empty());
            assert_eq!(function.reads_queued(), 1);
        }
    }
}
