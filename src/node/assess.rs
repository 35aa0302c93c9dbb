//! Gathers the facts that the policy needs, for the proxy and for `explain` alike.
//!
//! Whatever has to wait is boxed, so that the requests that do not wait have small futures.

use std::sync::Arc;

use super::{Node, Setup};
use crate::clock;
use crate::fingerprint::Fingerprint;
use crate::identity::{Agent, Client, Finding};
use crate::lookup::robots::Ask;
use crate::origin::Origin;
use crate::policy::{Decision, Facts, Screening, Site, host_name};
use crate::robots::{Edition, Robots, SURVEY_BOT, Scheme};

/// Where a request is going.
pub struct Destination<'a> {
    pub site: &'a Arc<Site>,
    pub origin: &'a Arc<Origin>,
    pub host: Fingerprint,
    pub robots: Ask<'a>,
}

pub struct Assessment<'a> {
    pub screening: Screening<'a>,
    /// The robots.txt that the decision's lines are in.
    pub edition: Option<Arc<Edition>>,
    pub decision: Decision,
}

impl Setup {
    /// `None` if no site has this host.
    pub fn destination<'a>(&'a self, scheme: Scheme, authority: &'a str) -> Option<Destination<'a>> {
        let host = host_name(authority);
        let (site, listed) = self.config.sites.find(&host)?;
        let (origin, source) = self.origins.get(&site.origin)?;
        let robots = Ask { scheme, authority, listed, settings: &site.robots, source };
        Some(Destination { site, origin, host: Fingerprint::of(&host), robots })
    }

    /// Checks a catalogued name. `None` for every other agent.
    pub async fn verify(&self, agent: &Agent, client: &Client) -> Option<Finding> {
        let Agent::Listed(crawler) = agent else { return None };
        match self.verifier.known(crawler, client) {
            None => Some(Box::pin(self.verifier.trust(crawler, client)).await),
            known => known,
        }
    }
}

impl Node {
    pub async fn edition(&self, ask: &Ask<'_>) -> Arc<Edition> {
        match self.robots.cached(ask, clock::now()) {
            Some(edition) => edition,
            None => Box::pin(self.robots.get(ask)).await,
        }
    }

    pub async fn assess<'a>(&self, destination: &Destination<'a>, facts: &Facts<'_>) -> Assessment<'a> {
        let screening = destination.site.screen(facts);
        if !screening.needs_robots(facts) {
            return Assessment { decision: screening.decide(facts, None), screening, edition: None };
        }
        let edition = self.edition(&destination.robots).await;
        if facts.agent.name() == Some(SURVEY_BOT)
            && Box::pin(self.robots.opted_out(&destination.robots, &edition)).await
        {
            return Assessment {
                decision: screening.decide(facts, Some(Robots::opted_out())),
                screening,
                edition: None,
            };
        }
        Assessment { decision: screening.decide(facts, Some(edition.rules())), screening, edition: Some(edition) }
    }
}
