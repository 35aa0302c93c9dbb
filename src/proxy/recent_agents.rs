//! One thread's memory of what User-Agents were taken for. A few hundred make up most traffic.

use std::hash::BuildHasher;
use std::sync::{Arc, Weak};

use foldhash::fast::RandomState;

use crate::identity::{Agent, Catalogue};

/// Each agent has one slot, and takes it from whichever is there.
const SLOTS: usize = 2048;
const LONGEST: usize = 256;

#[derive(Default)]
pub struct RecentAgents {
    catalogue: Weak<Catalogue>,
    slots: Vec<Option<(Box<[u8]>, Agent)>>,
    hasher: RandomState,
}

impl RecentAgents {
    /// As [`Catalogue::identify`].
    pub fn identify(&mut self, catalogue: &Arc<Catalogue>, user_agent: &[u8], acts_for_app: bool) -> Agent {
        if acts_for_app || user_agent.len() > LONGEST {
            return catalogue.identify(user_agent, acts_for_app);
        }
        if self.catalogue.as_ptr() != Arc::as_ptr(catalogue) {
            (self.catalogue, self.slots) = (Arc::downgrade(catalogue), vec![None; SLOTS]);
        }
        match &mut self.slots[self.hasher.hash_one(user_agent) as usize % SLOTS] {
            Some((known, agent)) if **known == *user_agent => agent.clone(),
            slot => slot.insert((user_agent.into(), catalogue.identify(user_agent, false))).1.clone(),
        }
    }
}
