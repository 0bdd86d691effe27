//! Finds the name that was meant, where a text does not spell it exactly.

use std::collections::BTreeSet;

use crate::error::shorten;

/// How many names a message lists.
const MOST_LISTED: usize = 40;
/// Longer names are not compared letter by letter, which takes the product of their lengths.
const MOST_COMPARED_BYTES: usize = 128;

/// `typed` if it is one of `names`, or else the only name that differs from it in case alone.
pub fn meant<'n>(typed: &str, names: impl IntoIterator<Item = &'n str>) -> Option<&'n str> {
    let mut alike = BTreeSet::new();
    for name in names {
        if name == typed {
            return Some(name);
        }
        if lowercase(name).eq(lowercase(typed)) {
            alike.insert(name);
        }
    }
    alike.pop_first().filter(|_| alike.is_empty())
}

fn lowercase(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(char::to_lowercase)
}

/// The name that `typed` is most likely a misspelling of, or else the start of.
pub fn nearest<'n>(typed: &str, names: impl IntoIterator<Item = &'n str>) -> Option<&'n str> {
    let typed: Vec<char> = lowercase(typed).collect();
    let most_edits = typed.len().div_ceil(3).min(typed.len().saturating_sub(1));
    let short = (names.into_iter()).filter(|name| name.len() <= MOST_COMPARED_BYTES);
    let close = short.filter_map(|name| {
        let letters: Vec<char> = lowercase(name).collect();
        let edits = (letters.len().abs_diff(typed.len()) <= most_edits)
            .then(|| strsim::generic_damerau_levenshtein(&typed, &letters))
            .filter(|&edits| edits <= most_edits);
        let is_start = typed.len() >= 3 && letters.starts_with(&typed);
        Some((edits.or(is_start.then_some(letters.len()))?, name))
    });
    close.min().map(|(_, name)| name)
}

/// Suggests the nearest name, or else lists them. `plural` says what they are, such as "labels".
pub fn suggest<'n>(typed: &str, plural: &str, names: impl IntoIterator<Item = &'n str>) -> String {
    let names: Vec<&str> = names.into_iter().collect();
    match nearest(typed, names.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => list(plural, names),
    }
}

/// Lists the first few names, each once.
pub fn list<'n>(plural: &str, names: impl IntoIterator<Item = &'n str>) -> String {
    let mut seen = BTreeSet::new();
    let mut names = names.into_iter().filter(|name| seen.insert(*name));
    let shown: Vec<_> = names.by_ref().take(MOST_LISTED).map(shorten).collect();
    match names.count() {
        _ if shown.is_empty() => format!("there are no {plural}"),
        0 => format!("the {plural} are: {}", shown.join(", ")),
        more => format!("the {plural} are: {}, and {more} more", shown.join(", ")),
    }
}
