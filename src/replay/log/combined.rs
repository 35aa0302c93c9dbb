//! The combined format of Apache and nginx, and its relatives:
//!
//! `[vhost] client ident user [time] "request" status bytes ["referer" "agent" [more]]`

use std::net::IpAddr;
use std::time::Duration;

use memchr::{memchr, memchr_iter, memchr2, memrchr};

use super::time::Times;
use super::{Entry, Method, Text, address, duration, stand_in};

pub fn parse<'a>(line: &'a [u8], times: &mut Times) -> Option<Entry<'a>> {
    let close = memchr_iter(b']', line).find(|&at| line[at + 1..].trim_ascii_start().starts_with(b"\""))?;
    let open = memrchr(b'[', &line[..close])?;
    let stamp = times.read(&line[open + 1..close])?;
    let (host, peer, forwarded) = parties(&line[..open])?;

    let mut fields = Fields(&line[close + 1..]);
    let (method, target) = request(fields.quoted()?);
    let (status, bytes) = (count(fields.next()?)?.try_into().ok()?, count(fields.next()?)?);
    let user_agent = match fields.0.trim_ascii_start() {
        [b'"', ..] => fields.quoted().and(fields.quoted()).map(|agent| Some(unescaped(present(agent))))?,
        _ => None,
    };
    let tail = Tail::of(fields);
    Some(Entry {
        arrived: stamp.moment.earlier_by(tail.took.filter(|_| tail.stamped_at_end).unwrap_or_default()),
        coarse: stamp.coarse,
        peer,
        forwarded: forwarded.or(tail.forwarded).unwrap_or_default().into(),
        host: host.into(),
        target: unescaped(target),
        method,
        user_agent,
        authorized: false,
        status,
        bytes,
        took: tail.took,
        reached_origin: true,
        finding: None,
    })
}

/// The virtual host, the peer, and the addresses before it where the line starts with X-Forwarded-For.
type Parties<'a> = (&'a [u8], IpAddr, Option<&'a [u8]>);

fn parties(text: &[u8]) -> Option<Parties<'_>> {
    let mut fields = Fields(text);
    let (first, second) = (fields.next()?, fields.next().unwrap_or_default());
    if first.contains(&b',') || second.ends_with(b",") {
        let (host, list) = if first.contains(&b',') { (&b""[..], text) } else { (first, text.get(first.len()..)?) };
        let (before, last) = list.split_at(memrchr(b',', list)?);
        return Some((host, address(Fields(&last[1..]).next()?)?, Some(before)));
    }
    Some(match (address(second), address(first)) {
        (Some(peer), _) => (present(first), peer, None),
        (None, Some(peer)) => (b"", peer, None),
        (None, None) if second == b"-" => (b"", stand_in(first), None),
        (None, None) if fields.0.starts_with(b" - ") => (first, stand_in(second), None),
        // Behind a prefix, such as syslog's.
        (None, None) => (b"", fields.find_map(address)?, None),
    })
}

fn request(line: &[u8]) -> (Method, &[u8]) {
    let Some(blank) = memchr(b' ', line) else { return (Method::Other, b"") };
    let rest = &line[blank + 1..];
    let version = memrchr(b' ', rest).filter(|&at| rest[at..].starts_with(b" HTTP/"));
    (Method::of(&line[..blank]), &rest[..version.unwrap_or(rest.len())])
}

/// What follows the User-Agent.
#[derive(Default)]
struct Tail<'a> {
    took: Option<Duration>,
    /// nginx writes the time when a request ends; Apache and Traefik, when it starts.
    stamped_at_end: bool,
    forwarded: Option<&'a [u8]>,
}

impl<'a> Tail<'a> {
    fn of(fields: Fields<'a>) -> Self {
        let mut tail = Self::default();
        let (mut integers, mut last_integer) = (0, None);
        for field in fields {
            let (key, value) = memchr(b'=', field).map_or((&b""[..], field), |at| (&field[..at], &field[at + 1..]));
            let value = value.strip_prefix(b"\"").and_then(|value| value.strip_suffix(b"\"")).unwrap_or(value);
            if let Some(integer) = digits(value.rsplit(|&byte| byte == b'/').next().unwrap_or(value)) {
                if key.is_empty() && !field.starts_with(b"\"") {
                    (integers, last_integer) = (integers + 1, Some(integer));
                }
            } else if field.starts_with(b"\"") && value.split(|&byte| byte == b',').next().and_then(address).is_some() {
                tail.forwarded.get_or_insert(value);
            } else if tail.took.is_none() && matches!(key, b"" | b"rt" | b"urt" | b"request_time" | b"duration") {
                tail.read_time(value);
            }
        }
        // Apache's %D, unless the integers are the pair of sizes that `combinedio` adds.
        let micros = last_integer.filter(|_| integers % 2 == 1);
        tail.took = tail.took.or_else(|| duration(micros? as f64 / 1e6));
        tail
    }

    /// nginx's `0.120`, or Traefik's `120ms`.
    fn read_time(&mut self, text: &[u8]) {
        let (number, unit) = text.strip_suffix(b"ms").map_or((text, 1.0), |number| (number, 1e3));
        let number = str::from_utf8(number).ok().filter(|_| number.iter().all(|byte| b"0123456789.".contains(byte)));
        self.took = number.and_then(|number| duration(number.parse::<f64>().ok()? / unit));
        self.stamped_at_end = unit == 1.0 && self.took.is_some();
    }
}

/// Fields split by blanks. One in quotes may hold blanks, and comes with its quotes.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    /// What is between the next field's quotes.
    fn quoted(&mut self) -> Option<&'a [u8]> {
        self.next()?.strip_prefix(b"\"")?.strip_suffix(b"\"")
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let text = self.0.trim_ascii_start();
        let end = match text.first()? {
            b'"' => closing_quote(text).map(|at| at + 1),
            _ => text.iter().position(u8::is_ascii_whitespace),
        };
        let field;
        (field, self.0) = text.split_at(end.unwrap_or(text.len()));
        Some(field)
    }
}

/// Traefik escapes no quotes, so only one that ends a field counts.
fn closing_quote(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr2(b'"', b'\\', text.get(at..)?)?;
        match text[at..] {
            [b'\\', ..] => at += 2,
            [_] | [_, b' ' | b'\t', ..] => return Some(at),
            _ => at += 1,
        }
    }
}

/// Undoes nginx's `\x22` and Apache's `\"`.
fn unescaped(mut text: &[u8]) -> Text<'_> {
    if memchr(b'\\', text).is_none() {
        return text.into();
    }
    let hex = |digits: &[u8]| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    let mut plain = Vec::with_capacity(text.len());
    while let [first, rest @ ..] = text {
        let (byte, rest) = match (first, rest) {
            (b'\\', [b'x', high, low, after @ ..]) => hex(&[*high, *low]).map_or((*first, rest), |byte| (byte, after)),
            (b'\\', [byte @ (b'"' | b'\\'), after @ ..]) => (*byte, after),
            (b'\\', [b't', after @ ..]) => (b'\t', after),
            _ => (*first, rest),
        };
        plain.push(byte);
        text = rest;
    }
    plain.into()
}

fn present(field: &[u8]) -> &[u8] {
    if field == b"-" { b"" } else { field }
}

fn count(field: &[u8]) -> Option<u64> {
    if field == b"-" { Some(0) } else { digits(field) }
}

fn digits(text: &[u8]) -> Option<u64> {
    let digit = |number: u64, &byte: &u8| number.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into());
    text.iter().try_fold(0, digit).filter(|_| !text.is_empty())
}
