//! A running OpenOCD as a JTAG adapter, through its Tcl server.

use std::thread;
use std::time::Duration;

use super::adapter::{Adapter, ask, failure};
use super::family::Instruction;
use crate::error::{JtagFault, LinkError};
use crate::link::Link;

/// It ends each script, and each result.
const END: u8 = 0x1A;
/// OpenOCD's time to read a number grows with the square of its digits, so a scan has many short fields.
const FIELD_BYTES: usize = 16;
/// A capture notes in OpenOCD's variables when it last scanned a device, which is then its own for so long.
const LEASE_MS: u64 = 1000;
const LEASE_LOOKS: u64 = 15;

#[derive(Default)]
pub struct OpenOcd {
    taps: Vec<Tap>,
    /// Whether it watches a processor, which it would do between any two commands.
    polls: bool,
    selected: Option<(usize, Instruction)>,
    /// The number of its lease on that device.
    lease: Option<u64>,
}

/// An enabled one, as a row of `scan_chain` has it.
struct Tap {
    /// Among all that OpenOCD has. Its name is the server's text, and so is never put into a script.
    number: usize,
    idcode: u32,
    instruction_bits: usize,
}

impl Tap {
    fn parse(row: &str) -> Option<Self> {
        let [number, _, "Y", idcode, _, bits, ..] = Vec::from_iter(row.split_whitespace())[..]
        else {
            return None;
        };
        Some(Self {
            number: number.parse().ok()?,
            idcode: u32::from_str_radix(idcode.strip_prefix("0x")?, 16).ok()?,
            instruction_bits: bits.parse().ok()?,
        })
    }
}

impl Adapter for OpenOcd {
    fn idcodes(&mut self, way: &mut dyn Link) -> Result<Vec<u32>, LinkError> {
        // OpenOCD only logs that the lengths which it was given are wrong, and would shift instructions awry.
        let is_misdeclared = run(way, "capture {jtag arp_init}")?.contains("IR capture error");
        self.taps = run(way, "scan_chain")?
            .lines()
            .filter_map(Tap::parse)
            .collect();
        let asking = "if {[llength [target names]]} {catch poll hwtrace; set hwtrace}";
        self.polls = run(way, asking)?.contains("polling: on");
        let idcodes = Vec::from_iter(self.taps.iter().map(|tap| tap.idcode));
        match idcodes.iter().all(|it| matches!(*it, 0 | u32::MAX)) {
            true => Err(failure(way, JtagFault::BrokenChain)),
            false if is_misdeclared => Err(failure(way, JtagFault::Misdeclared)),
            false => Ok(idcodes),
        }
    }

    fn select(
        &mut self,
        way: &mut dyn Link,
        position: usize,
        instruction: Instruction,
    ) -> Result<(), LinkError> {
        let tap = &self.taps[position];
        if tap.instruction_bits != instruction.bits {
            return Err(failure(way, JtagFault::Misdeclared));
        }
        self.selected = Some((tap.number, instruction));
        Ok(())
    }

    fn begin(&mut self, way: &mut dyn Link) -> Result<Option<u32>, LinkError> {
        let (tap, _) = self.selected.expect("a selected device");
        let (last, lease) = (
            format!("::hwtrace_scan{tap}"),
            format!("::hwtrace_lease{tap}"),
        );
        let is_free = format!("![info exists {last}] || abs([ms] - ${last}) > {LEASE_MS}");
        let claim = format!("if {{{is_free}}} {{set {last} [ms]; incr {lease}}}");
        for _ in 0..LEASE_LOOKS {
            self.lease = run(way, &claim)?.trim().parse().ok();
            if self.lease.is_some() {
                return Ok(None);
            }
            thread::sleep(Duration::from_millis(LEASE_MS / 10));
        }
        Err(failure(way, JtagFault::Taken))
    }

    /// OpenOCD's other clients scan between two scripts, so each has the instruction again.
    fn scan(&mut self, way: &mut dyn Link, bytes: &[u8]) -> Result<Vec<u8>, LinkError> {
        let (number, Instruction { code, .. }) = self.selected.expect("a selected device");
        let field = |chunk: &[u8]| {
            let value = (chunk.iter().rev()).fold(0, |value, &byte| value << 8 | u128::from(byte));
            format!(" {} {value:#x}", 8 * chunk.len())
        };
        let fields = String::from_iter(bytes.chunks(FIELD_BYTES).map(field));
        let tap = format!("[lindex [jtag names] {number}]");
        let mut script = format!("irscan {tap} {code}; drscan {tap}{fields}");
        if self.polls {
            script = format!("poll off; catch {{{script}}} hwtrace; poll on; set hwtrace");
        }
        if let Some(lease) = self.lease {
            let renew = format!("set ::hwtrace_scan{number} [ms]");
            script = format!("if {{$::hwtrace_lease{number} == {lease}}} {{{renew}; {script}}}");
        }
        let result = run(way, &script)?;
        let values = result
            .split_whitespace()
            .map(|it| u128::from_str_radix(it, 16));
        match Result::<Vec<_>, _>::from_iter(values) {
            Ok(values) if values.len() == bytes.len().div_ceil(FIELD_BYTES) => {
                let answer = values.into_iter().flat_map(u128::to_le_bytes);
                Ok(answer.take(bytes.len()).collect())
            }
            _ if result.is_empty() && self.lease.is_some() => Err(failure(way, JtagFault::Taken)),
            _ => Err(failure(way, JtagFault::Refused(result))),
        }
    }
}

/// Gives the script's result, or its error.
fn run(way: &mut dyn Link, script: &str) -> Result<String, LinkError> {
    let question = [script.as_bytes(), &[END]].concat();
    let answer = ask(way, &question, |it| it.last() == Some(&END))?;
    Ok(String::from_utf8_lossy(&answer[..answer.len() - 1]).into_owned())
}
