//! The devices that are known by their IDCODEs. No other is ever sent any instruction but BYPASS.

/// The instruction that selects the emitter's register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub code: u32,
    pub bits: usize,
}

/// The bits of an IDCODE that tell a family, and their values.
const FAMILIES: [(u32, u32, Instruction); 9] = [
    (XILINX_FAMILY, xilinx(0x1B), user(0x22, 6)), // 7 series and Zynq 7000
    (XILINX_FAMILY, xilinx(0x1C), user(0x22, 6)), // UltraScale
    (XILINX_FAMILY, xilinx(0x24), user(0x22, 6)), // UltraScale+
    (XILINX_FAMILY, xilinx(0x25), user(0x22, 6)),
    (XILINX_FAMILY, xilinx(0x23), user(0x922, 12)), // Zynq UltraScale+
    (0x0FFF_8FFF, 0x0111_0043, user(0x32, 8)),      // ECP5
    (0x0000_0FFF, 0x0000_081B, user(0x42, 8)),      // Gowin
    (0x0E00_0FFF, 0x0200_00DD, user(0x00C, 10)),    // Intel's, but for its oldest CPLDs
    (0xFFFF_FFFF, 0x10C7_F001, user(0x2, 4)),       // hwtrace_tap
];
const XILINX_FAMILY: u32 = 0x0FE0_0FFF;

/// Whether a Xilinx part has several dies, and so longer instructions than its family's.
fn is_stacked(part: u32) -> bool {
    match part {
        0x36B3 | 0x36D5 | 0x36D9 | 0x36DB => true,
        0x380F | 0x390D | 0x392D | 0x3931 | 0x3933 | 0x396D => true,
        // Of Virtex UltraScale+, only the VU3P is known to have one.
        0x4B00..=0x4BFF => part != 0x4B39,
        _ => false,
    }
}

const fn xilinx(family: u32) -> u32 {
    family << 21 | 0x093
}

const fn user(code: u32, bits: usize) -> Instruction {
    Instruction { code, bits }
}

/// `None` for a device that cannot have an emitter, as far as is known.
pub fn user_instruction(idcode: u32) -> Option<Instruction> {
    let is_stacked = idcode & 0xFFF == 0x093 && is_stacked(idcode >> 12 & 0xFFFF);
    let family = FAMILIES.iter().find(|(mask, id, _)| idcode & mask == *id);
    family.filter(|_| !is_stacked).map(|it| it.2)
}

/// How long a device's instructions are, if that is known.
pub fn instruction_bits(idcode: u32) -> Option<usize> {
    let is_arm_debug_port = idcode & 0x0FFF_FFFF == 0x0BA0_0477;
    let of_fpga = user_instruction(idcode).map(|it| it.bits);
    of_fpga.or(is_arm_debug_port.then_some(4))
}
