//! Patterns of paths in a design.

use glob::{MatchOptions, Pattern};

/// Whether a path matches `pattern`, where `*` and `?` stay within a level and `**` is any levels.
pub fn path_matcher(pattern: &str) -> impl Fn(&str) -> bool + use<> {
    let as_file = |path: &str| path.replace('.', "/");
    let options = MatchOptions {
        require_literal_separator: true,
        ..MatchOptions::new()
    };
    let pattern = Pattern::new(&as_file(pattern.trim()).replace('[', "[[]")).unwrap_or_default();
    move |path| pattern.matches_with(&as_file(path), options)
}
