//! What each client has done before. A swarm uses an address once, and people come back.

use std::time::Duration;

use quick_cache::unsync::Cache;

use super::fading::Fading;
use crate::moment::Moment;

/// For each of the two tables. When one is full, clients that were seen only once go first.
const VISITORS: usize = 16_384;
/// Seconds over which a client's requests are held against it.
pub(super) const MEMORY: f64 = 10.0;
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum History {
    None,
    /// Asked before, and is still waiting for that.
    Asked,
    /// Was turned away, and came back.
    Returned,
    Served,
}

#[derive(Clone, Copy, Debug, Default)]
struct Account {
    work: Fading,
    refusals: u8,
}

#[derive(Debug)]
pub(super) struct Visitors {
    served: Cache<u64, Account>,
    /// Kept apart, so that a flood cannot push out those who were served.
    unserved: Cache<u64, Account>,
    /// The latest clients to go without being charged, so that the rest of a burst of theirs is known for one.
    latest: [u64; 32],
}

impl Visitors {
    pub fn new() -> Self {
        // Half of each table is for newcomers, who must stay long enough to come back.
        let table = || {
            let options = quick_cache::OptionsBuilder::new()
                .weight_capacity(VISITORS as u64)
                .estimated_items_capacity(VISITORS)
                .hot_allocation(0.5)
                .build()
                .expect("the options are complete");
            Cache::with_options(options, Default::default(), Default::default(), Default::default())
        };
        Self { served: table(), unserved: table(), latest: [0; 32] }
    }

    pub fn len(&self) -> usize {
        self.served.len() + self.unserved.len()
    }

    pub fn glimpse(&mut self, visitor: u64) {
        self.latest[visitor as usize % 32] = visitor;
    }

    /// Charges a request to its client. Returns the client's history, and the work that it lately asked for before.
    pub fn charge(&mut self, visitor: u64, has_pass: bool, work: f64, now: Moment) -> (History, f64) {
        if let Some(mut account) = self.served.get_mut(&visitor) {
            return (History::Served, account.work.add(work, now, MEMORY));
        }
        let known = self.unserved.get(&visitor).copied();
        let mut account = known.unwrap_or(Account { refusals: has_pass.into(), ..Account::default() });
        let before = account.work.add(work, now, MEMORY);
        self.unserved.insert(visitor, account);
        let history = match known {
            _ if account.refusals > 0 => History::Returned,
            Some(_) => History::Asked,
            None if self.latest[visitor as usize % 32] == visitor => History::Asked,
            None => History::None,
        };
        (history, before)
    }

    pub fn served(&mut self, visitor: u64) {
        if let Some(mut account) = self.served.get_mut(&visitor) {
            account.refusals = 0;
            return;
        }
        let work = self.unserved.remove(&visitor).map(|(_, account)| account.work).unwrap_or_default();
        self.served.insert(visitor, Account { work, refusals: 0 });
    }

    /// Returns how long the client should stay away: not at all the first time, then 2, 4, 8 seconds and so on.
    pub fn refused(&mut self, visitor: u64) -> Duration {
        let account = self.served.peek_mut(&visitor).or_else(|| self.unserved.peek_mut(&visitor));
        let Some(mut account) = account else { return Duration::from_secs(2) };
        account.refusals = account.refusals.saturating_add(1);
        match account.refusals {
            1 => Duration::ZERO,
            refusals => Duration::from_secs(1 << (refusals - 1).min(8)).min(LONGEST_BACKOFF),
        }
    }
}
