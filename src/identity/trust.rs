//! From the facts about an address to the trust in its claim.

use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use super::{Class, Client, Crawler, ListUrl, Proofs, RangeList, Trust};

/// An older list still verifies, but its operator may have added addresses since.
const CONVICTS_FOR: Duration = Duration::from_secs(48 * 3600);

/// What a crawler's published ranges say of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    Listed,
    /// The ranges are official, all at hand and fresh, and lack it.
    Absent,
    Unknown,
}

impl Listing {
    /// `consult` looks the address up in one downloaded list.
    pub fn of(proofs: &Proofs, ip: IpAddr, mut consult: impl FnMut(&ListUrl) -> Self) -> Self {
        if proofs.fixed.contains(ip) {
            return Self::Listed;
        }
        let mut listing = if proofs.has_official_ranges { Self::Absent } else { Self::Unknown };
        for list in &proofs.lists {
            match consult(list) {
                Self::Listed => return Self::Listed,
                Self::Unknown if list.official => listing = Self::Unknown,
                _ => {}
            }
        }
        listing
    }

    /// What one list says, `age` after its download.
    pub fn in_list(list: &RangeList, age: Duration, ip: IpAddr) -> Self {
        if list.ranges.contains(ip) {
            Self::Listed
        } else if age <= CONVICTS_FOR && !list.from_prose && !list.partial {
            Self::Absent
        } else {
            Self::Unknown
        }
    }
}

/// What the DNS round trip says of an address and one crawler's domains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DnsAnswer {
    Confirmed,
    /// A definite no.
    Denied,
    /// An error or a time-out.
    Failed,
    OverBudget,
    NotAsked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finding {
    pub trust: Trust,
    pub evidence: Evidence,
}

/// Why a claim has the trust that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    InRanges,
    DnsConfirmed,
    Signed,
    DnsDenied,
    NotInRanges,
    NoMethod,
    NoFreshList,
    DnsFailed,
    DnsOverBudget,
    Inconclusive,
    Fetcher,
    AddressInDoubt,
}

impl Finding {
    pub fn weigh(crawler: &Crawler, client: &Client, listing: Listing, dns: DnsAnswer) -> Self {
        match evidence(&crawler.proofs, client.ip, listing, dns) {
            Evidence::DnsDenied | Evidence::NotInRanges if client.doubt.is_some() => Evidence::AddressInDoubt,
            Evidence::DnsDenied | Evidence::NotInRanges if crawler.category.class() != Class::Crawler => {
                Evidence::Fetcher
            }
            evidence => evidence,
        }
        .into()
    }
}

fn evidence(proofs: &Proofs, ip: IpAddr, listing: Listing, dns: DnsAnswer) -> Evidence {
    let has_domains = proofs.domains().next().is_some();
    match (listing, dns) {
        (Listing::Listed, _) => Evidence::InRanges,
        (_, DnsAnswer::Confirmed) => Evidence::DnsConfirmed,
        (_, DnsAnswer::Failed) => Evidence::DnsFailed,
        (_, DnsAnswer::OverBudget) => Evidence::DnsOverBudget,
        (_, DnsAnswer::NotAsked) if has_domains => Evidence::Inconclusive,
        _ if proofs.dns_ipv4_only && ip.is_ipv6() => Evidence::Inconclusive,
        _ if !proofs.dns.is_empty() => Evidence::DnsDenied,
        (Listing::Absent, _) => Evidence::NotInRanges,
        _ if proofs.has_official_ranges => Evidence::NoFreshList,
        _ if has_domains || !proofs.lists.is_empty() || !proofs.fixed.is_empty() => Evidence::Inconclusive,
        _ => Evidence::NoMethod,
    }
}

/// The trust that needs no DNS and no download.
pub fn offline_trust(crawler: &Crawler, client: &Client) -> Trust {
    let listing = Listing::of(&crawler.proofs, client.ip, |_| Listing::Unknown);
    Finding::weigh(crawler, client, listing, DnsAnswer::NotAsked).trust
}

impl From<Evidence> for Finding {
    fn from(evidence: Evidence) -> Self {
        let trust = match evidence {
            Evidence::InRanges | Evidence::DnsConfirmed | Evidence::Signed => Trust::Verified,
            Evidence::DnsDenied | Evidence::NotInRanges => Trust::Impostor,
            _ => Trust::Unverified,
        };
        Self { trust, evidence }
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::InRanges => "the address is in the operator's ranges",
            Self::DnsConfirmed => "the address has a name under the operator's domain, which resolves back to it",
            Self::Signed => "the operator's key signed the request",
            Self::DnsDenied => "the address has no name under the operator's domain that resolves back to it",
            Self::NotInRanges => "the address is not in the operator's ranges",
            Self::NoMethod => "the operator gives no way to check an address",
            Self::NoFreshList => "no list of the operator's ranges has been downloaded in the last 48 hours",
            Self::DnsFailed => "DNS failed or timed out",
            Self::DnsOverBudget => "the budget for DNS lookups is spent",
            Self::Inconclusive => "nothing confirms the address, but real ones can fail this check too",
            Self::Fetcher => "nothing confirms the address, but a fetcher may run on a person's own machine",
            Self::AddressInDoubt => "the address may be a proxy's and not the client's (see trusted_proxies)",
        })
    }
}
