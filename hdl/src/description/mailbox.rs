//! How firmware writes a mailbox's events.

/// The addresses of a mailbox. A store's is that of the mailbox, plus `{context, word, 2'b00}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mailbox {
    /// The width of a word's number.
    pub word_bits: u32,
    /// Each event that has a function of its own: its number within the source, and its first word.
    /// Each field has one word, or two if it is wider, and an event without fields has one.
    pub calls: Vec<(usize, u32)>,
    pub log: Option<Log>,
}

/// A log's call stores each argument, and then its format at the word for that many arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Log {
    pub most_arguments: u32,
    pub first_argument_word: u32,
    pub first_format_word: u32,
}

impl Mailbox {
    /// The word that takes the checksum of the firmware's code.
    pub const BUILD_WORD: u32 = 0;
    /// The width of the number that tells apart those who write at the same time.
    pub const CONTEXT_BITS: u32 = 6;

    /// The width of an address in bytes.
    pub fn address_bits(&self) -> u32 {
        Self::CONTEXT_BITS + self.word_bits + 2
    }
}
