//! Remembers what recent User-Agents were taken for, as a log repeats them over and over.

use std::hash::BuildHasher;

use foldhash::quality::RandomState;

use super::log::{Entry, Method};
use crate::identity::{Agent, Catalogue, Trust};

/// An agent takes the place of the last one whose hash ends alike.
const PLACES: usize = 1 << 16;

pub struct Agents<'a> {
    catalogue: &'a Catalogue,
    hasher: RandomState,
    /// Each with its whole hash.
    places: Vec<(u64, Agent)>,
}

impl<'a> Agents<'a> {
    pub fn new(catalogue: &'a Catalogue) -> Self {
        Self { catalogue, hasher: RandomState::default(), places: vec![(0, Agent::Tool); PLACES] }
    }

    pub fn identify(&mut self, entry: &Entry) -> &Agent {
        let text = entry.user_agent.as_deref().unwrap_or_default();
        let acts_for_app = entry.authorized || entry.method == Method::Other;
        // A signature may have proved a crawler that the User-Agent does not name.
        let proven = entry.finding.as_ref().filter(|(_, trust)| *trust == Trust::Verified).map(|(name, _)| name);
        let hash = self.hasher.hash_one((text, acts_for_app, proven));
        let place = &mut self.places[hash as usize % PLACES];
        if place.0 != hash {
            let proven = proven.and_then(|name| self.catalogue.named(name)).cloned();
            *place = (hash, proven.map_or_else(|| self.catalogue.identify(text, acts_for_app), Agent::Listed));
        }
        &place.1
    }
}
