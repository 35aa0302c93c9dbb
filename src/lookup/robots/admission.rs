//! Which sites may be fetched now, and which keep their copies whatever else is asked for.
//!
//! Clients choose the Host, so they can invent sites without end. Real hosts differ from invented ones
//! in two ways: they were there first, and they are asked for again.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::num::NonZeroU32;
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

use super::slot::Key;
use crate::moment::Moment;

/// Reserved places for the unlisted hosts that come first.
pub(super) const UNLISTED_SEATS: usize = 32;
/// Reserved places for one listed host's other ports, which a client can invent too.
const PORT_SEATS: usize = 4;
/// A site that nobody has asked for in this long loses its reserved place.
const IDLE: Duration = Duration::from_secs(7 * 86_400);
/// Each of the three budgets: fetches a second, and at once.
const RATE: NonZeroU32 = NonZeroU32::new(10).unwrap();
pub(super) const BURST: NonZeroU32 = NonZeroU32::new(64).unwrap();
const REMEMBERED_REFUSALS: usize = 8192;

pub(super) fn is_idle(last_asked: Moment, now: Moment) -> bool {
    now.since(last_asked) > IDLE
}

pub(super) struct Admission {
    /// By listed host; under None, the unlisted hosts.
    seats: HashMap<Option<Box<str>>, Vec<Key>>,
    new_sites: DefaultDirectRateLimiter,
    /// For sites that `new_sites` refused and that are asked for again.
    returning_sites: DefaultDirectRateLimiter,
    refreshes: DefaultDirectRateLimiter,
    /// Hashes of refused sites, each at the place that it picks; a later one overwrites it.
    refused: Vec<u64>,
    hasher: foldhash::quality::RandomState,
}

impl Admission {
    pub(super) fn new() -> Self {
        let budget = || RateLimiter::direct(Quota::per_second(RATE).allow_burst(BURST));
        Self {
            seats: HashMap::new(),
            new_sites: budget(),
            returning_sites: budget(),
            refreshes: budget(),
            refused: Vec::new(),
            hasher: foldhash::quality::RandomState::default(),
        }
    }

    /// Gives the site a reserved place if one is free.
    pub(super) fn reserve(&mut self, key: &Key, listed: bool) -> bool {
        if listed && key.site.has_default_port() {
            return true;
        }
        let (owner, limit) = if listed { (Some(key.site.host().into()), PORT_SEATS) } else { (None, UNLISTED_SEATS) };
        let seats = self.seats.entry(owner).or_default();
        let is_free = seats.len() < limit;
        if is_free {
            seats.push(key.clone());
        }
        is_free
    }

    /// Frees the places of the sites that are gone.
    pub(super) fn retain_seats(&mut self, is_stored: impl Fn(&Key) -> bool) {
        self.seats.retain(|_, seats| {
            seats.retain(&is_stored);
            !seats.is_empty()
        });
    }

    pub(super) fn allows_first_fetch(&mut self, key: &Key) -> bool {
        if self.new_sites.check().is_ok() {
            return true;
        }
        self.refused.resize(REMEMBERED_REFUSALS, 0);
        let hash = self.hasher.hash_one(key);
        let earlier = std::mem::replace(&mut self.refused[hash as usize % REMEMBERED_REFUSALS], hash);
        earlier == hash && self.returning_sites.check().is_ok()
    }

    pub(super) fn allows_refresh(&self) -> bool {
        self.refreshes.check().is_ok()
    }
}
