//! Sets of addresses.

use std::net::IpAddr;
use std::str::FromStr;

use ipnet::{IpNet, Ipv4Net};
use schemars::JsonSchema;
use serde::Deserialize;

/// Loopback, private, link-local and CGNAT.
const PRIVATE: &str =
    "127.0.0.0/8 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 169.254.0.0/16 100.64.0.0/10 ::1 fc00::/7 fe80::/10";

/// From https://www.cloudflare.com/ips/. Built in, so that the first request is already read right.
const CLOUDFLARE: &str = "103.21.244.0/22 103.22.200.0/22 103.31.4.0/22 104.16.0.0/13 104.24.0.0/14 108.162.192.0/18 \
    131.0.72.0/22 141.101.64.0/18 162.158.0.0/15 172.64.0.0/13 173.245.48.0/20 188.114.96.0/20 190.93.240.0/20 \
    197.234.240.0/22 198.41.128.0/17 2400:cb00::/32 2405:8100::/32 2405:b500::/32 2606:4700::/32 2803:f800::/32 \
    2a06:98c0::/29 2c0f:f248::/32";

/// Addresses as sorted, disjoint spans, so that a look-up is one binary search.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RangeSet {
    v4: Spans<u32>,
    v6: Spans<u128>,
}

impl RangeSet {
    pub fn contains(&self, ip: IpAddr) -> bool {
        match ip.to_canonical() {
            IpAddr::V4(ip) => self.v4.contains(ip.to_bits()),
            IpAddr::V6(ip) => self.v6.contains(ip.to_bits()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.v4.0.is_empty() && self.v6.0.is_empty()
    }

    pub(super) fn ipv4_addresses(&self) -> u64 {
        self.v4.0.iter().map(|(first, last)| u64::from(last - first) + 1).sum()
    }
}

impl FromIterator<IpNet> for RangeSet {
    fn from_iter<I: IntoIterator<Item = IpNet>>(networks: I) -> Self {
        let (mut v4, mut v6) = (Vec::new(), Vec::new());
        for network in networks {
            match network {
                IpNet::V4(network) => v4.push((network.network().to_bits(), network.broadcast().to_bits())),
                IpNet::V6(network) => v6.push((network.network().to_bits(), network.broadcast().to_bits())),
            }
        }
        Self { v4: Spans::merged(v4), v6: Spans::merged(v6) }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Spans<T>(Box<[(T, T)]>);

impl<T: Copy + Ord> Spans<T> {
    fn merged(mut spans: Vec<(T, T)>) -> Self {
        spans.sort_unstable();
        spans.dedup_by(|next, kept| {
            let overlaps = next.0 <= kept.1;
            if overlaps {
                kept.1 = kept.1.max(next.1);
            }
            overlaps
        });
        Self(spans.into())
    }

    fn contains(&self, address: T) -> bool {
        let index = self.0.partition_point(|&(_, last)| last < address);
        self.0.get(index).is_some_and(|&(first, _)| first <= address)
    }
}

/// An address or a CIDR range. IPv4-mapped ones become IPv4.
pub(super) fn parse_network(text: &str) -> Option<IpNet> {
    let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).ok()?;
    if let IpNet::V6(v6) = network
        && let (Some(v4), Some(prefix)) = (v6.addr().to_ipv4_mapped(), v6.prefix_len().checked_sub(96))
    {
        return Ipv4Net::new(v4, prefix).ok().map(IpNet::V4);
    }
    Some(network)
}

/// An address, a CIDR range, `private` or `cloudflare`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub enum AddressRange {
    Network(IpNet),
    Private,
    Cloudflare,
}

impl AddressRange {
    pub fn networks(&self) -> Vec<IpNet> {
        let named = match self {
            Self::Network(network) => return vec![*network],
            Self::Private => PRIVATE,
            Self::Cloudflare => CLOUDFLARE,
        };
        named.split(' ').filter_map(parse_network).collect()
    }
}

impl FromStr for AddressRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_ascii_lowercase().as_str() {
            "private" => Ok(Self::Private),
            "cloudflare" => Ok(Self::Cloudflare),
            other => parse_network(other).map(Self::Network).ok_or_else(|| {
                format!("`{text}` is not an address, a range such as 192.0.2.0/24, `private` or `cloudflare`")
            }),
        }
    }
}

impl TryFrom<String> for AddressRange {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
