//! Which dialect a text is in. The two grammars differ, so this is found before parsing.

use super::lex::{Lexer, Token};
use crate::Dialect;

/// The dialect of a version, if it is one that TSDL describes and we read.
pub(super) fn dialect(major: u64, minor: u64) -> Option<Dialect> {
    match (major, minor) {
        (0, _) | (1, ..=6) => Some(Dialect::Proposal),
        (1, 8) => Some(Dialect::Ctf1),
        _ => None,
    }
}

/// The dialect that the `trace` block names, if the text gets that far.
pub(super) fn look_ahead(text: &str) -> Option<Dialect> {
    let (mut depth, mut block, mut key) = (0_usize, "", "");
    let (mut major, mut minor) = (None, None);
    for token in Lexer::new(text).ahead() {
        match (token, depth) {
            (Token::Symbol("{"), _) => depth += 1,
            (Token::Symbol("}"), _) => depth = depth.checked_sub(1)?,
            (Token::Word(word), 0) => block = word,
            (Token::Word(word), 1) if block == "trace" => key = word,
            (Token::Symbol(";"), _) => key = "",
            (Token::Number(number), 1) if key == "major" => major = Some(number),
            (Token::Number(number), 1) if key == "minor" => minor = Some(number),
            _ => {}
        }
        if let Some((major, minor)) = major.zip(minor) {
            return dialect(major, minor);
        }
    }
    None
}
