//! Back-off: a crawler's pause doubles with each error from a host, until that host serves anyone again.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use quick_cache::sync::Cache;

use super::{Outcome, Pace};
use crate::fingerprint::Fingerprint;
use crate::moment::Moment;

/// When full, a host is forgotten, which ends its back-offs early.
const MAX_AILING_HOSTS: usize = 8192;

/// One unbroken run of a host's errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Episode(NonZeroU32);

/// The hosts that have failed a crawler and served nobody since. Ending an episode voids every
/// back-off earned in it, without visiting them.
pub struct AilingHosts {
    hosts: Cache<Fingerprint, Episode>,
    episodes: AtomicU32,
    /// Spares a healthy site's visitors the look-up.
    any: AtomicBool,
}

impl Default for AilingHosts {
    fn default() -> Self {
        Self { hosts: Cache::new(MAX_AILING_HOSTS), episodes: AtomicU32::new(0), any: AtomicBool::new(false) }
    }
}

impl AilingHosts {
    pub fn episode(&self, host: Fingerprint) -> Option<Episode> {
        self.any.load(Relaxed).then(|| self.hosts.get(&host)).flatten()
    }

    pub fn failed(&self, host: Fingerprint) -> Episode {
        self.any.store(true, Relaxed);
        self.hosts.get(&host).unwrap_or_else(|| {
            let episode = Episode(NonZeroU32::MIN.saturating_add(self.episodes.fetch_add(1, Relaxed)));
            self.hosts.insert(host, episode);
            episode
        })
    }

    pub fn served(&self, host: Fingerprint) {
        if self.episode(host).is_some() {
            self.hosts.remove(&host);
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BackOff {
    episode: Episode,
    strikes: u32,
    struck: Moment,
    pub until: Moment,
}

impl BackOff {
    /// The back-off after one more error. Requests that failed side by side count as one.
    pub fn after(earlier: Option<Self>, episode: Episode, outcome: &Outcome, pace: &Pace, now: Moment) -> Self {
        let fresh = Self { episode, strikes: 0, struck: Moment::EPOCH, until: now };
        let earlier = earlier.filter(|it| it.episode == episode).unwrap_or(fresh);
        let strikes = earlier.strikes.saturating_add((outcome.started >= earlier.struck).into());
        let doubled = pace.pause(outcome.took).saturating_mul(2u32.saturating_pow(strikes));
        let until = now + doubled.max(outcome.retry_after).min(pace.max_delay);
        Self { episode, strikes, struck: now, until: until.max(earlier.until) }
    }

    /// Another answer came between the errors. What they have earned so far stands.
    pub fn break_run(&mut self) {
        self.strikes = 0;
    }

    pub fn stands(&self, episode: Option<Episode>) -> bool {
        episode == Some(self.episode)
    }
}
