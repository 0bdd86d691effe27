//! The link, which sends whole packets in turn at a fixed rate.

use std::collections::VecDeque;

use super::events::METADATA;

#[derive(Default)]
pub struct Uart {
    unsent: VecDeque<u8>,
}

impl Uart {
    /// Sends the metadata once the present packet is out.
    pub fn announce(&mut self) {
        let mut announcement = METADATA.announce();
        while let Some(packet) = announcement.next_packet(&mut [0; 8192]) {
            self.unsent.extend(packet);
        }
    }

    /// Appends up to `budget_bytes` to `link`, asking for packets as it needs them.
    pub fn transmit(
        &mut self,
        budget_bytes: usize,
        link: &mut Vec<u8>,
        mut next_packet: impl FnMut() -> Option<Vec<u8>>,
    ) {
        while self.unsent.len() < budget_bytes
            && let Some(packet) = next_packet()
        {
            self.unsent.extend(packet);
        }
        link.extend(self.unsent.drain(..budget_bytes.min(self.unsent.len())));
    }
}
