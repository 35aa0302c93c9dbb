//! A site's settings, and which site a host belongs to.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RuleSet;
use crate::config::Secret;
use crate::fingerprint::Fingerprint;
use crate::pacing::Pace;
use crate::robots;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Enforce,
    /// Decide, count and log, but hold and refuse nothing.
    Observe,
}

pub struct Site {
    /// Its first host, or `default`.
    pub label: Arc<str>,
    pub origin: Fingerprint,
    pub mode: Mode,
    pub pace: Pace,
    pub robots: Arc<robots::Settings>,
    pub surge: bool,
    pub pass_secret: Option<Secret>,
    /// Its own, then those for all sites.
    pub rules: Vec<Arc<RuleSet>>,
}

#[derive(Default)]
pub struct Sites {
    all: Vec<Arc<Site>>,
    /// Keys are host names, or `.example.org` for `*.example.org`.
    by_host: HashMap<Box<str>, Arc<Site>>,
    default: Option<Arc<Site>>,
}

impl Sites {
    /// Adds a site for these hosts; with none, for every host that no other site has.
    /// Fails with a host that is already taken.
    pub fn add<'h>(&mut self, site: Site, hosts: impl ExactSizeIterator<Item = &'h str>) -> Result<(), &'h str> {
        let site = Arc::new(site);
        if hosts.len() == 0 {
            self.default = Some(site.clone());
        }
        for host in hosts {
            let earlier = self.by_host.insert(host.trim_start_matches('*').into(), site.clone());
            if earlier.is_some_and(|earlier| !Arc::ptr_eq(&earlier, &site)) {
                return Err(host);
            }
        }
        self.all.push(site);
        Ok(())
    }

    /// The site for a [`host_name`], and whether the config names exactly that host.
    pub fn find(&self, host: &str) -> Option<(&Arc<Site>, bool)> {
        if self.by_host.is_empty() {
            return self.default.as_ref().map(|site| (site, false));
        }
        let exact = self.by_host.get(host).filter(|_| !host.starts_with('.'));
        let wildcard = || host.match_indices('.').find_map(|(dot, _)| self.by_host.get(&host[dot..]));
        exact.or_else(wildcard).or(self.default.as_ref()).map(|site| (site, exact.is_some()))
    }

    pub fn all(&self) -> &[Arc<Site>] {
        &self.all
    }
}

/// A Host without its port and final dot, in lower case.
pub fn host_name(authority: &str) -> Cow<'_, str> {
    let name = match authority.rsplit_once(':') {
        Some((name, port)) if !port.contains(']') => name,
        _ => authority,
    };
    let name = name.trim_end_matches('.');
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) { name.to_ascii_lowercase().into() } else { name.into() }
}
