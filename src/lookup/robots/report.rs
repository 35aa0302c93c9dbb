//! What the store tells the metrics and the status page.

use std::sync::Arc;
use std::time::Duration;

use super::Store;
use crate::moment::Moment;
use crate::robots::{Answer, Content, Edition, Scheme};

const MAX_REPORTED: usize = 200;

#[derive(Clone, Debug)]
pub struct CopyInfo {
    pub scheme: Scheme,
    /// Chosen by a client, unless `listed`.
    pub authority: String,
    pub listed: bool,
    /// The status and body size that clients get.
    pub status: u16,
    pub size: usize,
    /// Since the origin gave the answer that holds.
    pub age: Duration,
    pub rule_count: usize,
    pub stale: bool,
    /// The latest fetch failed.
    pub failing: bool,
    pub edition: Arc<Edition>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Stats {
    pub entries: usize,
    /// Counts a file once for each site that has it.
    pub bytes: usize,
    pub fetches: FetchCounts,
}

/// Fetches since the start, by how they ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FetchCounts {
    pub file: u64,
    pub missing: u64,
    /// A redirect that is not followed.
    pub elsewhere: u64,
    pub html: u64,
    pub failed: u64,
    /// Never started.
    pub over_budget: u64,
}

impl FetchCounts {
    pub(super) fn count(&mut self, answer: &Answer) {
        *match answer.content {
            Content::File(_) => &mut self.file,
            Content::Missing { .. } => &mut self.missing,
            Content::Elsewhere => &mut self.elsewhere,
            Content::Html { .. } => &mut self.html,
            Content::Unavailable => &mut self.failed,
        } += 1;
    }

    /// Each count with its name as a metric label.
    pub fn by_outcome(&self) -> [(&'static str, u64); 6] {
        [
            ("file", self.file),
            ("missing", self.missing),
            ("elsewhere", self.elsewhere),
            ("html", self.html),
            ("failed", self.failed),
            ("over-budget", self.over_budget),
        ]
    }
}

impl Store {
    /// At most 200 of the origins' copies: listed hosts first, then those with a reserved place.
    pub fn snapshot(&self, now: Moment) -> Vec<CopyInfo> {
        let mut copies = Vec::new();
        for (key, stored) in self.0.slots.iter() {
            let state = stored.slot.state.lock();
            let Some(edition) = &state.edition else { continue };
            let reply = edition.respond(None, false);
            let copy = CopyInfo {
                scheme: key.site.scheme(),
                authority: key.site.authority().to_owned(),
                listed: state.listed && state.reserved,
                status: reply.status,
                size: reply.body.len(),
                age: state.record.age(now),
                rule_count: edition.rules().rule_count(),
                stale: state.record.is_stale(now, state.settings.ttl, self.0.last_reload()),
                failing: state.record.is_failing(),
                edition: Arc::clone(edition),
            };
            copies.push(((!copy.listed, !state.reserved), copy));
        }
        copies.sort_unstable_by(|(x, a), (y, b)| (x, &a.authority, a.scheme).cmp(&(y, &b.authority, b.scheme)));
        copies.into_iter().take(MAX_REPORTED).map(|(_, copy)| copy).collect()
    }

    pub fn stats(&self) -> Stats {
        let bytes = self.0.slots.iter().map(|(_, stored)| stored.slot.state.lock().memory()).sum();
        Stats { entries: self.0.slots.len(), bytes, fetches: *self.0.fetches.lock() }
    }
}
