//! What a JTAG adapter answers.

use hwtrace_link::{
    About, Cable, JtagLink, JtagOptions, Link, LinkError, Medium, MpsseOptions, READ_BYTES,
    Received,
};

/// It gives a byte at each read, and then goes away.
struct Answers(std::vec::IntoIter<u8>);

impl Link for Answers {
    fn about(&self) -> About {
        About {
            name: "the input".into(),
            medium: Medium::Tcp,
            bytes_per_second: None,
        }
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<Received, LinkError> {
        let Some(byte) = self.0.next() else {
            let cause = "it has ended".into();
            return Ok(Received::Gone { cause });
        };
        buffer[0] = byte;
        Ok(Received::Bytes(1))
    }

    fn send(&mut self, _: &[u8]) -> Result<(), LinkError> {
        Ok(())
    }
}

/// As OpenOCD's answers and as an MPSSE's, it gives no more bytes than it has, and no message that could steer a terminal.
pub fn jtag(input: &[u8]) {
    let mpsse = MpsseOptions {
        cable: Cable::ALL[0],
        tck_hz: MpsseOptions::DEFAULT_TCK_HZ,
    };
    for mpsse in [None, Some(mpsse)] {
        let way = Box::new(Answers(Vec::from(input).into_iter()));
        match JtagLink::open(way, JtagOptions { mpsse, tap: None }) {
            Ok(mut link) => {
                let (mut buffer, mut total) = (vec![0; READ_BYTES], 0);
                while let Ok(Received::Bytes(count)) = link.read(&mut buffer) {
                    total += count;
                }
                // One digit of OpenOCD's can stand for sixteen bytes.
                assert!(total <= 16 * input.len());
            }
            Err(error) => assert!(!error.to_string().contains(char::is_control)),
        }
    }
}
