//! How lists write addresses.

use std::net::IpAddr;

use ipnet::{IpNet, Ipv4Subnets, Ipv6Subnets};

use super::ranges::parse_network;

/// Whether it has an address, or a botched one such as `192.0.2.*` or `2001:db8::g`.
pub fn mentions_address(text: &str) -> bool {
    let words = || text.split(|c: char| !c.is_ascii_hexdigit() && !".:".contains(c));
    let is_like_one =
        |word: &str| word.matches('.').count() >= 3 || word.contains("::") || word.matches(':').count() > 5;
    words().any(|word| word.starts_with(|c: char| c.is_ascii_hexdigit()) && is_like_one(word))
}

/// An address, a CIDR range, or a span such as `192.0.2.1-192.0.2.50`.
pub fn parse_entry(text: &str) -> Option<Vec<IpNet>> {
    let Some((first, last)) = text.split_once('-') else { return Some(vec![parse_network(text.trim())?]) };
    match (first.trim().parse().ok()?, last.trim().parse().ok()?) {
        (IpAddr::V4(first), IpAddr::V4(last)) if first <= last => {
            Some(Ipv4Subnets::new(first, last, 0).map(IpNet::from).collect())
        }
        (IpAddr::V6(first), IpAddr::V6(last)) if first <= last => {
            Some(Ipv6Subnets::new(first, last, 0).map(IpNet::from).collect())
        }
        _ => None,
    }
}

/// Without the blanks round a dash between two addresses.
pub fn join_spans(line: &str) -> String {
    let mut joined = String::new();
    for (index, part) in line.split(['-', '–']).enumerate() {
        let ends_span = |word: &str| word.starts_with(|c: char| c.is_ascii_digit()) || mentions_address(word);
        if index > 0 {
            joined.push_str(if part.split_whitespace().next().is_some_and(ends_span) { "-" } else { " -" });
        }
        joined.push_str(part.trim());
    }
    joined
}
