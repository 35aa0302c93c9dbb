//! One spelling for every way of writing a path.

use std::borrow::Cow;

/// A request's path and query, spelt as patterns are. Always printable ASCII.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequestPath<'a>(Cow<'a, [u8]>);

#[derive(Clone, Copy, PartialEq)]
enum Slashes {
    Kept,
    Merged,
}

impl<'a> RequestPath<'a> {
    /// The spelling that robots.txt rules see.
    pub fn new(path_and_query: &'a [u8]) -> Self {
        Self::normalise(path_and_query, Slashes::Kept)
    }

    /// The spelling that the config's rules see. Slashes merge before `..` is resolved, as in
    /// common web servers, so `/x//../admin` is `/admin`.
    pub fn for_rules(path_and_query: &'a [u8]) -> Self {
        Self::normalise(path_and_query, Slashes::Merged)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub(super) fn is_always_allowed(&self) -> bool {
        self.0.starts_with(b"/.well-known/") || is_robots_txt(&self.0)
    }

    fn normalise(target: &'a [u8], slashes: Slashes) -> Self {
        let target = &target[..memchr::memchr(b'#', target).unwrap_or(target.len())];
        let mut text = Cow::Borrowed(target);
        if !is_respelt(target) {
            let mut respelt = Vec::with_capacity(target.len());
            respell(target, &mut respelt);
            text = Cow::Owned(respelt);
        }
        let (path, query) = text.split_at(memchr::memchr(b'?', &text).unwrap_or(text.len()));
        if path.is_empty() || has_segments_to_resolve(path, slashes) {
            let mut resolved = resolve_segments(path, slashes);
            resolved.extend_from_slice(query);
            text = Cow::Owned(resolved);
        }
        Self(text)
    }
}

/// Appends `text` with each byte in its one spelling. `*` and `$` come out bare, as plain characters.
pub(super) fn respell(mut text: &[u8], out: &mut Vec<u8>) {
    while let [first, rest @ ..] = text {
        let (byte, bare, rest) = match leading_escape(text) {
            Some(byte) => (byte, is_decoded(byte), &text[3..]),
            None => (*first, first.is_ascii_graphic(), rest),
        };
        if bare {
            out.push(byte);
        } else {
            out.extend(escape(byte));
        }
        text = rest;
    }
}

/// The byte meant by the `%XX` that starts `text`.
pub(super) fn leading_escape(text: &[u8]) -> Option<u8> {
    let [b'%', high, low, ..] = *text else { return None };
    u8::try_from(char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?).ok()
}

pub(super) fn escape(byte: u8) -> [u8; 3] {
    const HEX: &[u8; 16] = b"0123456789ABCDEF";
    [b'%', HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 15)]]
}

fn is_decoded(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_' | b'~' | b'*' | b'$')
}

fn is_respelt(text: &[u8]) -> bool {
    // A fold with no early exit compiles to vector instructions.
    text.iter().fold(true, |graphic, byte| graphic & byte.is_ascii_graphic())
        && memchr::memchr_iter(b'%', text).all(|at| {
            leading_escape(&text[at..]).is_none_or(|byte| !is_decoded(byte) && text[at..].starts_with(&escape(byte)))
        })
}

fn has_segments_to_resolve(path: &[u8], slashes: Slashes) -> bool {
    path.starts_with(b"/")
        && memchr::memchr_iter(b'/', path).any(|at| match path[at + 1..] {
            [b'.'] | [b'.', b'.'] | [b'.', b'/', ..] | [b'.', b'.', b'/', ..] => true,
            [b'/', ..] => slashes == Slashes::Merged,
            _ => false,
        })
}

fn resolve_segments(path: &[u8], slashes: Slashes) -> Vec<u8> {
    let mut out = Vec::with_capacity(path.len() + 1);
    let mut ends_in_folder = true;
    for segment in path.split(|&byte| byte == b'/').skip(1) {
        ends_in_folder = true;
        match segment {
            b"." => {}
            b"" if slashes == Slashes::Merged => {}
            b".." => out.truncate(memchr::memrchr(b'/', &out).unwrap_or(0)),
            _ => {
                out.push(b'/');
                out.extend_from_slice(segment);
                ends_in_folder = false;
            }
        }
    }
    if ends_in_folder {
        out.push(b'/');
    }
    out
}

/// Whether a path and query ask for the file itself.
pub fn is_robots_txt(target: &[u8]) -> bool {
    matches!(target.strip_prefix(b"/robots.txt"), Some([] | [b'?', ..]))
}
