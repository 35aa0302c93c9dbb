//! What one worker has seen since it was last asked. Every request passes through [`Batch::add`].

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::crawlers::Visits;
use super::origins::Exchanges;
use super::{Histogram, Refusal, add_each};
use crate::admin::warnings::Doubts;
use crate::fingerprint::Fingerprint;
use crate::identity::{Agent, Category, Trust};
use crate::policy::{Judgement, Mode, Site, Verdict};
use crate::record::Record;

/// Refusals are sampled: the first of each series, up to this many.
const MAX_REFUSALS: usize = 8;

/// `none` is for a client that left before its answer.
pub const STATUS_CLASSES: [&str; 6] = ["none", "1xx", "2xx", "3xx", "4xx", "5xx"];

/// A connection or request that was turned away before it had a site and a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Incident {
    BadRequest,
    UnknownHost,
    TooManyConnections,
    BadProxyHeader,
    TlsFailure,
}

impl Incident {
    /// In the order of the variants.
    pub(in crate::admin) const NAMES: [&str; 5] =
        ["bad-request", "unknown-host", "too-many-connections", "bad-proxy-header", "tls-failure"];
}

#[derive(Default)]
pub struct Batch {
    pub(super) series: HashMap<SeriesKey, Series>,
    pub(super) origins: HashMap<Fingerprint, Exchanges>,
    pub(super) visits: Visits,
    pub(super) refusals: Vec<Refusal>,
    pub(super) doubts: Doubts,
    pub(super) overall: Overall,
}

/// The site and the crawler are known by their addresses in memory, which the [`Series`] keeps from being reused.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SeriesKey {
    site: usize,
    /// Zero where the catalogue has none.
    crawler: usize,
    pub category: Category,
    pub trust: Option<Trust>,
    pub judgement: Judgement,
}

pub(super) struct Series {
    pub site: Arc<Site>,
    pub agent: Agent,
    pub usage: Usage,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub requests: u64,
    pub bytes: u64,
    pub origin_time: Duration,
}

/// The figures that belong to no site.
#[derive(Default)]
pub struct Overall {
    /// How long browsers waited for a response header.
    pub visitor_latency: Histogram,
    pub holds: Histogram,
    pub statuses: [u64; STATUS_CLASSES.len()],
    pub incidents: [u64; Incident::NAMES.len()],
}

impl Batch {
    pub fn add(&mut self, record: &Record) {
        let (site, judgement, category) = (record.site, record.judgement, record.agent.category());
        let crawler = if let Agent::Listed(crawler) = record.agent { Arc::as_ptr(crawler).addr() } else { 0 };
        let key = SeriesKey { site: Arc::as_ptr(site).addr(), crawler, category, trust: record.trust, judgement };
        let new = || Series { site: site.clone(), agent: record.agent.clone(), usage: Usage::default() };
        let usage = &mut self.series.entry(key).or_insert_with(new).usage;
        usage.add(&Usage::of(record));

        let is_turned_away = matches!(judgement.verdict, Verdict::Refused | Verdict::Blocked);
        if is_turned_away && usage.requests == 1 && self.refusals.len() < MAX_REFUSALS {
            self.refusals.push(Refusal::of(record));
        }
        if record.origin_failed || record.origin_time.is_some() {
            self.origins.entry(site.origin).or_default().count(record);
        }
        self.visits.count(record);
        self.doubts.note(record);

        let overall = &mut self.overall;
        overall.statuses[usize::from(record.status.unwrap_or(0) / 100).min(STATUS_CLASSES.len() - 1)] += 1;
        if judgement.verdict == Verdict::Held {
            overall.holds.observe(record.held);
        }
        if let (Category::Browser, Some(took), false) = (category, record.origin_time, record.origin_failed) {
            let held = if site.mode == Mode::Enforce { record.held } else { Duration::ZERO };
            overall.visitor_latency.observe(took.saturating_add(held));
        }
    }

    pub fn count(&mut self, incident: Incident) {
        self.overall.incidents[incident as usize] += 1;
    }
}

impl Usage {
    pub(super) fn of(record: &Record) -> Self {
        Self { requests: 1, bytes: record.bytes, origin_time: record.origin_time.unwrap_or_default() }
    }

    pub(super) fn add(&mut self, more: &Self) {
        self.requests += more.requests;
        self.bytes = self.bytes.saturating_add(more.bytes);
        self.origin_time = self.origin_time.saturating_add(more.origin_time);
    }
}

impl Overall {
    pub(super) fn add(&mut self, more: &Self) {
        self.visitor_latency.add(&more.visitor_latency);
        self.holds.add(&more.holds);
        add_each(&mut self.statuses, &more.statuses);
        add_each(&mut self.incidents, &more.incidents);
    }
}
