//! The client's address, as far as trusted proxies vouch for it.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;

use super::{AddressRange, RangeSet};

static PRIVATE: LazyLock<RangeSet> = LazyLock::new(|| AddressRange::Private.networks().into_iter().collect());
static CLOUDFLARE: LazyLock<RangeSet> = LazyLock::new(|| AddressRange::Cloudflare.networks().into_iter().collect());

/// Where a request comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Client {
    pub ip: IpAddr,
    pub doubt: Option<Doubt>,
}

/// Why an address may not be the client's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// Loopback, private, link-local or CGNAT.
    PrivateAddress,
    /// A peer that is not trusted sent forwarding headers, or a trusted one on a public address named no client.
    /// Or the address is Cloudflare's, which is not trusted.
    UndeclaredProxy,
}

/// `None` is the peer on a unix socket, which is always trusted.
pub fn is_trusted_peer(peer: Option<IpAddr>, trusted: &RangeSet) -> bool {
    peer.is_none_or(|ip| trusted.contains(ip))
}

impl Client {
    pub fn at(ip: IpAddr) -> Self {
        let ip = ip.to_canonical();
        Self { ip, doubt: (ip.is_unspecified() || PRIVATE.contains(ip)).then_some(Doubt::PrivateAddress) }
    }

    /// `forwarded` gives each line of the header that names the client.
    pub fn resolve<'a>(
        peer: Option<IpAddr>,
        trusted: &RangeSet,
        forwarded: impl DoubleEndedIterator<Item = &'a [u8]>,
        sent_forwarding_headers: bool,
    ) -> Self {
        let (named, is_proxy) =
            if is_trusted_peer(peer, trusted) { (nearest_untrusted(forwarded, trusted), true) } else { (None, false) };
        let mut client = Self::at(named.or(peer).unwrap_or(Ipv4Addr::LOCALHOST.into()));
        // A CDN's own address must not convict the crawlers behind it when `client_ip_header` is wrong.
        let hides_client = if is_proxy { named.is_none() && client.doubt.is_none() } else { sent_forwarding_headers };
        if hides_client || CLOUDFLARE.contains(client.ip) && !trusted.contains(client.ip) {
            client.doubt = Some(Doubt::UndeclaredProxy);
        }
        client
    }

    /// The IPv4 address or the IPv6 /64, as a key.
    pub fn network(&self) -> u128 {
        match self.ip {
            IpAddr::V4(ip) => ip.to_ipv6_mapped().to_bits(),
            IpAddr::V6(ip) => ip.to_bits() >> 64 << 64,
        }
    }
}

fn nearest_untrusted<'a>(lines: impl DoubleEndedIterator<Item = &'a [u8]>, trusted: &RangeSet) -> Option<IpAddr> {
    let mut last = None;
    for ip in lines.rev().flat_map(|line| line.rsplit(|&byte| byte == b',')).map_while(parse_entry) {
        last = Some(ip);
        if !trusted.contains(ip) {
            break;
        }
    }
    last
}

/// An address with an optional port or brackets, alone or as the `for=` of a `Forwarded` element.
fn parse_entry(entry: &[u8]) -> Option<IpAddr> {
    let entry = str::from_utf8(entry.trim_ascii()).ok()?;
    if let Ok(ip) = entry.parse() {
        return Some(ip);
    }
    let mut pairs = entry.split(';').filter_map(|pair| pair.trim().split_once('='));
    let node = pairs.find(|(key, _)| key.eq_ignore_ascii_case("for")).map_or(entry, |(_, node)| node.trim_matches('"'));
    let host = match node.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() && (host.ends_with(']') || !host.contains(':')) => host,
        _ => node,
    };
    host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host).parse().ok()
}
