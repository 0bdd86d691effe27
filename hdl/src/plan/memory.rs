//! The RAM blocks that a memory takes in each family of FPGA.

use std::iter::Sum;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Memory {
    pub rows: u64,
    #[serde(rename = "width")]
    pub bits: u64,
    #[serde(skip)]
    pub is_rom: bool,
}

/// A number of RAM blocks, in each family.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Blocks {
    /// Of 4 kbit.
    pub ice40: u64,
    /// Of 18 kbit.
    pub ecp5: u64,
    /// Of 18 kbit; a RAMB36 counts as two.
    pub xilinx7: u64,
}

/// One family's block, and what Yosys weighs it against.
struct Family {
    /// Each width that a block can have, with its rows.
    shapes: &'static [(u64, u64)],
    /// It is used where that spares more than so many bits of RAM, or of ROM, made of logic.
    worth_bits: [u64; 2],
}

const ICE40: Family = Family {
    shapes: &[(16, 256), (8, 512), (4, 1024), (2, 2048)],
    worth_bits: [64, 1024],
};
const SHAPES_18K: &[(u64, u64)] = &[
    (36, 512),
    (18, 1024),
    (9, 2048),
    (4, 4096),
    (2, 8192),
    (1, 16384),
];
const ECP5: Family = Family {
    shapes: SHAPES_18K,
    worth_bits: [1450, 2048],
};
const XILINX7: Family = Family {
    shapes: SHAPES_18K,
    worth_bits: [3100, 8256],
};

impl Memory {
    pub fn ram(rows_log2: u32, bits: u32) -> Self {
        Self::of(1 << rows_log2, bits)
    }

    pub fn of(rows: u32, bits: u32) -> Self {
        Self {
            rows: rows.into(),
            bits: bits.into(),
            is_rom: false,
        }
    }

    pub fn blocks(&self) -> Blocks {
        let [ice40, ecp5, xilinx7] = [ICE40, ECP5, XILINX7].map(|family| {
            let in_shape =
                |&(bits, rows): &(u64, u64)| self.bits.div_ceil(bits) * self.rows.div_ceil(rows);
            let blocks = family.shapes.iter().map(in_shape).min().unwrap_or(0);
            let is_worth_it =
                self.rows * self.bits > blocks * family.worth_bits[usize::from(self.is_rom)];
            if is_worth_it { blocks } else { 0 }
        });
        Blocks {
            ice40,
            ecp5,
            xilinx7,
        }
    }
}

impl Sum<Memory> for Blocks {
    fn sum<I: Iterator<Item = Memory>>(memories: I) -> Self {
        memories
            .map(|memory| memory.blocks())
            .fold(Self::default(), |sum, more| Self {
                ice40: sum.ice40 + more.ice40,
                ecp5: sum.ecp5 + more.ecp5,
                xilinx7: sum.xilinx7 + more.xilinx7,
            })
    }
}
