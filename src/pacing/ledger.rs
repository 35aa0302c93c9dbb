//! The bounded table of budgets, in shards so that crawlers do not wait for each other's locks.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use parking_lot::{Mutex, MutexGuard};

use super::budget::Budget;
use super::{Key, Plan, Who};
use crate::moment::Moment;

const SHARDS: usize = 64;
/// Just under what a hash table of 4,096 buckets holds: 224,000 budgets in about 25 MiB.
const SHARD_CAPACITY: usize = 3500;
const FIRST_SWEEP: usize = 48;

pub struct Ledger {
    shards: Box<[Mutex<Shard>; SHARDS]>,
    hasher: RandomState,
}

#[derive(Default)]
struct Shard {
    budgets: HashMap<Key, Budget>,
    sweep_at: usize,
    evicted: u64,
}

/// The shards of one plan's budgets, locked together so that all are checked before any is charged.
pub struct Books<'a> {
    address: MutexGuard<'a, Shard>,
    /// `None` where the fleet is in the address's shard.
    fleet: Option<MutexGuard<'a, Shard>>,
}

impl Default for Ledger {
    fn default() -> Self {
        Self { shards: Box::new(std::array::from_fn(|_| Mutex::default())), hasher: RandomState::default() }
    }
}

impl Ledger {
    pub fn open(&self, plan: &Plan, now: Moment) -> Books<'_> {
        let index = |who: Who| self.hasher.hash_one(who) as usize % SHARDS;
        let lock = |index: usize| {
            let mut shard = self.shards[index].lock();
            shard.make_room(now);
            shard
        };
        let address = index(plan.address());
        // Always the lower index first, or two requests could wait for each other.
        match plan.fleet().map(index) {
            Some(fleet) if fleet < address => Books { fleet: Some(lock(fleet)), address: lock(address) },
            Some(fleet) if fleet > address => Books { address: lock(address), fleet: Some(lock(fleet)) },
            _ => Books { address: lock(address), fleet: None },
        }
    }

    /// How many budgets it holds, and how many it has dropped while they still bound somebody.
    pub fn counts(&self) -> (usize, u64) {
        let add = |(held, evicted), shard: MutexGuard<Shard>| (held + shard.budgets.len(), evicted + shard.evicted);
        self.shards.iter().map(Mutex::lock).fold((0, 0), add)
    }
}

impl Books<'_> {
    fn shard(&mut self, key: &Key) -> &mut Shard {
        match (&mut self.fleet, key.who) {
            (None, _) | (_, Who::Address(..)) => &mut self.address,
            (Some(fleet), _) => fleet,
        }
    }

    pub fn find(&mut self, key: &Key) -> Option<&mut Budget> {
        self.shard(key).budgets.get_mut(key)
    }

    pub fn entry(&mut self, key: &Key) -> &mut Budget {
        self.shard(key).budgets.entry(*key).or_default()
    }
}

impl Shard {
    /// Drops what binds nobody any more. If the shard is still nearly full, the budgets that would run
    /// out soonest go too, but never one in use or a verified crawler's.
    fn make_room(&mut self, now: Moment) {
        if self.budgets.len() < self.sweep_at.max(FIRST_SWEEP) {
            return;
        }
        let mut kept: Vec<_> = self.budgets.drain().filter(|(_, it)| it.is_in_use() || it.spent_until > now).collect();
        let is_pinned = |(key, budget): &(Key, Budget)| budget.is_in_use() || matches!(key.who, Who::Verified(_));
        let keep = SHARD_CAPACITY * 3 / 4;
        if kept.len() > keep {
            // A name's budget binds many addresses, so addresses go first.
            let worth = |entry: &(Key, Budget)| {
                (is_pinned(entry), matches!(entry.0.who, Who::Claimants(_)), entry.1.spent_until)
            };
            kept.select_nth_unstable_by_key(keep, |entry| std::cmp::Reverse(worth(entry)));
            let before = kept.len();
            let rest = kept.split_off(keep);
            kept.extend(rest.into_iter().filter(is_pinned));
            self.evicted += (before - kept.len()) as u64;
        }
        self.sweep_at = (kept.len() * 2).min(SHARD_CAPACITY).max(kept.len() * 5 / 4);
        self.budgets.extend(kept);
    }
}
