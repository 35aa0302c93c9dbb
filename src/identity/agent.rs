//! What a request is taken for.

use std::net::IpAddr;
use std::sync::Arc;

use super::Category;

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
    /// A peer that is not trusted sent forwarding headers.
    UndeclaredProxy,
}
