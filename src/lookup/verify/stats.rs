//! Figures for the metrics.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// The counts run from the start of the process, through reloads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VerifyStats {
    /// DNS round trips by outcome: `confirmed`, `denied`, `failed`, `timeout` and `over-budget`.
    pub dns: [(&'static str, u64); 5],
    /// Addresses whose answer is cached.
    pub dns_cache_entries: usize,
    pub downloads_ok: u64,
    pub downloads_failed: u64,
    /// The range lists that have been downloaded.
    pub lists: Vec<ListStats>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListStats {
    /// Without credentials or query.
    pub url: String,
    pub entries: usize,
    pub age: Duration,
}

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn add_one(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

#[derive(Default)]
pub struct Counters {
    pub dns_confirmed: Counter,
    pub dns_denied: Counter,
    pub dns_failed: Counter,
    pub dns_timeout: Counter,
    pub dns_over_budget: Counter,
    pub downloads_ok: Counter,
    pub downloads_failed: Counter,
}

impl Counters {
    pub fn snapshot(&self, dns_cache_entries: usize, mut lists: Vec<ListStats>) -> VerifyStats {
        // URLs that differ only in what is not shown become one line, as a metric's labels must be unique.
        lists.sort_unstable_by(|a, b| a.url.cmp(&b.url));
        lists.dedup_by(|next, kept| {
            let same = next.url == kept.url;
            if same {
                (kept.entries, kept.age) = (kept.entries + next.entries, kept.age.max(next.age));
            }
            same
        });
        VerifyStats {
            dns: [
                ("confirmed", self.dns_confirmed.get()),
                ("denied", self.dns_denied.get()),
                ("failed", self.dns_failed.get()),
                ("timeout", self.dns_timeout.get()),
                ("over-budget", self.dns_over_budget.get()),
            ],
            dns_cache_entries,
            downloads_ok: self.downloads_ok.get(),
            downloads_failed: self.downloads_failed.get(),
            lists,
        }
    }
}
