//! The trust in each address's claim to a name.

use std::cmp::Reverse;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};

use super::judge::Request;
use crate::clock;
use crate::fingerprint::Fingerprint;
use crate::identity::{Agent, Client, Crawler, Evidence, Finding, Trust, offline_trust};
use crate::lookup::verify::Verifier;

/// Further claims stay unchecked.
const MOST: usize = 200_000;
const AT_ONCE: usize = 32;
/// After this, only the claims that need no look-up are checked.
const PATIENCE: Duration = Duration::from_secs(300);
/// How long a look-up waits for the DNS budget to refill.
const PAUSE: Duration = Duration::from_millis(250);

/// The name, the address, and whether the address is in doubt.
type Key = (Fingerprint, IpAddr, bool);

pub struct Claims {
    room: usize,
    claims: HashMap<Key, Claim>,
    /// Requests whose claims found no room.
    left_out: u64,
}

struct Claim {
    crawler: Arc<Crawler>,
    client: Client,
    requests: u64,
    trust: Option<Trust>,
}

fn key(crawler: &Crawler, client: &Client) -> Key {
    (Fingerprint::of(&crawler.name), client.ip, client.doubt.is_some())
}

/// What crawlgate found at the time beats what DNS says today.
fn logged_trust(request: &Request) -> Option<Trust> {
    let (name, trust) = request.entry.finding.as_ref()?;
    (request.agent.name() == Some(name) && *trust != Trust::Unverified).then_some(*trust)
}

impl Claims {
    pub fn new(will_be_checked: bool) -> Self {
        Self { room: if will_be_checked { MOST } else { 0 }, claims: HashMap::default(), left_out: 0 }
    }

    pub fn note(&mut self, request: &Request) {
        let Agent::Listed(crawler) = request.agent else { return };
        if self.room == 0 || logged_trust(request).is_some() {
            return;
        }
        let (key, client) = (key(crawler, &request.client), request.client);
        if let Some(claim) = self.claims.get_mut(&key) {
            claim.requests += 1;
        } else if self.claims.len() < self.room {
            self.claims.insert(key, Claim { crawler: crawler.clone(), client, requests: 1, trust: None });
        } else {
            self.left_out += 1;
        }
    }

    pub fn trust(&self, request: &Request) -> Option<Trust> {
        let Agent::Listed(crawler) = request.agent else { return request.agent.name().map(|_| Trust::Unverified) };
        let checked = || Some(&self.claims).filter(|it| !it.is_empty())?.get(&key(crawler, &request.client))?.trust;
        Some(logged_trust(request).or_else(checked).unwrap_or_else(|| offline_trust(crawler, &request.client)))
    }

    /// Checks the busiest first. Returns how many requests have claims that could not be checked.
    pub async fn check(&mut self, verifier: &Verifier, progress: impl Fn(usize, usize)) -> u64 {
        let crawlers: HashMap<_, _> = self.claims.iter().map(|(key, claim)| (key.0, &claim.crawler)).collect();
        join_all(crawlers.values().map(|crawler| verifier.warm(crawler))).await;

        let mut claims: Vec<_> = self.claims.values_mut().collect();
        claims.sort_unstable_by_key(|claim| Reverse(claim.requests));
        let (total, deadline) = (claims.len(), clock::now() + PATIENCE);
        let check = async |claim: &mut Claim| {
            let mut finding = verifier.known(&claim.crawler, &claim.client);
            while finding.is_none() && clock::now() < deadline {
                finding = Some(verifier.trust(&claim.crawler, &claim.client).await);
                if finding.take_if(|finding| finding.evidence == Evidence::DnsOverBudget).is_some() {
                    tokio::time::sleep(PAUSE).await;
                }
            }
            claim.trust = finding.map(|finding| finding.trust);
            let failed = |finding: Finding| matches!(finding.evidence, Evidence::DnsFailed | Evidence::NoFreshList);
            if finding.is_none_or(failed) { claim.requests } else { 0 }
        };
        let checks = stream::iter(claims).map(check).buffer_unordered(AT_ONCE).enumerate();
        let add = |sum, (done, unchecked)| {
            progress(done + 1, total);
            std::future::ready(sum + unchecked)
        };
        checks.fold(self.left_out, add).await
    }
}
