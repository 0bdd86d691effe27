//! What addresses and logs mean, by a firmware's ELF file.
//!
//! | Module | Its job |
//! |---|---|
//! | `elf` | the file: its symbols, its lines, its formats and its checksum: [`Elf`] |
//! | `printf` | a log's format and arguments, as text: [`format_log`] |

mod elf;
mod printf;

pub use elf::{Elf, ElfError, Place};
pub use printf::format_log;
