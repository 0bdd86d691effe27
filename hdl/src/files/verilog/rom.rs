//! The module that holds the metadata's packets.

use super::module::{self, range};
use crate::metadata::Announcement;

/// What follows the top module's name in its own.
pub const MODULE: &str = "metadata_rom";
const COMMENT: &str = "The file `metadata`, compressed, as CTF 1.8 metadata packets.";

pub fn address_bits(announcement: &Announcement) -> u32 {
    announcement.memory().rows.ilog2()
}

/// A `case`, which every synthesis tool takes for a ROM, with no file to load.
pub fn text(name: &str, announcement: &Announcement) -> String {
    let (bits, address_bits) = (announcement.word_bits, address_bits(announcement));
    let words = announcement.rom.chunks(bits as usize / 8).enumerate();
    let entry =
        |(address, bytes)| format!("{address_bits}'d{address:<4}: data <= {};", literal(bytes));
    let rows: String = Vec::from_iter(words.map(entry))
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
        address = range(address_bits),
        data = range(bits),
    );
    module::file(COMMENT, &module)
}

/// For a simulation: it writes them all at the start of each run. The words are variables, because
/// Verilator cuts a constant short at a byte of zero.
pub fn written_to_file(name: &str, announcement: &Announcement) -> String {
    let entry = |(address, bytes)| format!("words[{address:<3}] = {};", literal(bytes));
    let rows: String = Vec::from_iter(announcement.rom.chunks(4).enumerate().map(entry))
        .chunks(3)
        .map(|row| format!("        {}\n", row.join("  ")))
        .collect();
    let module = format!(
        "module {name} (
    input wire        running,
    input wire [31:0] file
);
`ifndef SYNTHESIS
    reg [31:0] words [0:{last}];

    initial begin
{rows}    end

    always @(posedge running) begin : send
        integer i;
        for (i = 0; i <= {last}; i = i + 1) $fwrite(file, \"%u\", words[i]);
    end
`endif
",
        last = announcement.words() - 1,
    );
    module::file(COMMENT, &module)
}

/// The first byte is lowest.
fn literal(bytes: &[u8]) -> String {
    let digits: String = bytes
        .iter()
        .rev()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    format!("{}'h{digits}", 8 * bytes.len())
}
