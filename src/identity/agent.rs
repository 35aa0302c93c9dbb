//! What a request is taken for.

use std::sync::Arc;

use super::signature::Directory;
use super::{Category, Domain, RangeSet};

/// An entry of the catalogue.
#[derive(Debug)]
pub struct Crawler {
    pub name: String,
    pub category: Category,
    /// The robots.txt groups that it reads, in fallback order.
    pub robots_tokens: Vec<String>,
    /// Documents that `User-agent: *` does not apply to it.
    pub ignores_wildcard: bool,
    /// Many people run it themselves, so its addresses share no budget.
    pub self_hosted: bool,
    /// Sets its own pace and does not read Crawl-delay.
    pub paces_itself: bool,
    pub operator: Option<String>,
    /// The texts that mark its User-Agent. None for a name that only robots.txt or a signature uses.
    pub user_agents: Vec<String>,
    pub proofs: Proofs,
}

/// The ways in which a claim to be a crawler can be checked.
#[derive(Debug, Default)]
pub struct Proofs {
    /// Domains that the operator documents, so that a miss convicts.
    pub dns: Vec<Domain>,
    /// Domains where a match verifies and a miss proves nothing.
    pub dns_observed: Vec<Domain>,
    /// Its IPv6 addresses have no PTR names.
    pub dns_ipv4_only: bool,
    /// Ranges that need no download.
    pub fixed: RangeSet,
    pub lists: Vec<ListUrl>,
    /// `fixed` and the official lists together hold all its addresses.
    pub has_official_ranges: bool,
    pub directory: Option<Directory>,
    /// `directory` was written in the configuration file.
    pub directory_is_configured: bool,
}

/// Where a list of a crawler's addresses is published.
#[derive(Debug)]
pub struct ListUrl {
    pub url: String,
    /// The operator says that it is complete.
    pub official: bool,
    /// Written in the configuration file.
    pub configured: bool,
}

impl Proofs {
    pub fn domains(&self) -> impl Iterator<Item = &Domain> {
        self.dns.iter().chain(&self.dns_observed)
    }
}

#[derive(Clone, Debug)]
pub enum Agent {
    Browser,
    Tool,
    Listed(Arc<Crawler>),
    /// Calls itself a bot. `name` is its product name: at most 64 printable ASCII characters.
    Unlisted {
        name: Box<str>,
        category: Category,
    },
}

impl Agent {
    pub fn category(&self) -> Category {
        match self {
            Self::Browser => Category::Browser,
            Self::Tool => Category::Tool,
            Self::Listed(crawler) => crawler.category,
            Self::Unlisted { category, .. } => *category,
        }
    }

    /// The name of a crawler or fetcher.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Browser | Self::Tool => None,
            Self::Listed(crawler) => Some(&crawler.name),
            Self::Unlisted { name, .. } => Some(name),
        }
    }
}
