//! Parts a filter's text into words, which search a row's text, and conditions.

use hwtrace_query::Time;

/// A text with one of these is a condition.
const SIGNS: [char; 4] = ['=', '<', '>', '&'];
const QUOTES: [char; 2] = ['"', '\''];

/// It holds if one of its tests does or, if it is negated, if none does.
#[derive(Clone, Debug, PartialEq)]
pub struct Term<C> {
    pub is_negated: bool,
    pub tests: Vec<Test<C>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Test<C> {
    /// In lower case.
    Word(String),
    Condition(C),
}

impl<C> Term<C> {
    pub fn of(test: Test<C>) -> Self {
        Self {
            is_negated: false,
            tests: vec![test],
        }
    }

    /// Whether no row passes unless a condition holds for it.
    pub fn needs_hit(&self) -> bool {
        let is_condition = |test: &Test<C>| matches!(test, Test::Condition(_));
        !self.is_negated && self.tests.iter().all(is_condition)
    }
}

/// The terms, all of which must hold. Those that are only conditions become one, so that the
/// language can refuse two that rule each other out.
pub fn terms(text: &str) -> Vec<Term<String>> {
    let all = phrases(text).into_iter().filter_map(|it| term(&it));
    let (conditions, mut terms): (Vec<_>, Vec<_>) = all.partition(Term::needs_hit);
    let is_alone = conditions.len() == 1;
    let joined = |term: Term<String>| {
        let texts = term.tests.into_iter().map(|test| match test {
            Test::Word(text) | Test::Condition(text) => text,
        });
        match texts.collect::<Vec<_>>().join(" || ") {
            text if text.contains("||") && !is_alone => format!("({text})"),
            text => text,
        }
    };
    let texts: Vec<_> = conditions.into_iter().map(joined).collect();
    terms.extend((!texts.is_empty()).then(|| Term::of(Test::Condition(texts.join(" && ")))));
    terms
}

/// Whether a text has spaces beside a sign, as the language allows and a list of words does not.
pub fn has_spaced_sign(text: &str) -> bool {
    let mut words = text.split_whitespace();
    words.any(|word| word.starts_with(SIGNS) || word.ends_with(SIGNS))
}

pub fn is_condition(text: &str) -> bool {
    text.contains(SIGNS) || text.contains("||") || text.to_lowercase().contains(" then ")
}

fn term(phrase: &str) -> Option<Term<String>> {
    let (is_negated, rest) = match phrase.strip_prefix('!') {
        Some(rest) => (true, rest.trim_start()),
        None => (false, phrase),
    };
    let quoted = |quote| rest.strip_prefix(quote)?.strip_suffix(quote);
    let quoted = QUOTES.into_iter().find_map(quoted);
    let is_plain = !["&&", "||", "(", "\"", "'", " "]
        .iter()
        .any(|it| rest.contains(it));
    let test = |text: &str| match is_condition(text) {
        true => Test::Condition(text.into()),
        false => Test::Word(text.to_lowercase()),
    };
    let tests: Vec<_> = match quoted.filter(|inside| !inside.contains(QUOTES)) {
        Some(inside) => vec![Test::Word(inside.to_lowercase())],
        None if is_condition(rest) && !is_plain => return Some(Term::of(test(phrase))),
        None => {
            let parts = rest.split('|').map(str::trim);
            parts.filter(|it| !it.is_empty()).map(test).collect()
        }
    };
    (!tests.is_empty()).then_some(Term { is_negated, tests })
}

/// Splits a text at its spaces, but for those within a condition or within quotes.
fn phrases(text: &str) -> Vec<String> {
    let mut phrases: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match phrases.last_mut() {
            Some(phrase) if continues(phrase, word) => phrase.extend([" ", word]),
            _ => phrases.push(word.into()),
        }
    }
    phrases
}

fn continues(phrase: &str, word: &str) -> bool {
    let (phrase, word) = (phrase.to_lowercase(), word.to_lowercase());
    let count = |sign| phrase.matches(sign).count();
    let is_unit = phrase.ends_with(|c: char| c.is_ascii_digit())
        && word.starts_with(char::is_alphabetic)
        && format!("1{word}").parse::<Time>().is_ok();
    let waits = ["|", "!", " then", " then no", " within"];
    phrase.ends_with(SIGNS)
        || waits.iter().any(|end| phrase.ends_with(end))
        || word.starts_with(SIGNS)
        || ["|", "!="].iter().any(|start| word.starts_with(start))
        || word == "then"
        || is_condition(&phrase) && (is_unit || word == "within")
        || count('(') > count(')')
        || QUOTES.into_iter().any(|quote| count(quote) % 2 == 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Conditions are in braces.
    fn shown(text: &str) -> String {
        let test = |test: &Test<String>| match test {
            Test::Word(word) => word.clone(),
            Test::Condition(text) => format!("{{{text}}}"),
        };
        let term = |term: &Term<String>| {
            let tests: Vec<_> = term.tests.iter().map(test).collect();
            ["", "!"][usize::from(term.is_negated)].to_owned() + &tests.join("|")
        };
        terms(text).iter().map(term).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn words_and_conditions_are_told_apart() {
        for (text, expected) in [
            (" ! | ", ""),
            ("DMA  irq", "dma, irq"),
            ("dma|irq !idle", "dma|irq, !idle"),
            ("motor: rpm>3000", "motor:, {rpm>3000}"),
            (
                "rpm >= 3000 motor: sector != 2",
                "motor:, {rpm >= 3000 && sector != 2}",
            ),
            ("a>1|b>2 c>3", "{(a>1 || b>2) && c>3}"),
            ("v<5|loss !rpm>0", "{v<5}|loss, !{rpm>0}"),
            ("!a || b", "{!a || b}"),
            ("rd.duration > 1 us bus:", "bus:, {rd.duration > 1 us}"),
            ("a then no b within 5us", "{a then no b within 5us}"),
            ("open( rd ) > 1ms", "{open( rd ) > 1ms}"),
            ("message == \"a b\" log", "log, {message == \"a b\"}"),
            ("!\"A -> b\"", "!a -> b"),
        ] {
            assert_eq!(shown(text), expected, "{text}");
        }
    }
}
