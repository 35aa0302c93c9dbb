//! One thread's idle connections to origins.

use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::{Link, Phase};
use crate::fingerprint::Fingerprint;
use crate::moment::Moment;

const MAX_IDLE: Duration = Duration::from_secs(30);
/// A request that cannot be sent twice must not race the origin closing the connection, and common
/// servers close idle ones after two seconds at the soonest.
const MAX_IDLE_WITHOUT_RETRY: Duration = Duration::from_secs(1);
/// So that traffic follows a name to its new address.
const MAX_AGE: Duration = Duration::from_secs(300);

pub struct Pool {
    idle: Mutex<Idle>,
    capacity: usize,
}

#[derive(Default)]
struct Idle {
    /// Each with the time of its return, newest last.
    links: HashMap<Fingerprint, Vec<(Moment, Link)>>,
    count: usize,
}

impl Pool {
    pub fn new(capacity: usize) -> Self {
        Self { idle: Mutex::default(), capacity }
    }

    pub fn take(&self, origin: Fingerprint, can_retry: bool, now: Moment) -> Option<Link> {
        let max_idle = if can_retry { MAX_IDLE } else { MAX_IDLE_WITHOUT_RETRY };
        let Idle { links, count } = &mut *self.idle.lock();
        let links = links.get_mut(&origin)?;
        let newest = || links.pop_if(|(since, _)| now.since(*since) < max_idle).inspect(|_| *count -= 1);
        let (_, link) = std::iter::from_fn(newest).find(|(_, link)| link.is_quiet())?;
        link.enter(Phase::Sending);
        Some(link)
    }

    /// Keeps the connection if it can be used again and there is room, and otherwise closes it.
    pub fn give_back(&self, origin: Fingerprint, link: Link, now: Moment) {
        let mut idle = self.idle.lock();
        if idle.count < self.capacity && link.phase() == Phase::Reusable && now.since(link.opened()) < MAX_AGE {
            idle.count += 1;
            idle.links.entry(origin).or_default().push((now, link));
        }
    }

    /// Closes those that have idled too long, or that the origin has closed.
    pub fn sweep(&self, now: Moment) {
        let mut idle = self.idle.lock();
        idle.links.retain(|_, links| {
            links.retain(|(since, link)| now.since(*since) < MAX_IDLE && link.is_quiet());
            !links.is_empty()
        });
        idle.count = idle.links.values().map(Vec::len).sum();
    }
}
