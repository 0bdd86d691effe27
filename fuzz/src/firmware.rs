//! A firmware's ELF file, and its logs' formats.

use hwtrace_analysis::{Elf, format_log};

/// Any file is read or refused, and names only what holds an address. Any format gives a bounded text.
pub fn symbols(input: &[u8]) {
    if let Ok(elf) = Elf::parse(input) {
        for address in (0..512).step_by(4).chain([u32::MAX.into(), u64::MAX]) {
            let place = elf.place(address);
            assert!(place.as_ref().is_none_or(|it| it.offset <= address));
            if let Some(function) = elf.function(address) {
                assert!(place.is_some_and(|it| it.to_string().starts_with(function)));
            }
        }
    }
    let format = String::from_utf8_lossy(input);
    let arguments = [0, 1, 0x80, 0xD800, 1 << 31, u32::MAX];
    let text = format_log(&format, &arguments, |_| Some("caf\u{e9}".into()));
    assert!(text.len() <= format.len() + 210 * arguments.len());
    assert!(format.contains('%') || text == format);
}
