//! The ROM that holds the metadata packet.

use super::module::{self, range};
use crate::description::Description;

pub struct Rom {
    pub module: String,
    pub width_bits: u32,
    packet: Vec<u8>,
}

impl Rom {
    pub const MODULE: &str = "metadata_rom";

    pub fn new(description: &Description, packet: Vec<u8>) -> Self {
        Self {
            module: format!("{}_{}", description.name, Self::MODULE),
            width_bits: description.link.beat_bits(),
            packet,
        }
    }

    pub fn bytes(&self) -> u64 {
        self.packet.len() as u64
    }

    pub fn beats(&self) -> usize {
        self.packet.len() / (self.width_bits as usize / 8)
    }

    pub fn address_bits(&self) -> u32 {
        self.beats().next_power_of_two().ilog2()
    }

    /// A `case`, which every synthesis tool takes for a ROM, with no file to load.
    pub fn text(&self) -> String {
        let (bits, address_bits) = (self.width_bits, self.address_bits());
        let beats = self.packet.chunks(bits as usize / 8).enumerate();
        let entries: Vec<String> = beats
            .map(|(address, bytes)| {
                let digits: String = bytes.iter().rev().map(|b| format!("{b:02x}")).collect();
                format!("{address_bits}'d{address:<4}: data <= {bits}'h{digits};")
            })
            .collect();
        let rows: String = entries
            .chunks(if bits == 8 { 3 } else { 2 })
            .map(|row| format!("                {}\n", row.join("  ")))
            .collect();
        let module = format!(
            "module {name} (
    input  wire clk,
    input  wire read,
    input  wire {address}address,
    output reg  {data}data
);
    always @(posedge clk)
        if (read)
            case (address)
{rows}                default: data <= {bits}'h0;
            endcase
",
            name = self.module,
            address = range(address_bits),
            data = range(bits),
        );
        let comment = "The file `metadata`, compressed, as one CTF 1.8 metadata packet.";
        module::file(comment, &module)
    }
}
