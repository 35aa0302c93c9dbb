//! Back-off: a crawler's pause doubles with each error from a host, until that host serves anyone again.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use quick_cache::sync::Cache;

use super::Pace;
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
    pub until: Moment,
}

impl BackOff {
    /// The back-off after one more error, which would otherwise have earned `pause`.
    pub fn after(
        earlier: Option<Self>,
        episode: Episode,
        pause: Duration,
        retry_after: Duration,
        pace: &Pace,
        now: Moment,
    ) -> Self {
        let strikes = earlier.filter(|it| it.episode == episode).map_or(0, |it| it.strikes).saturating_add(1);
        let doubled = pause.saturating_mul(2u32.saturating_pow(strikes));
        Self { episode, strikes, until: now + doubled.max(retry_after).min(pace.max_delay) }
    }

    pub fn stands(&self, episode: Option<Episode>) -> bool {
        episode == Some(self.episode)
    }
}
