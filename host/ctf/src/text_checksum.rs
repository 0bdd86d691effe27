//! A checksum for metadata text that travels in several packets. Such a text might parse with one
//! of them missing, and mislead. The checksum is a comment, the text's second line.

const OPENING: &str = "/* The lines below have the CRC-32 ";
const CLOSING: &str = ". */";

/// Puts the checksum into `text`.
pub fn with_text_checksum(text: &str) -> String {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let checksum = crc32fast::hash(rest.as_bytes());
    format!("{first}\n{OPENING}{checksum:08x}{CLOSING}\n{rest}")
}

/// Whether `text` has a checksum, which says that it is unfinished or has a hole.
pub fn fails_text_checksum(text: &[u8]) -> bool {
    let mut lines = text.splitn(3, |&byte| byte == b'\n').skip(1);
    let stated = lines
        .next()
        .and_then(|line| line.strip_prefix(OPENING.as_bytes()));
    stated.is_some_and(|stated| {
        let checksum = crc32fast::hash(lines.next().unwrap_or_default());
        stated != format!("{checksum:08x}{CLOSING}").as_bytes()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_passes_only_whole_or_without_a_checksum() {
        let plain = "/* CTF 1.8 */\ntrace { };\nevent { };\nevent { };\n";
        let text = with_text_checksum(plain);
        assert!(!fails_text_checksum(plain.as_bytes()) && !fails_text_checksum(text.as_bytes()));
        let holed = text.replacen("event { };\n", "", 1);
        assert!(fails_text_checksum(holed.as_bytes()));
        assert!(fails_text_checksum(&text.as_bytes()[..text.len() - 1]));
    }
}
