//! Divides a wave's `width` into lanes, and its signals into the banks that each lane chooses among.

/// A lane is no narrower than this if the width allows, since each one costs a source.
const MIN_LANE_BITS: u32 = 8;
/// Wider signals get one lane that suits them, and do not make all lanes so wide.
const USUAL_BITS: u32 = 32;

#[derive(Debug, PartialEq, Eq)]
pub struct Lane {
    pub bits: u32,
    /// Each has the positions of its signals, the one in the lowest bits first.
    pub banks: Vec<Vec<usize>>,
}

/// None of the `signals`' widths is over `width`. Each goes into the first bank with room, and new banks
/// go round the lanes. So signals that are listed close together can mostly be watched together.
pub fn divide(width: u32, signals: &[u32]) -> Vec<Lane> {
    let widest = |limit| signals.iter().copied().filter(|&it| it <= limit).max();
    let usual = widest(USUAL_BITS)
        .unwrap_or(USUAL_BITS)
        .max(MIN_LANE_BITS)
        .max(width / 16);
    let (mut lanes, mut left) = (Vec::new(), width);
    let mut wish = widest(width).unwrap_or(0).max(usual);
    while left > 0 {
        let (bits, banks) = (std::mem::replace(&mut wish, usual).min(left), Vec::new());
        lanes.push(Lane { bits, banks });
        left -= bits;
    }
    // The lane, the bank and the room of each bank, in the order of their making.
    let mut rooms: Vec<(usize, usize, u32)> = Vec::new();
    for (signal, &bits) in signals.iter().enumerate() {
        if let Some((lane, bank, room)) = rooms.iter_mut().find(|it| it.2 >= bits) {
            lanes[*lane].banks[*bank].push(signal);
            *room -= bits;
            continue;
        }
        let fitting = lanes
            .iter_mut()
            .enumerate()
            .filter(|(_, lane)| lane.bits >= bits);
        let emptiest = fitting.min_by_key(|(_, lane)| (lane.banks.len(), lane.bits));
        let (index, lane) = emptiest.expect("the first lane takes any signal");
        rooms.push((index, lane.banks.len(), lane.bits - bits));
        lane.banks.push(vec![signal]);
    }
    lanes.retain(|lane| !lane.banks.is_empty());
    for lane in &mut lanes {
        let bits = |bank: &Vec<usize>| bank.iter().map(|&signal| signals[signal]).sum();
        lane.bits = lane.banks.iter().map(bits).fold(0, u32::max);
    }
    lanes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bus_s_control_signals_can_be_watched_beside_its_address() {
        let lanes = divide(64, &[1, 1, 1, 32, 32, 4, 32]);
        let banks = Vec::from_iter(lanes.iter().map(|lane| &lane.banks[..]));
        assert_eq!(banks, [&[vec![0, 1, 2, 5], vec![4]], &[vec![3], vec![6]]]);
    }

    #[test]
    fn every_signal_is_in_one_bank_and_the_lanes_keep_to_the_width() {
        let mut random = fastrand::Rng::with_seed(15);
        for _ in 0..500 {
            let width = random.u32(1..200);
            let signals = Vec::from_iter((0..random.u32(1..40)).map(|_| random.u32(1..=width)));
            let lanes = divide(width, &signals);
            assert!(lanes.iter().map(|lane| lane.bits).sum::<u32>() <= width);
            let mut placed = Vec::from_iter(lanes.iter().flat_map(|lane| lane.banks.concat()));
            placed.sort_unstable();
            assert_eq!(placed, Vec::from_iter(0..signals.len()));
        }
    }
}
