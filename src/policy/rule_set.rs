//! Rules in order, indexed so that a request is tried only against those that could match it.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, BuildError};
use foldhash::HashMap;
use ipnet::IpNet;
use smallvec::SmallVec;

use super::{Facts, Rule};
use crate::fingerprint::Fingerprint;
use crate::robots::RequestPath;

/// Places in `rules`.
type Places = Vec<usize>;

/// Each rule is filed under one of its conditions.
#[derive(Default)]
pub struct RuleSet {
    rules: Vec<Rule>,
    user_agents: Option<AhoCorasick>,
    by_user_agent: Vec<Places>,
    by_crawler: HashMap<Fingerprint, Places>,
    by_network: HashMap<IpNet, Places>,
    network_lengths: BTreeSet<u8>,
    by_path_prefix: HashMap<Box<[u8]>, Places>,
    prefix_lengths: BTreeSet<usize>,
    unfiled: Places,
}

impl RuleSet {
    pub fn new(rules: Vec<Rule>) -> Result<Self, BuildError> {
        let mut set = Self::default();
        let mut by_user_agent = HashMap::<&str, Places>::default();
        for (place, Rule { conditions, .. }) in rules.iter().enumerate() {
            if !conditions.user_agents.is_empty() {
                conditions.user_agents.iter().for_each(|text| by_user_agent.entry(text).or_default().push(place));
            } else if !conditions.crawlers.is_empty() {
                for name in &conditions.crawlers {
                    set.by_crawler.entry(Fingerprint::of(name)).or_default().push(place);
                }
            } else if !conditions.networks.is_empty() {
                for network in &conditions.networks {
                    set.network_lengths.insert(network.prefix_len());
                    set.by_network.entry(network.trunc()).or_default().push(place);
                }
            } else if !conditions.paths.is_empty() {
                for prefix in conditions.paths.iter().map(|pattern| pattern.literal_prefix()) {
                    set.prefix_lengths.insert(prefix.len());
                    set.by_path_prefix.entry(prefix.into()).or_default().push(place);
                }
            } else {
                set.unfiled.push(place);
            }
        }
        if !by_user_agent.is_empty() {
            set.user_agents = Some(AhoCorasick::builder().ascii_case_insensitive(true).build(by_user_agent.keys())?);
            set.by_user_agent = by_user_agent.into_values().collect();
        }
        Ok(Self { rules, ..set })
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// The rules that match, in order.
    pub(super) fn matching<'s>(&'s self, facts: &Facts, path: &RequestPath) -> impl Iterator<Item = &'s Rule> {
        let mut places = SmallVec::<[usize; 16]>::from_slice(&self.unfiled);
        let mut add = |found: Option<&Places>| places.extend(found.into_iter().flatten().copied());
        if let Some(user_agents) = &self.user_agents {
            let found: BTreeSet<_> =
                user_agents.find_overlapping_iter(facts.user_agent).map(|it| it.pattern()).collect();
            found.iter().for_each(|text| add(self.by_user_agent.get(text.as_usize())));
        }
        add(facts.agent.name().and_then(|name| self.by_crawler.get(&Fingerprint::of(name))));
        for network in self.network_lengths.iter().filter_map(|&length| IpNet::new(facts.client.ip, length).ok()) {
            add(self.by_network.get(&network.trunc()));
        }
        for prefix in self.prefix_lengths.iter().map_while(|&length| path.as_bytes().get(..length)) {
            add(self.by_path_prefix.get(prefix));
        }
        places.sort_unstable();
        places.dedup();
        let candidates = places.into_iter().filter_map(|place| self.rules.get(place));
        candidates.filter(|rule| rule.conditions.hold(facts, path))
    }
}
