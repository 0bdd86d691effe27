//! What makes the scans.

use std::time::{Duration, Instant};

use super::family::Instruction;
use crate::error::{JtagFault, LinkError};
use crate::link::{Link, READ_BYTES, Received};

/// No scan takes nearly so long, though OpenOCD may be busy with another client.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

/// It speaks to its hardware or its server through the link that it is lent.
pub trait Adapter: Send {
    /// Those of the chain, from the one nearest to TDO. A device without one has 0.
    fn idcodes(&mut self, way: &mut dyn Link) -> Result<Vec<u32>, LinkError>;

    /// Gives one of those an instruction, and all others BYPASS.
    fn select(
        &mut self,
        way: &mut dyn Link,
        position: usize,
        instruction: Instruction,
    ) -> Result<(), LinkError>;

    /// Shifts bytes through the selected register, and gives as many back.
    fn scan(&mut self, way: &mut dyn Link, bytes: &[u8]) -> Result<Vec<u8>, LinkError>;

    /// Takes the selected device for this capture. If it has a say in TCK, it goes from the cautious
    /// rate at which instructions are shifted to the one that was asked for, and gives that.
    fn begin(&mut self, way: &mut dyn Link) -> Result<Option<u32>, LinkError>;
}

pub fn failure(way: &dyn Link, fault: JtagFault) -> LinkError {
    let name = way.about().name;
    LinkError::Jtag { name, fault }
}

/// Sends a question, and reads until its answer `is_whole`.
pub fn ask(
    way: &mut dyn Link,
    question: &[u8],
    is_whole: impl Fn(&[u8]) -> bool,
) -> Result<Vec<u8>, LinkError> {
    way.send(question)?;
    let deadline = Instant::now() + ANSWER_TIMEOUT;
    let (mut answer, mut buffer) = (Vec::new(), vec![0; READ_BYTES]);
    while !is_whole(&answer) {
        match way.read(&mut buffer)? {
            Received::Gone { cause } => return Err(failure(way, JtagFault::Gone(cause))),
            _ if Instant::now() > deadline || answer.len() > 16 * READ_BYTES => {
                return Err(failure(way, JtagFault::NoAnswer));
            }
            Received::Bytes(count) => answer.extend(&buffer[..count]),
            _ => {}
        }
    }
    Ok(answer)
}
