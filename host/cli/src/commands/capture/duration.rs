//! A length of time, as people type it.

use std::time::Duration;

pub fn duration(text: &str) -> Result<Duration, String> {
    let duration = match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(&text.to_lowercase()).ok(),
    };
    let help = "write a time above zero, such as 500ms, 90s, 2h or \"1h 30m\"";
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| help.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_people_type_them() {
        let cases = [
            ("90", 90_000),
            ("0.5", 500),
            ("500ms", 500),
            ("1.5s", 1500),
            ("2H", 7_200_000),
            ("1m 30s", 90_000),
        ];
        for (text, milliseconds) in cases {
            assert_eq!(
                duration(text),
                Ok(Duration::from_millis(milliseconds)),
                "{text}"
            );
        }
        for text in ["", "0", "-1", "nan", "inf", "1e300", "soon"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }
}
