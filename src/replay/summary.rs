//! What a replay finds. Its fields are the JSON report's.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::judge::Outcome;
use super::log::Entry;
use super::timeline::Timeline;
use crate::identity::{Category, Trust};
use crate::policy::{Reason, Verdict};

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub total: Tally,
    pub unreadable: u64,
    pub first_unreadable: Option<Unreadable>,
    /// Gzipped logs that could be read only in part.
    pub damaged: Vec<String>,
    /// Of the requests that were not simply passed.
    pub reasons: BTreeMap<Reason, u64>,
    /// What the refused and blocked requests cost.
    pub spared: Cost,
    pub swarm: Swarm,
    pub categories: BTreeMap<Category, Tally>,
    /// Crawlers and fetchers, the busiest first.
    pub crawlers: Vec<CrawlerRow>,
    pub routes: Vec<Route>,
    pub gaps: Gaps,
    #[serde(skip)]
    pub basis: Basis,
    #[serde(skip)]
    pub timeline: Timeline,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Cost {
    pub requests: u64,
    pub bytes: u64,
    /// `None` where no line gives it.
    #[serde(rename = "origin_seconds", serialize_with = "optional_seconds")]
    pub origin_time: Option<Duration>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    #[serde(flatten)]
    pub cost: Cost,
    pub passed: u64,
    pub held: u64,
    pub refused: u64,
    pub blocked: u64,
    /// Passed, but a finer time might have shown a short hold.
    pub too_close_to_call: u64,
    #[serde(rename = "held_seconds", serialize_with = "seconds")]
    pub held_time: Duration,
    /// Requests for disallowed paths.
    pub robots_violations: u64,
    pub crawl_delay_violations: u64,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct CrawlerRow {
    pub name: String,
    pub category: Category,
    pub catalogued: bool,
    #[serde(flatten)]
    pub tally: Tally,
    /// Its requests, by the trust in their claim.
    pub trust: BTreeMap<Trust, u64>,
    /// IPv4 addresses and IPv6 /64s.
    pub addresses: u64,
    pub peak_per_minute: u64,
    /// Full responses for a URL that it had already had in full.
    pub repeated_downloads: u64,
    pub repeated_bytes: u64,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Route {
    pub route: String,
    #[serde(flatten)]
    pub cost: Cost,
    pub crawler_requests: u64,
}

/// Addresses that may be a proxy's are left out.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Swarm {
    /// Browser requests that were their address's only one.
    pub requests: u64,
    pub browser_requests: u64,
    pub browser_addresses: u64,
    pub share: f64,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Unreadable {
    pub file: String,
    pub line: u64,
    pub text: String,
}

/// How many requests lack a fact that the proxy would have had.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Gaps {
    pub no_user_agent: u64,
    pub no_origin_time: u64,
    pub no_host: u64,
    pub no_site: u64,
    pub no_path: u64,
    pub address_in_doubt: u64,
    pub unchecked_claims: u64,
}

/// What the replay had besides the logs.
#[derive(Debug, Default, PartialEq)]
pub struct Basis {
    pub has_robots: bool,
    /// Claims were checked, now or when they were logged.
    pub verified: bool,
    /// Which of several sites got the lines without a host.
    pub guessed_site: Option<String>,
}

impl Cost {
    pub(super) fn of(entry: &Entry) -> Self {
        Self { requests: 1, bytes: entry.bytes, origin_time: entry.took }
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.bytes = self.bytes.saturating_add(other.bytes);
        if let Some(time) = other.origin_time {
            self.origin_time = Some(self.origin_time.unwrap_or_default().saturating_add(time));
        }
    }
}

impl Tally {
    pub(super) fn add(&mut self, entry: &Entry, outcome: &Outcome) {
        self.cost += Cost::of(entry);
        *match outcome.judgement.verdict {
            Verdict::Passed => &mut self.passed,
            Verdict::Held => &mut self.held,
            Verdict::Refused => &mut self.refused,
            Verdict::Blocked => &mut self.blocked,
        } += 1;
        self.too_close_to_call += u64::from(outcome.too_close_to_call);
        self.held_time = self.held_time.saturating_add(outcome.held);
        self.robots_violations += u64::from(outcome.judgement.reason == Reason::Disallowed);
        self.crawl_delay_violations += u64::from(outcome.judgement.reason == Reason::CrawlDelay);
    }
}

fn seconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    optional_seconds(&Some(*time), serializer)
}

fn optional_seconds<S: Serializer>(time: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(|time| time.as_micros() as f64 / 1e6).serialize(serializer)
}
