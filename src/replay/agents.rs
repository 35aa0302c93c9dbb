//! Remembers what recent User-Agents were taken for, as a log repeats a few of them over and over.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::log::{Entry, Method};
use crate::identity::{Agent, Catalogue, Trust};

/// An agent takes the place of the last one with the same hash.
const PLACES: usize = 4096;
const LONGEST_REMEMBERED: usize = 512;

pub struct Agents<'a> {
    catalogue: &'a Catalogue,
    places: Vec<(Vec<u8>, Agent)>,
    unremembered: Agent,
}

impl<'a> Agents<'a> {
    pub fn new(catalogue: &'a Catalogue) -> Self {
        Self {
            catalogue,
            places: vec![(Vec::new(), catalogue.identify(b"", false)); PLACES],
            unremembered: Agent::Tool,
        }
    }

    pub fn identify(&mut self, entry: &Entry) -> &Agent {
        let text = entry.user_agent.as_deref().unwrap_or_default();
        let acts_for_app = entry.authorized || entry.method == Method::Other;
        // A signature may have proved a crawler that the User-Agent does not name.
        let proven = entry.finding.as_ref().filter(|(_, trust)| *trust == Trust::Verified);
        if let Some(crawler) = proven.and_then(|(name, _)| self.catalogue.named(name)) {
            self.unremembered = Agent::Listed(crawler.clone());
            return &self.unremembered;
        }
        if acts_for_app || text.len() > LONGEST_REMEMBERED {
            self.unremembered = self.catalogue.identify(text, acts_for_app);
            return &self.unremembered;
        }
        let (known, agent) = &mut self.places[FixedState::default().hash_one(text) as usize % PLACES];
        if known != text {
            text.clone_into(known);
            *agent = self.catalogue.identify(text, false);
        }
        agent
    }
}
