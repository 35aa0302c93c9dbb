//! Numbers, times and clients' text, as people read them.

use std::time::Duration;

use indicatif::HumanCount;
use jiff::Timestamp;

use crate::moment::Moment;

pub fn count(count: u64) -> String {
    HumanCount(count).to_string()
}

/// Such as `1 request` or `2 requests`.
pub fn counted(number: u64, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { ending })
}

pub fn bytes(bytes: u64) -> String {
    match bytes {
        ..1000 => format!("{bytes} B"),
        _ => scaled(bytes as f64, &[("kB", 1e3), ("MB", 1e6), ("GB", 1e9), ("TB", 1e12)]),
    }
}

pub fn time(time: Duration) -> String {
    scaled(time.as_secs_f64(), &[("ms", 1e-3), ("s", 1.0), ("min", 60.0), ("h", 3600.0), ("days", 86_400.0)])
}

/// In the largest unit that it fills.
fn scaled(value: f64, units: &[(&str, f64)]) -> String {
    let (unit, size) = units.iter().rfind(|(_, size)| value >= *size).unwrap_or(&units[0]);
    format!("{:.*} {unit}", usize::from(value / size < 99.95), value / size)
}

pub fn share(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole.max(1) as f64 {
        0.0 => "0%".into(),
        ..0.1 => "<0.1%".into(),
        percent @ ..9.95 => format!("{percent:.1}%"),
        99.5.. if part < whole => ">99%".into(),
        percent => format!("{percent:.0}%"),
    }
}

/// In UTC.
pub fn date(moment: Moment, format: &str) -> String {
    Timestamp::from_nanosecond(moment.as_nanos().into()).unwrap_or_default().strftime(format).to_string()
}

/// Spells out whatever could steer a terminal or turn text round.
pub fn printable(text: &str) -> String {
    let spell = |letter: char| if "\"'\\".contains(letter) { letter.into() } else { letter.escape_debug().to_string() };
    text.chars().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short_and_never_round_to_none_or_all() {
        assert_eq!([bytes(999), bytes(1500), bytes(123_456_789)], ["999 B", "1.5 kB", "123 MB"]);
        assert_eq!([0, 250, 90_000].map(|millis| time(Duration::from_millis(millis))), ["0.0 ms", "250 ms", "1.5 min"]);
        assert_eq!([0, 1, 250, 9999, 10_000].map(|part| share(part, 10_000)), ["0%", "<0.1%", "2.5%", ">99%", "100%"]);
    }

    #[test]
    fn control_and_direction_marks_are_spelt_out() {
        assert_eq!(printable("\"é\" \x1b[2J\u{9b}\u{202e}\r"), r#""é" \u{1b}[2J\u{9b}\u{202e}\r"#);
    }
}
