//! A log's format and arguments, as text. The format comes from a file, so it is trusted with nothing.

/// No field is wider, whatever the format asks for.
const MOST_WIDTH: usize = 200;

/// Formats `arguments` as C's `printf` does on a processor of 32 bits. `text_at` gives the text that
/// `%s` points to, if that is known. A conversion that it cannot do, or that has no argument, stays as
/// it is.
pub fn format_log(
    format: &str,
    arguments: &[u32],
    text_at: impl Fn(u32) -> Option<String>,
) -> String {
    let (mut text, mut rest, mut arguments) = (String::new(), format, arguments.iter().copied());
    while let Some((before, after)) = rest.split_once('%') {
        text += before;
        let is_modifier = |c: char| c.is_ascii_digit() || "-+ #.*$'hlzjtL".contains(c);
        let modifiers = &after[..after.len() - after.trim_start_matches(is_modifier).len()];
        let letter = after[modifiers.len()..].chars().next();
        let (written, following) =
            after.split_at(modifiers.len() + letter.map_or(0, char::len_utf8));
        let converted = match letter {
            Some('%') if modifiers.is_empty() => Some("%".to_owned()),
            Some(letter) if letter.is_ascii_alphabetic() => {
                let argument = arguments.nth(modifiers.matches('*').count());
                (Conversion::read(modifiers).zip(argument))
                    .and_then(|(it, argument)| it.apply(letter, argument, &text_at))
            }
            _ => None,
        };
        text += &converted.unwrap_or_else(|| format!("%{written}"));
        rest = following;
    }
    text + rest
}

/// What stands between the `%` and its letter.
struct Conversion<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    bits: u32,
}

impl<'a> Conversion<'a> {
    fn read(modifiers: &'a str) -> Option<Self> {
        let sizes = modifiers.trim_start_matches(['-', '+', ' ', '#', '0']);
        let numbers = sizes.trim_end_matches(char::is_alphabetic);
        let number = |digits: &str| {
            format!("0{digits}")
                .parse()
                .ok()
                .filter(|&it| it <= MOST_WIDTH)
        };
        let (width, precision) = numbers
            .split_once('.')
            .map_or((numbers, None), |(a, b)| (a, Some(b)));
        Some(Self {
            flags: &modifiers[..modifiers.len() - sizes.len()],
            width: number(width)?,
            precision: precision.map_or(Some(None), |it| number(it).map(Some))?,
            bits: match &sizes[numbers.len()..] {
                "hh" => 8,
                "h" => 16,
                "" | "l" | "z" | "t" => 32,
                _ => return None,
            },
        })
    }

    fn apply(
        &self,
        letter: char,
        argument: u32,
        text_at: impl Fn(u32) -> Option<String>,
    ) -> Option<String> {
        let (has, spare_bits) = (|flag| self.flags.contains(flag), 32 - self.bits);
        let (unsigned, signed) = (
            argument << spare_bits >> spare_bits,
            argument.cast_signed() << spare_bits >> spare_bits,
        );
        let marked = |mark| if has('#') && unsigned != 0 { mark } else { "" };
        let sign = [(signed < 0, "-"), (has('+'), "+"), (has(' '), " ")]
            .into_iter()
            .find(|it| it.0);
        let (prefix, digits) = match letter {
            'd' | 'i' => (
                sign.map_or("", |it| it.1),
                signed.unsigned_abs().to_string(),
            ),
            'u' => ("", unsigned.to_string()),
            'x' => (marked("0x"), format!("{unsigned:x}")),
            'X' => (marked("0X"), format!("{unsigned:X}")),
            'o' => ("", format!("{}{unsigned:o}", marked("0"))),
            'p' => ("0x", format!("{argument:x}")),
            'c' => return Some(self.pad(&char::from(argument as u8).to_string())),
            's' => {
                let text = text_at(argument).unwrap_or_else(|| format!("<text at {argument:#x}>"));
                return Some(self.pad(&String::from_iter(
                    text.chars().take(self.precision.unwrap_or(usize::MAX)),
                )));
            }
            _ => return None,
        };
        // A zero has no digit at a precision of none.
        let is_empty = self.precision == Some(0) && digits == "0" && !(letter == 'o' && has('#'));
        let digits = if is_empty { "" } else { &digits };
        let fills = has('0') && !has('-');
        let least = (self.precision).unwrap_or(if fills {
            self.width.saturating_sub(prefix.len())
        } else {
            0
        });
        Some(self.pad(&format!("{prefix}{digits:0>least$}")))
    }

    fn pad(&self, text: &str) -> String {
        match self.flags.contains('-') {
            true => format!("{text:<0$}", self.width),
            false => format!("{text:>0$}", self.width),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_formatted_stays_as_it_is() {
        let text = |format| format_log(format, &[1, 2, 3], |_| None);
        assert_eq!(
            text("%n %d %999999999999999999999d %d %"),
            "%n 2 %999999999999999999999d %d %"
        );
        assert_eq!(text("%*d %u"), "%*d 3");
        assert_eq!(text("%2$s %f %é %lld {} 100%%"), "%2$s %f %é %lld {} 100%");
        assert_eq!(text("%s"), "<text at 0x1>");
    }
}
