//! The budget as `gen` prints it.

use std::fmt;

use super::figures::Budget;
use super::table::table;
use crate::plan::Blocks;
use crate::units::grouped;

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let notes = String::from_iter(self.notes.iter().map(|note| format!("{note}\n")));
        let Some(link) = &self.link else {
            return write!(
                f,
                "The simulation's file takes every event at once.\n{notes}"
            );
        };
        write!(
            f,
            "The link carries {} bytes a second{}.\n\
             Periodic samples take {:.1}% of that, and the metadata {:.1}%.\n\n{}\n\
             Each \"up to\" is for that event alone. A burst is what an empty buffer takes, so many cycles apart.\n\
             {notes}\n{}\nIt takes about {} LUTs of four inputs.\n",
            grouped(link.bytes_per_second),
            if link.can_stall {
                ", if its far end keeps up"
            } else {
                ""
            },
            100.0 * link.periodic_share,
            100.0 * link.metadata_share,
            self.event_table(),
            self.memory_table(),
            grouped(self.luts.next_multiple_of(10)),
        )
    }
}

impl Budget {
    fn event_table(&self) -> String {
        let head = ["Event", "Stream", "Bytes", "Per second", "Burst", "Apart"].map(String::from);
        let lines = self.events.iter().map(|event| {
            let limit = if event.periodic { "" } else { "up to " };
            [
                event.name.clone(),
                event.stream.clone(),
                grouped(event.bytes),
                format!("{limit}{}", approximately(event.per_second)),
                grouped(event.burst),
                grouped(event.cycles_apart),
            ]
        });
        table(&Vec::from_iter([head].into_iter().chain(lines)), 2)
    }

    fn memory_table(&self) -> String {
        let head = [
            "RAM blocks for",
            "Rows",
            "Bits a row",
            "iCE40",
            "ECP5",
            "Xilinx 7",
        ]
        .map(String::from);
        let line = |name: &str, [rows, bits]: [String; 2], blocks: Blocks| {
            let [ice40, ecp5, xilinx7] = [blocks.ice40, blocks.ecp5, blocks.xilinx7].map(grouped);
            [name.to_owned(), rows, bits, ice40, ecp5, xilinx7]
        };
        let lines = self.memories.iter().map(|named| {
            let shape = [named.memory.rows, named.memory.bits].map(grouped);
            line(&named.name, shape, named.ram_blocks)
        });
        let total = line("in all", Default::default(), self.ram_blocks);
        table(
            &Vec::from_iter([head].into_iter().chain(lines).chain([total])),
            1,
        )
    }
}

/// Rounds down to three digits.
fn approximately(rate: f64) -> String {
    // A quotient such as 999.9999999 stands for 1000.
    let rate = rate * (1.0 + 1e-9);
    match (rate as u64).checked_ilog10() {
        Some(log @ 2..) => grouped(rate as u64 - rate as u64 % 10_u64.pow(log - 2)),
        _ if rate == 0.0 => "0".into(),
        _ => {
            let scale = 10_f64.powf(2.0 - rate.log10().floor());
            ((rate * scale).floor() / scale).to_string()
        }
    }
}
