//! One path pattern, with `*` for any text and a final `$` for the end.

use memchr::memmem;

use super::path::{RequestPath, respell};

// Respelt text is ASCII, so these bytes are free, and sort after every literal one.
pub(super) const END: u8 = 0xFE;
pub(super) const WILDCARD: u8 = 0xFF;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    /// Respelt text, `WILDCARD`s (never two in a row, never last) and perhaps a final `END`.
    symbols: Box<[u8]>,
    length: usize,
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        let (text, anchored) = text.strip_suffix('$').map_or((text, false), |text| (text, true));
        let mut symbols = Vec::with_capacity(text.len() + 1);
        for piece in text.split('*') {
            respell(piece.as_bytes(), &mut symbols);
            symbols.push(WILDCARD);
        }
        symbols.pop();
        let length = symbols.len() + usize::from(anchored);
        symbols.dedup_by(|a, b| (*a, *b) == (WILDCARD, WILDCARD));
        if symbols.pop_if(|last| *last == WILDCARD).is_none() && anchored {
            symbols.push(END);
        }
        Self { symbols: symbols.into(), length }
    }

    /// Takes time linear in the lengths of path and pattern.
    pub fn matches(&self, path: &RequestPath) -> bool {
        symbols_match(&self.symbols, path.as_bytes())
    }

    /// What [`RequestPath::as_bytes`] of every matching path starts with.
    pub fn literal_prefix(&self) -> &[u8] {
        &self.symbols[..memchr::memchr2(END, WILDCARD, &self.symbols).unwrap_or(self.symbols.len())]
    }

    pub(super) fn symbols(&self) -> &[u8] {
        &self.symbols
    }

    /// Of two matching rules, the longer decides.
    pub(super) fn length(&self) -> usize {
        self.length
    }
}

/// Taking each piece at its first occurrence leaves the most room for the next, so nothing is tried twice.
pub(super) fn symbols_match(symbols: &[u8], path: &[u8]) -> bool {
    let mut rest = path;
    for (position, piece) in symbols.split(|&symbol| symbol == WILDCARD).enumerate() {
        let after = match (position, piece) {
            (0, [last @ .., END]) => return rest == last,
            (_, [last @ .., END]) => return rest.ends_with(last),
            (0, _) => rest.strip_prefix(piece),
            _ => memmem::find(rest, piece).map(|at| &rest[at + piece.len()..]),
        };
        let Some(after) = after else { return false };
        rest = after;
    }
    true
}
