//! What two scans say of a chain, whose devices count from the one nearest to TDO. No I/O happens here.

use std::collections::BTreeSet;

use super::family::{Instruction, instruction_bits};

const MAX_DEVICES: usize = 32;
/// No chain of so many devices has longer instructions.
const MAX_INSTRUCTION_BYTES: usize = 128;

/// After a reset, this shifts out all IDCODEs, and then one of ones.
pub const IDCODE_SCAN: [u8; 4 * (MAX_DEVICES + 1)] = [0xFF; _];

/// Ones, with a single zero that passes through the whole chain. So every device is left in BYPASS.
pub const INSTRUCTION_SCAN: [u8; 2 * MAX_INSTRUCTION_BYTES + 1] = {
    let mut bytes = [0xFF; _];
    bytes[MAX_INSTRUCTION_BYTES] = 0xFE;
    bytes
};

/// In the order in which they are shifted.
pub fn bits(bytes: &[u8]) -> impl Iterator<Item = bool> {
    (bytes.iter()).flat_map(|byte| (0..8).map(move |place| byte >> place & 1 == 1))
}

/// From the answer to [`IDCODE_SCAN`], unless the chain is broken. A device without an IDCODE has 0.
pub fn idcodes(answer: &[u8]) -> Option<Vec<u32>> {
    let (mut bits, mut idcodes) = (bits(answer), Vec::new());
    while idcodes.len() <= MAX_DEVICES {
        let rest = bits.by_ref();
        match rest.next()? {
            false => idcodes.push(0),
            true => match rest
                .take(31)
                .zip(1..)
                .fold(1, |id, (bit, at)| id | u32::from(bit) << at)
            {
                u32::MAX => return Some(idcodes).filter(|it| !it.is_empty()),
                idcode => idcodes.push(idcode),
            },
        }
    }
    None
}

/// From the answer to [`INSTRUCTION_SCAN`], what all instruction registers captured, unless the chain is broken.
pub fn captured(answer: &[u8]) -> Option<Vec<bool>> {
    let after_ones = Vec::from_iter(bits(answer.get(MAX_INSTRUCTION_BYTES..)?));
    let length = after_ones.iter().position(|bit| !bit)?;
    let is_alone = after_ones[length + 1..].iter().all(|&bit| bit);
    is_alone.then(|| bits(answer).take(length).collect())
}

/// The scan that gives one device an instruction and all others BYPASS, if it is certain which bits are whose.
pub fn selecting(
    idcodes: &[u32],
    captured: &[bool],
    position: usize,
    instruction: Instruction,
) -> Option<Vec<u8>> {
    // The standard has each register capture a one and then a zero.
    let can_begin = |&start: &usize| captured.get(start..start + 2) == Some(&[true, false]);
    let ends = |starts: BTreeSet<usize>, &idcode: &u32| {
        let ends = starts.into_iter().filter(can_begin);
        BTreeSet::from_iter(ends.flat_map(|start| match instruction_bits(idcode) {
            Some(bits) => start + bits..=start + bits,
            None => start + 2..=captured.len(),
        }))
    };
    let (before, rest) = idcodes.split_at(position);
    let fills_chain = |&start: &usize| {
        rest.iter()
            .fold([start].into(), ends)
            .contains(&captured.len())
    };
    let starts = before.iter().fold([0].into(), ends);
    let [start] = Vec::from_iter(starts.into_iter().filter(fills_chain))[..] else {
        return None;
    };
    // The bits that fill the first byte pass through.
    let mut scan = vec![0xFF; captured.len().div_ceil(8)];
    let start = start + 8 * scan.len() - captured.len();
    for place in (0..instruction.bits).filter(|place| instruction.code >> place & 1 == 0) {
        scan[(start + place) / 8] &= !(1 << ((start + place) % 8));
    }
    Some(scan)
}

#[cfg(test)]
mod tests {
    use super::super::family::user_instruction;
    use super::*;

    const ARTIX: u32 = 0x0362_D093;
    const ARM: u32 = 0x4BA0_0477;
    const OTHER: u32 = 0x1234_5679;

    /// Both are in the order of shifting, with a space between two devices.
    fn selected(idcodes: &[u32], captured: &str) -> Option<String> {
        let captured = Vec::from_iter(captured.replace(' ', "").chars().map(|it| it == '1'));
        let position = idcodes.iter().position(|&it| it == ARTIX)?;
        let scan = selecting(idcodes, &captured, position, user_instruction(ARTIX)?)?;
        let kept = bits(&scan).skip(8 * scan.len() - captured.len());
        Some(kept.map(|bit| if bit { '1' } else { '0' }).collect())
    }

    #[test]
    fn one_device_gets_its_instruction_and_all_others_ones() {
        let zynq = selected(&[ARTIX, ARM], "101011 1000");
        assert_eq!(zynq.as_deref(), Some("0100011111"));
        let between = selected(&[OTHER, ARTIX, 0], "100 100011 10000");
        assert_eq!(between.as_deref(), Some("11101000111111"));
    }

    #[test]
    fn no_instruction_goes_where_it_could_reach_another_device() {
        assert_eq!(selected(&[OTHER, ARTIX, OTHER], "10 101010 1010"), None);
        assert_eq!(selected(&[ARTIX], "100010 100010"), None);
        assert_eq!(selected(&[ARM, ARTIX], "1000 000010"), None);
        for stacked in [0x14B3_1093, 0x04B7_9093, 0x036D_5093] {
            assert_eq!(user_instruction(stacked), None);
        }
    }

    #[test]
    fn a_stuck_tdo_is_no_chain() {
        for level in [0, 0xFF] {
            assert_eq!(idcodes(&[level; IDCODE_SCAN.len()]), None);
            assert_eq!(captured(&[level; INSTRUCTION_SCAN.len()]), None);
        }
    }
}
