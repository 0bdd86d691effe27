//! The link, which sends whole packets in turn at a fixed rate.

use std::collections::VecDeque;

#[derive(Default)]
pub struct Uart {
    unsent: VecDeque<u8>,
}

impl Uart {
    /// Appends up to `budget_bytes` to `link`, and asks for a packet whenever the last one is out.
    pub fn transmit(
        &mut self,
        mut budget_bytes: usize,
        link: &mut Vec<u8>,
        mut next_packet: impl FnMut() -> Option<Vec<u8>>,
    ) {
        while self.unsent.len() < budget_bytes {
            budget_bytes -= self.unsent.len();
            link.extend(self.unsent.drain(..));
            match next_packet() {
                Some(packet) => self.unsent = packet.into(),
                None => return,
            }
        }
        link.extend(self.unsent.drain(..budget_bytes));
    }
}
