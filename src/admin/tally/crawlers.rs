//! The status page's table of crawlers, the only place where unlisted names are told apart.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::time::Duration;

use foldhash::HashMap;
use serde::Serialize;

use super::add_each;
use super::batch::Usage;
use crate::fingerprint::Fingerprint;
use crate::identity::{Agent, Category, Trust};
use crate::moment::Moment;
use crate::policy::Reason;
use crate::record::Record;

/// Clients invent unlisted names, so only about this many have a row. The least active share one.
pub(super) const MAX_UNLISTED: usize = 200;
const OTHERS: &str = "Other unlisted bots";

/// A listed name may be claimed with each trust. `None` is the row of [`OTHERS`].
type Key = Option<(Fingerprint, Option<Trust>, Category)>;

/// Crawlers' requests, over a batch's short life or since the start.
#[derive(Default)]
pub struct Visits {
    rows: HashMap<Key, Row>,
    unlisted: usize,
}

#[derive(Clone)]
struct Row {
    agent: Agent,
    counts: Counts,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    usage: Usage,
    /// In the order of [`Verdict`](crate::policy::Verdict).
    verdicts: [u64; 4],
    violations: u64,
    /// Requests in this window and the one before it.
    recent: [u64; 2],
    pause: Option<Duration>,
    last_seen: Moment,
}

#[derive(Serialize)]
pub struct CrawlerRow<'a> {
    pub name: &'a str,
    pub listed: bool,
    pub category: Category,
    pub trust: Option<Trust>,
    pub requests: u64,
    pub passed: u64,
    pub held: u64,
    pub refused: u64,
    pub blocked: u64,
    /// Requests for paths that robots.txt disallows.
    pub violations: u64,
    pub per_minute: f64,
    pub pause: Option<f64>,
    pub origin_seconds: f64,
    pub bytes: u64,
    pub last_seen: u64,
}

impl Visits {
    pub(super) fn count(&mut self, record: &Record) {
        let Some(name) = record.agent.name() else { return };
        let violations = u64::from(record.judgement.reason == Reason::Disallowed);
        let (usage, pause, last_seen) = (Usage::of(record), record.pause, record.ended);
        let mut counts = Counts { usage, verdicts: [0; 4], violations, recent: [1, 0], pause, last_seen };
        counts.verdicts[record.judgement.verdict as usize] = 1;
        self.add(Some((Fingerprint::of(name), record.trust, record.agent.category())), record.agent, &counts);
    }

    fn add(&mut self, key: Key, agent: &Agent, counts: &Counts) {
        match self.rows.entry(key) {
            Entry::Occupied(row) => row.into_mut().counts.add(counts),
            Entry::Vacant(place) => {
                let row = place.insert(Row { agent: agent.clone(), counts: *counts });
                self.unlisted += usize::from(row.is_unlisted());
                if self.unlisted > 2 * MAX_UNLISTED {
                    self.fold_the_least_active();
                }
            }
        }
    }

    fn fold_the_least_active(&mut self) {
        let mut unlisted: Vec<_> = self.rows.extract_if(|key, row| key.is_some() && row.is_unlisted()).collect();
        // One request is what a rotating name makes. It must not push out a bot that is resting between visits.
        let worth = |counts: &Counts| (counts.usage.requests > 1, counts.recent_requests(), counts.usage.requests);
        unlisted.sort_unstable_by_key(|(_, row)| Reverse(worth(&row.counts)));
        let agent = Agent::Unlisted { name: OTHERS.into(), category: Category::Other };
        let others = self.rows.entry(None).or_insert(Row { agent, counts: Counts::default() });
        unlisted.drain(MAX_UNLISTED.min(unlisted.len())..).for_each(|(_, row)| others.counts.add(&row.counts));
        others.counts.pause = None;
        self.unlisted = unlisted.len();
        self.rows.extend(unlisted);
    }

    pub(super) fn absorb(&mut self, batch: &mut Self) {
        batch.unlisted = 0;
        batch.rows.drain().for_each(|(key, row)| self.add(key, &row.agent, &row.counts));
    }

    pub(super) fn open_window(&mut self) {
        self.rows.values_mut().for_each(|row| row.counts.recent = [0, row.counts.recent[0]]);
    }

    /// The `limit` rows with the most requests. `recent` is how long the two windows have lasted.
    pub fn busiest(&self, limit: usize, recent: Duration) -> Vec<CrawlerRow<'_>> {
        let mut rows: Vec<_> =
            self.rows.iter().map(|(key, row)| row.shown(key.and_then(|key| key.1), recent)).collect();
        rows.sort_unstable_by_key(|row| (Reverse(row.requests), row.name, row.trust));
        rows.truncate(limit);
        rows
    }
}

impl Row {
    fn is_unlisted(&self) -> bool {
        matches!(self.agent, Agent::Unlisted { .. })
    }

    fn shown(&self, trust: Option<Trust>, recent: Duration) -> CrawlerRow<'_> {
        let Counts { usage, verdicts: [passed, held, refused, blocked], violations, pause, last_seen, .. } =
            self.counts;
        CrawlerRow {
            name: self.agent.name().unwrap_or_default(),
            listed: !self.is_unlisted(),
            category: self.agent.category(),
            trust,
            requests: usage.requests,
            passed,
            held,
            refused,
            blocked,
            violations,
            per_minute: self.counts.recent_requests() as f64 * 60.0 / recent.as_secs_f64(),
            pause: pause.map(|pause| pause.as_secs_f64()),
            origin_seconds: usage.origin_time.as_secs_f64(),
            bytes: usage.bytes,
            last_seen: last_seen.as_secs(),
        }
    }
}

impl Counts {
    fn add(&mut self, more: &Self) {
        self.usage.add(&more.usage);
        add_each(&mut self.verdicts, &more.verdicts);
        add_each(&mut self.recent, &more.recent);
        self.violations += more.violations;
        self.pause = more.pause.or(self.pause);
        self.last_seen = self.last_seen.max(more.last_seen);
    }

    fn recent_requests(&self) -> u64 {
        self.recent.iter().sum()
    }
}
