//! A file's bytes as lines of text.

use bytes::Bytes;

/// How much of a file is enforced. RFC 9309 asks for at least 500 KiB.
pub(super) const ENFORCED_BYTES: usize = 512 * 1024;

/// The file without its byte order mark, in UTF-8 if the mark said UTF-16.
pub(super) fn decode(file: &Bytes) -> Bytes {
    let from_utf16 = |text: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = text.as_chunks().0.iter().copied().map(unit).collect();
        Bytes::from(String::from_utf16_lossy(&units))
    };
    match &file[..] {
        [0xFF, 0xFE, text @ ..] => from_utf16(text, u16::from_le_bytes),
        [0xFE, 0xFF, text @ ..] => from_utf16(text, u16::from_be_bytes),
        // A mark that was cut short counts too.
        _ => file.slice(file.iter().zip(b"\xEF\xBB\xBF").take_while(|(a, b)| a == b).count()..),
    }
}

/// Each line with its end, which is LF, CRLF or CR.
pub(super) fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = match memchr::memchr2(b'\n', b'\r', text) {
            Some(at) if text[at..].starts_with(b"\r\n") => at + 2,
            Some(at) => at + 1,
            None => text.len(),
        };
        text.split_off(..end).filter(|line| !line.is_empty())
    })
}

/// The whole lines among the first `limit` bytes. Half a rule would match more than its author meant.
pub(super) fn head(text: &[u8], limit: usize) -> &[u8] {
    match text.get(..=limit) {
        Some(longer) => &text[..memchr::memrchr2(b'\n', b'\r', longer).map_or(0, |at| limit.min(at + 1))],
        None => text,
    }
}
