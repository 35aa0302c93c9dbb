//! DNS round trips: cached, shared between requests, and held to a budget.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use hickory_resolver::TokioResolver;
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use tokio::sync::watch;

use super::VerifyOptions;
use super::round_trip::{self, Names};
use super::stats::Counters;
use crate::clock;
use crate::identity::{Crawler, DnsAnswer, Domain};
use crate::moment::Moment;

/// Each cache drops its least used addresses when it is full.
const CACHED_ADDRESSES: usize = 32_768;

const CONFIRMED_FOR: Duration = Duration::from_secs(6 * 3600);
/// Short, as an operator's new address may get its name late.
const DENIED_FOR: Duration = Duration::from_secs(600);
const FAILED_FOR: Duration = Duration::from_secs(5);
/// An expired confirmation serves while it is checked again, and through a DNS outage of this length.
const GRACE: Duration = Duration::from_secs(24 * 3600);

const ALL_LOOKUPS: Quota = quota(100, 1000);
/// So that a flood of false Googlebots does not stop bingbot from being verified.
const LOOKUPS_PER_NAME: Quota = quota(20, 200);

const fn quota(per_second: u32, burst: u32) -> Quota {
    Quota::per_second(NonZeroU32::new(per_second).unwrap()).allow_burst(NonZeroU32::new(burst).unwrap())
}

pub struct Dns {
    memory: Arc<Memory>,
    budget: Arc<Budget>,
    counters: Arc<Counters>,
}

/// What is known, which holds for as long as the servers and domains stay the same.
struct Memory {
    servers: Vec<SocketAddr>,
    domains: Vec<Domain>,
    /// Apart from the rest, so that false claims cannot push real crawlers out.
    confirmed: Cache<IpAddr, Entry>,
    others: Cache<IpAddr, Entry>,
    /// Bounded by the budget and the time-out.
    under_way: Mutex<HashMap<IpAddr, Pending>>,
    resolver: TokioResolver,
    timeout: Duration,
}

type Pending = watch::Receiver<Option<Arc<Names>>>;

#[derive(Clone)]
struct Entry {
    names: Arc<Names>,
    expires: Moment,
}

struct Budget {
    all: DefaultDirectRateLimiter,
    /// By the catalogue's names.
    per_name: Mutex<HashMap<String, DefaultDirectRateLimiter>>,
}

impl Budget {
    fn spend(&self, name: &str) -> bool {
        let mut per_name = self.per_name.lock();
        let own = per_name.entry(name.to_owned()).or_insert_with(|| RateLimiter::direct(LOOKUPS_PER_NAME));
        own.check().is_ok() && self.all.check().is_ok()
    }
}

impl Dns {
    pub fn new(
        options: &VerifyOptions,
        domains: BTreeSet<Domain>,
        counters: &Arc<Counters>,
        previous: Option<&Self>,
    ) -> anyhow::Result<Self> {
        let (timeout, domains) = (options.dns_timeout, Vec::from_iter(domains));
        let mut servers = options.dns_servers.clone();
        if servers.is_empty() {
            servers = round_trip::system_servers().unwrap_or_else(|cause| {
                tracing::warn!("no crawler can be verified by DNS ({cause}); set verify.dns_servers");
                Vec::new()
            });
        }
        let memory = match previous.map(|previous| &previous.memory) {
            Some(kept) if (&kept.servers, &kept.domains, kept.timeout) == (&servers, &domains, timeout) => kept.clone(),
            _ => Arc::new(Memory {
                resolver: round_trip::resolver(&servers, timeout)?,
                timeout,
                servers,
                domains,
                confirmed: Cache::new(CACHED_ADDRESSES),
                others: Cache::new(CACHED_ADDRESSES),
                under_way: Mutex::default(),
            }),
        };
        let new_budget = || Arc::new(Budget { all: RateLimiter::direct(ALL_LOOKUPS), per_name: Mutex::default() });
        let budget = previous.map_or_else(new_budget, |previous| previous.budget.clone());
        Ok(Self { memory, budget, counters: counters.clone() })
    }

    pub fn cached_addresses(&self) -> usize {
        self.memory.confirmed.len() + self.memory.others.len()
    }

    pub fn known(&self, crawler: &Crawler, ip: IpAddr, now: Moment) -> Option<DnsAnswer> {
        if ip.is_loopback() {
            return Some(DnsAnswer::Denied);
        }
        if let Some(entry) = self.memory.confirmed.get(&ip) {
            let answer = entry.names.answer_for(&crawler.proofs);
            if now < entry.expires {
                return Some(answer);
            }
            if now < entry.expires + GRACE && answer == DnsAnswer::Confirmed {
                self.start(crawler, ip);
                return Some(answer);
            }
        }
        self.memory.others.get(&ip).filter(|entry| now < entry.expires).map(|e| e.names.answer_for(&crawler.proofs))
    }

    pub async fn ask(&self, crawler: &Crawler, ip: IpAddr) -> DnsAnswer {
        if let Some(answer) = self.known(crawler, ip, clock::now()) {
            return answer;
        }
        let Some(mut pending) = self.start(crawler, ip) else {
            return self.known(crawler, ip, clock::now()).unwrap_or(DnsAnswer::OverBudget);
        };
        let names = pending.wait_for(Option::is_some).await.ok().and_then(|names| names.clone());
        names.map_or(DnsAnswer::Failed, |names| names.answer_for(&crawler.proofs))
    }

    /// Joins or begins a lookup, unless one has just ended or the budget is spent.
    fn start(&self, crawler: &Crawler, ip: IpAddr) -> Option<Pending> {
        let mut under_way = self.memory.under_way.lock();
        if let Some(pending) = under_way.get(&ip) {
            return Some(pending.clone());
        }
        let is_fresh = |cache: &Cache<_, Entry>| cache.peek(&ip).is_some_and(|entry| clock::now() < entry.expires);
        if is_fresh(&self.memory.confirmed) || is_fresh(&self.memory.others) {
            return None;
        }
        if !self.budget.spend(&crawler.name) {
            self.counters.dns_over_budget.add_one();
            return None;
        }
        // A task of its own, so that the lookup outlives a client that hangs up.
        let (answer, pending) = watch::channel(None);
        let (memory, counters) = (self.memory.clone(), self.counters.clone());
        tokio::spawn(async move {
            let names = memory.learn(ip, &counters).await;
            memory.under_way.lock().remove(&ip);
            answer.send_replace(Some(names));
        });
        under_way.insert(ip, pending.clone());
        Some(pending)
    }
}

impl Memory {
    async fn learn(&self, ip: IpAddr, counters: &Counters) -> Arc<Names> {
        let started = clock::now();
        let lookup = round_trip::look_up(&self.resolver, ip, &self.domains);
        let names = Arc::new(tokio::time::timeout(self.timeout, lookup).await.unwrap_or(Names::FAILED));
        let now = clock::now();
        let (cache, lifetime, counter) = match names.outcome() {
            DnsAnswer::Confirmed => (&self.confirmed, CONFIRMED_FOR, &counters.dns_confirmed),
            DnsAnswer::Denied => {
                self.confirmed.remove(&ip);
                (&self.others, DENIED_FOR, &counters.dns_denied)
            }
            _ if now.since(started) >= self.timeout => (&self.others, FAILED_FOR, &counters.dns_timeout),
            _ => (&self.others, FAILED_FOR, &counters.dns_failed),
        };
        cache.insert(ip, Entry { names: names.clone(), expires: now + lifetime });
        counter.add_one();
        names
    }
}
