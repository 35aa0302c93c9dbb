//! One rule of the config.

use std::sync::Arc;
use std::time::Duration;

use http::HeaderValue;
use ipnet::IpNet;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Facts;
use crate::fingerprint::Fingerprint;
use crate::identity::{Category, RangeSet, Trust};
use crate::pacing::{Pace, Rate};
use crate::robots::{Pattern, RequestPath};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Makes any client a paced one.
    Pace,
    /// Skips every check.
    Allow,
    /// Answers 403.
    Block,
}

pub struct Rule {
    /// Its `name`, or else its place in the file.
    pub label: Arc<str>,
    pub line: u64,
    /// Follows what it matches, not where it stands, so that its rate outlives edits elsewhere.
    pub id: Fingerprint,
    pub conditions: Conditions,
    pub action: Option<Action>,
    pub pace: PaceChanges,
    pub crawl_delay: Option<Duration>,
    pub rate: Option<Rate>,
    pub robots_tag: Option<HeaderValue>,
}

/// All must hold. An empty list is no condition; otherwise one of its items must match.
#[derive(Default)]
pub struct Conditions {
    /// In lower case.
    pub crawlers: Vec<String>,
    pub categories: Vec<Category>,
    pub trust: Vec<Trust>,
    pub networks: Vec<IpNet>,
    /// The same as `networks`, for matching.
    pub addresses: RangeSet,
    pub paths: Vec<Pattern>,
    /// In lower case.
    pub user_agents: Vec<String>,
}

impl Conditions {
    /// All but `user_agents`, which the rule set looks for in one pass.
    pub(super) fn hold(&self, facts: &Facts, path: &RequestPath) -> bool {
        fn any<T>(items: &[T], matches: impl Fn(&T) -> bool) -> bool {
            items.is_empty() || items.iter().any(matches)
        }
        any(&self.categories, |&category| category == facts.agent.category())
            && any(&self.trust, |&trust| Some(trust) == facts.trust)
            && any(&self.crawlers, |name| facts.agent.name().is_some_and(|own| own.eq_ignore_ascii_case(name)))
            && (self.networks.is_empty() || self.addresses.contains(facts.client.ip))
            && any(&self.paths, |pattern| pattern.matches(path))
    }

    /// Whether they pick clients by who they are.
    pub(super) fn name_the_client(&self) -> bool {
        !(self.crawlers.is_empty() && self.categories.is_empty() && self.user_agents.is_empty())
    }
}

/// The keys of `pacing` that a site or a rule sets.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PaceChanges {
    pub factor: Option<f64>,
    pub min_delay: Option<Duration>,
    pub max_delay: Option<Duration>,
    pub max_wait: Option<Duration>,
    pub concurrency: Option<u32>,
    pub strict: Option<bool>,
}

impl PaceChanges {
    pub fn applied_to(&self, pace: Pace) -> Pace {
        Pace {
            factor: self.factor.unwrap_or(pace.factor),
            min_delay: self.min_delay.unwrap_or(pace.min_delay),
            max_delay: self.max_delay.unwrap_or(pace.max_delay),
            max_wait: self.max_wait.unwrap_or(pace.max_wait),
            concurrency: self.concurrency.unwrap_or(pace.concurrency),
            strict: self.strict.unwrap_or(pace.strict),
        }
    }
}
