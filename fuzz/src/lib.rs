//! Internal to hwtrace: what must hold for any input. `fuzz/run` searches for one that breaks it.
//!
//! | Target | Its input |
//! |---|---|
//! | [`tsdl`] | a `metadata` file |
//! | [`ctf2`] | the fragments that follow a preamble |
//! | [`decoder`] | a `metadata` file, a line of `%%`, and a stream file |
//! | [`framer`] | the same with a link's bytes, or those alone |
//! | [`replay`] | a raw recording's times, a line of `%%`, and its bytes |
//! | [`query`] | a condition, a requirement, a dashboard's filter, a time or a name on each line |
//! | [`symbols`] | an ELF file, or a log's format |
//! | [`probes`] | an expression for `connect`, or a wave's pattern, on each line |
//! | [`jtag`] | all that OpenOCD or an MPSSE answers |
//!
//! `inputs/` holds each target's starting points, and every input that once failed. The crate's
//! test runs them all.

mod adapter;
mod design;
mod firmware;
mod language;
mod link;
mod metadata;
mod stream;

pub use adapter::jtag;
pub use design::probes;
pub use firmware::symbols;
pub use language::query;
pub use link::{framer, replay};
pub use metadata::{ctf2, tsdl};
pub use stream::decoder;

/// The metadata in an input, and the bytes that it describes.
fn split(input: &[u8]) -> Option<(&[u8], &[u8])> {
    const LINE: &[u8] = b"\n%%\n";
    let at = input.windows(LINE.len()).position(|bytes| bytes == LINE)?;
    Some((&input[..at], &input[at + LINE.len()..]))
}

#[cfg(test)]
mod tests {
    use std::fs;

    fn run(name: &str, target: fn(&[u8])) {
        let inputs: Vec<_> = fs::read_dir(format!("inputs/{name}")).unwrap().collect();
        assert!(!inputs.is_empty());
        for path in inputs.into_iter().map(|entry| entry.unwrap().path()) {
            println!("{}", path.display());
            target(&fs::read(path).unwrap());
        }
    }

    #[test]
    fn every_kept_input_passes() {
        run("tsdl", super::tsdl);
        run("ctf2", super::ctf2);
        run("decoder", super::decoder);
        run("framer", super::framer);
        run("replay", super::replay);
        run("query", super::query);
        run("symbols", super::symbols);
        run("probes", super::probes);
        run("jtag", super::jtag);
    }
}
