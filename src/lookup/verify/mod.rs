//! Gathers the facts that prove or refute a crawler's claim: DNS, published ranges and signing keys.

mod dns;
mod documents;
mod download;
mod round_trip;
mod stats;
#[cfg(test)]
mod tests;

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use http::request::Parts;
use tokio::task::JoinSet;

use dns::Dns;
use documents::{Document, Documents};
pub use download::shown;
use stats::Counters;
pub use stats::{ListStats, VerifyStats};

use crate::clock;
use crate::identity::signature::{KeySet, Signature};
use crate::identity::{Agent, Catalogue, Client, Crawler, DnsAnswer, Finding, Listing, RangeList, Trust};
use crate::moment::Moment;

/// How often documents are checked for being due, when no request asks for them.
const UPKEEP: Duration = Duration::from_secs(5);
/// A list this old is downloaded again when it convicts, as the address may be a new one.
const RECHECK_LIST_AFTER: Duration = Duration::from_secs(3600);
/// Keys this old are downloaded again when a signature names one that is not among them.
const RECHECK_KEYS_AFTER: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyOptions {
    /// Empty means the system's.
    pub dns_servers: Vec<SocketAddr>,
    /// The longest that a request waits for any lookup.
    pub dns_timeout: Duration,
    /// Download the built-in catalogue's lists and keys, and not only the configuration's.
    pub fetch: bool,
}

pub struct Verifier {
    catalogue: Arc<Catalogue>,
    patience: Duration,
    dns: Dns,
    lists: Arc<Documents<RangeList>>,
    keys: Arc<Documents<KeySet>>,
    counters: Arc<Counters>,
    /// Ends with the verifier.
    _upkeep: JoinSet<()>,
}

impl Verifier {
    /// Needs a Tokio runtime. What `previous` has learnt and spent carries over.
    pub fn new(options: VerifyOptions, catalogue: Arc<Catalogue>, previous: Option<&Self>) -> anyhow::Result<Self> {
        let counters = previous.map(|previous| previous.counters.clone()).unwrap_or_default();
        let proofs = || catalogue.crawlers().map(|crawler| &crawler.proofs);
        let domains = proofs().flat_map(|proofs| proofs.domains().cloned()).collect();
        let dns = Dns::new(&options, domains, &counters, previous.map(|previous| &previous.dns))?;

        let allowed = |&(_, configured): &(&str, bool)| configured || options.fetch;
        let lists = proofs().flat_map(|proofs| &proofs.lists).map(|list| (list.url.as_str(), list.configured));
        let lists = Arc::new(Documents::new(lists.filter(allowed), &counters, previous.map(|p| &*p.lists)));
        let keys = proofs().filter_map(|p| Some((p.directory.as_ref()?.url(), p.directory_is_configured)));
        let keys = Arc::new(Documents::new(keys.filter(allowed), &counters, previous.map(|p| &*p.keys)));

        let mut upkeep = JoinSet::new();
        upkeep.spawn(keep_fresh(lists.clone(), keys.clone()));
        Ok(Self { catalogue, patience: options.dns_timeout, dns, lists, keys, counters, _upkeep: upkeep })
    }

    /// What `trust` would answer, if that needs no waiting.
    pub fn known(&self, crawler: &Crawler, client: &Client) -> Option<Finding> {
        let now = clock::now();
        let listing = self.listing(crawler, client.ip, now);
        let dns = if listing == Listing::Listed || crawler.proofs.domains().next().is_none() {
            DnsAnswer::NotAsked
        } else {
            self.dns.known(crawler, client.ip, now)?
        };
        let finding = Finding::weigh(crawler, client, listing, dns);
        if finding.trust == Trust::Impostor {
            if self.lists_of(crawler).any(|list| list.is_first_download_young(self.patience, now)) {
                return None;
            }
            self.lists_of(crawler).for_each(|list| list.refresh_if_older(RECHECK_LIST_AFTER, now));
        }
        Some(finding)
    }

    /// Waits at most `dns_timeout`.
    pub async fn trust(&self, crawler: &Crawler, client: &Client) -> Finding {
        if let Some(finding) = self.known(crawler, client) {
            return finding;
        }
        let dns = match crawler.proofs.domains().next() {
            Some(_) => self.dns.ask(crawler, client.ip).await,
            None => DnsAnswer::NotAsked,
        };
        let weigh = || Finding::weigh(crawler, client, self.listing(crawler, client.ip, clock::now()), dns);
        if weigh().trust == Trust::Impostor {
            // A list that is on its way may yet clear the address.
            for list in self.lists_of(crawler).filter(|list| list.is_first_download_young(self.patience, clock::now()))
            {
                list.download_under_way(self.patience).await;
            }
        }
        weigh()
    }

    /// The crawler that a valid signature proves: the claimed one if the key is its operator's, else the key's owner.
    pub async fn signer(
        &self,
        request: &Parts,
        scheme: &str,
        authority: &str,
        claimed: &Agent,
    ) -> Option<Arc<Crawler>> {
        for signature in Signature::all_of(request, scheme, authority, clock::wall()) {
            // The client chooses this URL, so it is only ever looked up among those that we know.
            let Some(document) = self.keys.get(signature.directory.url()) else { continue };
            document.refresh_if_due(clock::now());
            if !document.read(|keys, _| keys.has_key_for(&signature)).unwrap_or_default() {
                document.refresh_if_older(RECHECK_KEYS_AFTER, clock::now());
                document.download_under_way(self.patience).await;
            }
            if document.read(|keys, _| keys.verifies(&signature, clock::wall())) == Some(true) {
                return self.catalogue.signer(&signature.directory, claimed).cloned();
            }
        }
        None
    }

    /// Waits until the crawler's lists have been downloaded, or have failed.
    pub async fn warm(&self, crawler: &Crawler) {
        self.lists_of(crawler).for_each(|list| list.refresh_if_due(clock::now()));
        for list in self.lists_of(crawler) {
            list.download_under_way(download::TIME_LIMIT).await;
        }
    }

    pub fn stats(&self) -> VerifyStats {
        let now = clock::now();
        let describe = |(url, list): (&str, &Arc<Document<RangeList>>)| {
            list.read(|list, fetched| ListStats { url: shown(url), entries: list.entries, age: now.since(fetched) })
        };
        self.counters.snapshot(self.dns.cached_addresses(), self.lists.iter().filter_map(describe).collect())
    }

    fn lists_of<'a>(&'a self, crawler: &'a Crawler) -> impl Iterator<Item = &'a Arc<Document<RangeList>>> {
        crawler.proofs.lists.iter().filter_map(|list| self.lists.get(&list.url))
    }

    fn listing(&self, crawler: &Crawler, ip: IpAddr, now: Moment) -> Listing {
        Listing::of(&crawler.proofs, ip, |list| {
            let consult = |document: &Arc<Document<RangeList>>| {
                document.refresh_if_due(now);
                document.read(|list, fetched| Listing::in_list(list, now.since(fetched), ip))
            };
            self.lists.get(&list.url).and_then(consult).unwrap_or(Listing::Unknown)
        })
    }
}

async fn keep_fresh(lists: Arc<Documents<RangeList>>, keys: Arc<Documents<KeySet>>) {
    loop {
        tokio::time::sleep(UPKEEP).await;
        lists.refresh_those_in_use(clock::now());
        keys.refresh_those_in_use(clock::now());
    }
}
