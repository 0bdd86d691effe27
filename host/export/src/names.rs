//! A device's names, made fit for files, columns and signals.

use std::collections::HashMap;

/// With a number and an extension, this stays within any file system's limit.
const FILE_STEM_BYTES: usize = 120;

/// Names that must differ by more than their case, as they must in SQL and on some file systems.
#[derive(Default)]
pub struct Names {
    /// Each name in lower case, and the last number that was put behind it.
    taken: HashMap<String, u64>,
}

impl Names {
    /// With these taken.
    pub fn beside(taken: &[&str]) -> Self {
        let mut names = Self::default();
        taken.iter().for_each(|name| _ = names.claim(name));
        names
    }

    /// `name` or, if that is taken, `name_2`, `name_3` and so on.
    pub fn claim(&mut self, name: &str) -> String {
        let (key, mut unique) = (name.to_lowercase(), name.to_owned());
        while self.taken.contains_key(&unique.to_lowercase()) {
            let number = self.taken.entry(key.clone()).or_default();
            *number += 1;
            unique = format!("{name}_{number}");
        }
        self.taken.insert(unique.to_lowercase(), 1);
        unique
    }
}

/// One plain component of a path, which no shell, glob or system gives a meaning.
pub fn file_stem(name: &str) -> String {
    let mut stem = name.replace(|c: char| !c.is_alphanumeric(), "_");
    stem.truncate(stem.floor_char_boundary(FILE_STEM_BYTES));
    let is_windows_device = matches!(
        stem.to_lowercase().trim_end_matches(char::is_numeric),
        "con" | "prn" | "aux" | "nul" | "com" | "lpt"
    );
    // Spark passes over what begins with an underscore.
    match stem.is_empty() || stem.starts_with('_') || is_windows_device {
        true => format!("event_{stem}"),
        false => stem,
    }
}

/// A Verilog identifier.
pub fn identifier(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    match plain.starts_with(|c: char| !c.is_ascii_digit()) {
        true => plain,
        false => format!("_{plain}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_is_given_twice() {
        let mut names = Names::default();
        assert_eq!(
            ["a", "a_2", "A", "a", "a_3"].map(|name| names.claim(name)),
            ["a", "a_2", "A_3", "a_4", "a_3_2"]
        );
    }

    #[test]
    fn a_stem_is_one_plain_component() {
        assert_eq!(
            ["../up", "C:\\x", "", "COM1", "größe", "-rf *"].map(file_stem),
            [
                "event____up",
                "C__x",
                "event_",
                "event_COM1",
                "größe",
                "event__rf__"
            ]
        );
        assert_eq!(file_stem(&"€é".repeat(300)).len(), "event_".len() + 120);
    }
}
