//! Reads one line of an access log. Each line is read by itself, so formats may be mixed.

mod combined;
mod json;
#[cfg(test)]
mod tests;
mod time;

use std::borrow::Cow;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use memchr::{memchr, memchr2};

use crate::fingerprint::Fingerprint;
use crate::identity::Trust;
use crate::moment::Moment;

pub const FORMATS: &str = "Apache's and nginx's combined format (also with a leading virtual host or a trailing \
    request time), Traefik's CLF, and Caddy's, Traefik's and crawlgate's JSON, plain or gzipped";

/// One request. Text that the log does not have is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry<'a> {
    pub arrived: Moment,
    /// The log gives whole seconds, so the request may have arrived up to a second later.
    pub coarse: bool,
    pub peer: IpAddr,
    /// X-Forwarded-For, unless `peer` is already taken from it.
    pub forwarded: Text<'a>,
    pub host: Text<'a>,
    /// The path and query. Empty for what was no request for a path.
    pub target: Text<'a>,
    pub method: Method,
    /// `None`: the format has no such field.
    pub user_agent: Option<Text<'a>>,
    pub authorized: bool,
    /// Zero where there was no answer.
    pub status: u16,
    pub bytes: u64,
    pub took: Option<Duration>,
    /// False where the log says that a proxy answered by itself.
    pub reached_origin: bool,
    /// The crawler that crawlgate took it for, and how far it trusted that.
    pub finding: Option<(Cow<'a, str>, Trust)>,
}

pub type Text<'a> = Cow<'a, [u8]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Get,
    Head,
    Other,
}

#[derive(Default)]
pub struct Parser {
    times: time::Times,
}

impl Parser {
    /// `line` has no blanks round it.
    pub fn parse<'a>(&mut self, line: &'a [u8]) -> Option<Entry<'a>> {
        let entry = if line.starts_with(b"{") { json::parse(line) } else { combined::parse(line, &mut self.times) };
        entry.map(Entry::tidied)
    }
}

impl Method {
    fn of(name: &[u8]) -> Self {
        match name {
            b"GET" => Self::Get,
            b"HEAD" => Self::Head,
            _ => Self::Other,
        }
    }
}

impl Entry<'_> {
    fn tidied(mut self) -> Self {
        if !self.target.starts_with(b"/") {
            let (host, target) = split_url(&self.target).unwrap_or_default();
            if self.host.is_empty() {
                self.host = host.into();
            }
            self.target = target.into();
        }
        // nginx's realip module and Apache's mod_remoteip have already put the client in the peer's place.
        if self.forwarded.split(|&byte| byte == b',').any(|entry| address(entry.trim_ascii()) == Some(self.peer)) {
            self.forwarded = Text::default();
        }
        // A tunnel's time is how long it stayed open.
        self.took.take_if(|_| self.status == 101);
        self
    }
}

/// The host and the target of an absolute URL.
fn split_url(url: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let rest = url.get(memchr(b':', url)?..)?.strip_prefix(b"://")?;
    let (host, target) = rest.split_at(memchr2(b'/', b'?', rest).unwrap_or(rest.len()));
    Some((host.to_vec(), [b"/", target.strip_prefix(b"/").unwrap_or(target)].concat()))
}

/// An address, with or without a port.
fn address(text: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(text).ok().filter(|text| text.len() > 1)?;
    text.parse().ok().or_else(|| text.parse::<SocketAddr>().ok().map(|socket| socket.ip()))
}

/// Stands in for a client that is logged by name. It is private, so it proves and refutes no claim.
fn stand_in(name: &[u8]) -> IpAddr {
    let number = Fingerprint::of(&String::from_utf8_lossy(name)).as_u64();
    Ipv6Addr::from_bits(0xfd << 120 | u128::from(number >> 8) << 64).into()
}

/// A response's time. Past a day, the number is something else.
fn duration(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok().filter(|took| took.as_secs() < 86_400)
}
