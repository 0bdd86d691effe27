//! Cuts TSDL into tokens, as C does.

use std::borrow::Cow;
use std::fmt;

use crate::metadata_error::{Fault, Parsed};

/// Longer ones come first.
const SYMBOLS: [&str; 19] = [
    "...", ":=", "->", "{", "}", "[", "]", "(", ")", "<", ">", ";", ",", ".", ":", "=", "*", "+",
    "-",
];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'t> {
    /// An identifier or a keyword.
    Word(&'t str),
    Number(u64),
    /// A string or character literal.
    Text(String),
    Symbol(&'static str),
    End,
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(text) | Self::Symbol(text) => write!(f, "`{text}`"),
            Self::Number(number) => write!(f, "`{number}`"),
            Self::Text(_) => f.write_str("a string"),
            Self::End => f.write_str("the end"),
        }
    }
}

/// The text, and the next token in it.
pub(super) struct Lexer<'t> {
    text: &'t str,
    pub token: Token<'t>,
    /// Where `token` begins.
    pub at: usize,
    /// Where `token` ends.
    end: usize,
}

impl<'t> Lexer<'t> {
    /// Stands before the first token, which [`Lexer::advance`] reads.
    pub fn new(text: &'t str) -> Self {
        Self {
            text,
            token: Token::End,
            at: 0,
            end: 0,
        }
    }

    /// The tokens after this one, up to the end or to a fault.
    pub fn ahead(&self) -> impl Iterator<Item = Token<'t>> + use<'t> {
        let mut scout = Self {
            token: Token::End,
            ..*self
        };
        std::iter::from_fn(move || {
            scout.advance().ok()?;
            Some(std::mem::replace(&mut scout.token, Token::End))
                .filter(|token| *token != Token::End)
        })
    }

    /// The value of this token, if it is a number or a character constant.
    pub fn constant(&self) -> Option<u64> {
        match &self.token {
            Token::Number(number) => Some(*number),
            Token::Text(text) if self.text[..self.end].ends_with('\'') => {
                text.parse::<char>().ok().map(u64::from)
            }
            _ => None,
        }
    }

    /// Whether the declaration being read is never closed.
    pub fn in_unfinished_declaration(&self) -> bool {
        !self.text[self.at..].contains(';')
    }

