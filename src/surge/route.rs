//! Groups targets that probably cost the origin alike: `/wiki/Paris` and `/wiki/Rome` are both `/wiki/*`.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;

/// Enough to reach the verb in `/owner/repository/blame/...`.
const SEGMENTS: usize = 3;
const PARAMETERS: usize = 4;
const LONGEST_WORD: usize = 20;
/// Only this much of a target is read, so a long one costs no more.
const LONGEST_TARGET: usize = 512;

/// The route of a target, as text for people. It holds only ASCII letters, digits and `/*?&=._-`.
pub fn route_label(path_and_query: &[u8]) -> String {
    let mut label = String::new();
    spell(path_and_query, |piece| label.extend(piece.iter().copied().map(char::from)));
    label
}

/// The same number for all targets with the same [`route_label`], without allocating.
pub fn route_key(path_and_query: &[u8]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    spell(path_and_query, |piece| hasher.write(piece));
    hasher.finish()
}

fn spell(target: &[u8], mut write: impl FnMut(&[u8])) {
    let (path, query) = split(target.get(..LONGEST_TARGET).unwrap_or(target), b'?');
    let mut segments = path.split(|&byte| byte == b'/').filter(|segment| !segment.is_empty());
    let mut written = false;
    for segment in segments.by_ref().take(SEGMENTS) {
        write(b"/");
        write(if is_word(segment) { segment } else { b"*" });
        written = true;
    }
    if segments.next().is_some() {
        write(b"/**");
    } else if !written {
        write(b"/");
    }

    let parameters = query.split(|&byte| byte == b'&' || byte == b';').map(|parameter| split(parameter, b'='));
    let telling = parameters.filter(|(name, _)| is_name(name) && !is_tracker(name));
    for (position, (name, value)) in telling.take(PARAMETERS).enumerate() {
        write(if position == 0 { b"?" } else { b"&" });
        write(name);
        // `action=history` picks the code that runs, while `q=history` is only its input.
        if is_word(value) && !matches!(name, b"q" | b"s" | b"query" | b"search" | b"token" | b"key" | b"password") {
            write(b"=");
            write(value);
        }
    }
}

fn split(text: &[u8], at: u8) -> (&[u8], &[u8]) {
    let mut halves = text.splitn(2, |&byte| byte == at);
    (halves.next().unwrap_or_default(), halves.next().unwrap_or_default())
}

/// Whether a programmer probably chose this text. Titles, slugs, numbers and hashes are content.
fn is_word(text: &[u8]) -> bool {
    let is_joint = |byte: &u8| matches!(byte, b'-' | b'_' | b'.');
    (1..=LONGEST_WORD).contains(&text.len())
        && text.iter().all(|byte| byte.is_ascii_lowercase() || is_joint(byte))
        && text.iter().filter(|byte| is_joint(byte)).count() <= 2
}

fn is_name(text: &[u8]) -> bool {
    (1..=LONGEST_WORD).contains(&text.len()) && text.iter().all(|byte| byte.is_ascii_alphabetic() || *byte == b'_')
}

fn is_tracker(name: &[u8]) -> bool {
    name.starts_with(b"utm_") || name.ends_with(b"clid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_are_grouped_by_the_code_that_serves_them() {
        for (target, route) in [
            ("", "/"),
            ("/", "/"),
            ("/search?q=tea", "/search?q"),
            ("/wiki/Main_Page", "/wiki/*"),
            ("//wiki//p1f3/", "/wiki/*"),
            ("/blog/how-to-brew-tea?utm_source=x&fbclid=y", "/blog/*"),
            ("/ada/engine/blame/main/src/lib.rs", "/ada/engine/blame/**"),
            ("/index.php?title=Tea&action=history", "/index.php?title&action=history"),
            ("/?p=repo.git;a=blame;h=9fe1", "/?p=repo.git&a=blame&h"),
            ("/<script>/\u{e9}?<b>=1&x=<i>", "/*/*?x"),
        ] {
            assert_eq!(route_label(target.as_bytes()), route, "{target}");
        }
    }

    #[test]
    fn keys_agree_with_labels() {
        assert_eq!(route_key(b"/wiki/Paris"), route_key(b"/wiki/Rome?utm_medium=mail"));
        assert_ne!(route_key(b"/wiki/Paris"), route_key(b"/wiki/Paris?action=edit"));
    }

    #[test]
    fn a_label_is_short_however_long_the_target() {
        assert!(route_label(format!("{}?{}", "/abc".repeat(60), "name=word&".repeat(9000)).as_bytes()).len() < 80);
    }
}