    pub fn advance(&mut self) -> Parsed<()> {
        self.skip_blanks()?;
        let rest = &self.text[self.at..];
        let word = &rest[..word_length(rest.as_bytes())];
        let (token, length) = match rest.as_bytes() {
            [] => (Token::End, 0),
            [b'"' | b'\'', ..] => self.literal(0)?,
            [b'L', b'"' | b'\'', ..] => self.literal(1)?,
            [b'0'..=b'9', ..] => (Token::Number(self.number(word)?), word.len()),
            _ if !word.is_empty() => (Token::Word(word), word.len()),
            _ => match SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
                Some(symbol) => (Token::Symbol(symbol), symbol.len()),
                None => {
                    let stray = rest.chars().next().unwrap_or_default();
                    return Err(Fault::new(
                        self.at,
                        format!("unexpected character {stray:?}"),
                    ));
                }
            },
        };
        (self.token, self.end) = (token, self.at + length);
        Ok(())
    }

    /// Takes the next token if it is this symbol or word.
    pub fn eat(&mut self, expected: &str) -> Parsed<bool> {
        let found = self.is(expected);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub fn is(&self, expected: &str) -> bool {
        matches!(self.token, Token::Word(text) | Token::Symbol(text) if text == expected)
    }

    pub fn expect(&mut self, expected: &str) -> Parsed<()> {
        if self.eat(expected)? {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{expected}`")))
        }
    }

    /// Takes the next token if it is a word.
    pub fn word(&mut self) -> Parsed<Option<&'t str>> {
        let Token::Word(word) = self.token else {
            return Ok(None);
        };
        self.advance()?;
        Ok(Some(word))
    }

    pub fn unexpected(&self, expected: &str) -> Fault {
        Fault::new(
            self.at,
            format!("expected {expected}, found {}", self.token),
        )
    }

    fn skip_blanks(&mut self) -> Parsed<()> {
        let mut rest = &self.text[self.end..];
        loop {
            // Producers pad with zeros, and editors begin a file with a byte-order mark.
            rest = rest
                .trim_start_matches(|c: char| c.is_whitespace() || c == '\0' || c == '\u{feff}');
            self.at = self.text.len() - rest.len();
            if let Some(comment) = rest.strip_prefix("/*") {
                let open = || Fault::incomplete(self.at, "this comment is not closed");
                rest = comment.split_once("*/").ok_or_else(open)?.1;
            } else if rest.starts_with("//") {
                rest = rest.trim_start_matches(|c| c != '\n' && c != '\r');
            } else {
                return Ok(());
            }
        }
    }

    fn number(&self, word: &str) -> Parsed<u64> {
        let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
        let parsed = match digits.as_bytes() {
            [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16),
            [b'0', ..] => u64::from_str_radix(digits, 8),
            _ => digits.parse(),
        };
        parsed.map_err(|_| {
            Fault::new(
                self.at,
                format!("`{word}` is not a number of up to 64 bits"),
            )
        })
    }

    /// The literal whose opening quote is `prefix` bytes into the token, and the token's length.
    fn literal(&self, prefix: usize) -> Parsed<(Token<'t>, usize)> {
        let source = &self.text.as_bytes()[self.at..];
        let (quote, mut next) = (source[prefix], prefix + 1);
        let mut bytes = Vec::new();
        loop {
            match &source[next..] {
                [] | [b'\\'] | [b'\\', b'x' | b'X' | b'u' | b'U'] => {
                    return Err(Fault::incomplete(self.at, "this string is not closed"));
                }
                [b'\\', escape @ ..] => {
                    let bad = || Fault::new(self.at + next, "unknown escape sequence");
                    next += 1 + unescape(escape, &mut bytes).ok_or_else(bad)?;
                }
                [byte, ..] if *byte == quote => {
                    return Ok((
                        Token::Text(String::from_utf8_lossy(&bytes).into()),
                        next + 1,
                    ));
                }
                [byte, ..] => {
                    bytes.push(*byte);
                    next += 1;
                }
            }
        }
    }
}

/// How many letters, digits, underscores and universal character names begin `text`, in bytes.
fn word_length(text: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match text[length..] {
            [byte, ..] if byte.is_ascii_alphanumeric() || byte == b'_' => 1,
            [b'\\', b'u' | b'U', ..] => 2,
            _ => return length,
        };
    }
}

/// `text` with `_` for the backslash of each universal character name in an identifier, since the
/// names of CTF 1.8 can hold nothing else. Every token keeps its place.
pub(super) fn plain_identifiers(text: &str) -> Cow<'_, str> {
    let (mut plain, mut lexer) = (Cow::Borrowed(text), Lexer::new(text));
    if !text.contains('\\') {
        return plain;
    }
    while lexer.advance().is_ok() && lexer.token != Token::End {
        if let Token::Word(word) = lexer.token
            && word.contains('\\')
        {
            let word = word.replace('\\', "_");
            plain.to_mut().replace_range(lexer.at..lexer.end, &word);
        }
    }
    plain
}

/// Appends the meaning of what follows a backslash, and returns the length of that.
fn unescape(escape: &[u8], bytes: &mut Vec<u8>) -> Option<usize> {
    let number = |skip: usize, radix: u32, most: usize| {
        let digits = escape[skip..]
            .iter()
            .take(most)
            .map_while(|&d| char::from(d).to_digit(radix));
        let (value, count) =
            digits.fold((0, 0), |(value, n), digit| (value * radix + digit, n + 1));
        (count > 0).then_some((value, skip + count))
    };
    let (value, length) = match *escape.first()? {
        b'0'..=b'7' => number(0, 8, 3)?,
        b'x' | b'X' => number(1, 16, 2)?,
        kind @ (b'u' | b'U') => {
            let (value, length) = number(1, 16, if kind == b'u' { 4 } else { 8 })?;
            bytes.extend(char::from_u32(value)?.encode_utf8(&mut [0; 4]).bytes());
            return Some(length);
        }
        letter => {
            let index = b"abfnrtv\\'\"?".iter().position(|&known| known == letter)?;
            (b"\x07\x08\x0c\n\r\t\x0b\\'\"?"[index].into(), 1)
        }
    };
    bytes.push(value.try_into().ok()?);
    Some(length)
}
