//! Rules that can never apply.

use std::iter::successors;

use foldhash::HashSet;
use ipnet::IpNet;

use super::Advice;
use super::pacing::is_nameless;
use crate::identity::{Catalogue, Crawler, Trust};
use crate::policy::{Conditions, Rule};
use crate::robots::{Pattern, RequestPath};

/// How many earlier rules each is compared with, which keeps a huge file quick to check.
const LOOK_BACK: usize = 1000;

pub fn review(rule: &Rule, earlier: &[Rule], catalogue: &Catalogue, advice: &mut Advice) {
    let mut deciding = earlier.iter().rev().take(LOOK_BACK).filter(|earlier| earlier.action.is_some());
    if let Some(cause) = contradiction(&rule.conditions, catalogue) {
        advice.at(rule.line, format!("this rule matches nothing, as {cause}"));
    } else if let Some(wider) = deciding.rfind(|earlier| covers(&earlier.conditions, &rule.conditions, catalogue)) {
        let Rule { label, line, .. } = wider;
        let cause = format!("`{label}` on line {line} decides every request that it matches");
        advice.at(rule.line, format!("this rule is never reached, as {cause}; move it above that one"));
    }
}

fn contradiction(conditions: &Conditions, catalogue: &Catalogue) -> Option<&'static str> {
    let Conditions { crawlers, categories, trust, .. } = conditions;
    let every_crawler = |holds: &dyn Fn(&Crawler) -> bool| {
        !crawlers.is_empty() && crawlers.iter().all(|name| catalogue.named(name).is_some_and(|it| holds(it)))
    };
    let has_no_proof = |Crawler { proofs, .. }: &Crawler| {
        proofs.domains().next().is_none() && proofs.fixed.is_empty() && proofs.lists.is_empty()
    };
    if !categories.is_empty() && categories.iter().all(is_nameless) && crawlers.len() + trust.len() > 0 {
        Some("browsers and tools have no `crawler` name and no `trust`")
    } else if !categories.is_empty() && every_crawler(&|crawler| !categories.contains(&crawler.category)) {
        Some("that `crawler` is not of that `category`; see `crawlgate crawlers`")
    } else if *trust == [Trust::Verified]
        && every_crawler(&|it| has_no_proof(it) && it.proofs.directory.is_none() && it.operator.is_none())
    {
        Some("that crawler cannot be verified; give it `dns` or `ranges` under `crawlers`")
    } else {
        None
    }
}

/// Whether `wide` surely matches every request that `narrow` does.
fn covers(wide: &Conditions, narrow: &Conditions, catalogue: &Catalogue) -> bool {
    fn within<T>(wide: &[T], narrow: &[T], is_covered: impl Fn(&T) -> bool) -> bool {
        wide.is_empty() || !narrow.is_empty() && narrow.iter().all(is_covered)
    }
    let is_of_category = |name: &String| catalogue.named(name).is_some_and(|it| wide.categories.contains(&it.category));
    within(&wide.crawlers, &narrow.crawlers, |name| wide.crawlers.contains(name))
        && within(&wide.trust, &narrow.trust, |trust| wide.trust.contains(trust))
        && within(&wide.user_agents, &narrow.user_agents, |text| wide.user_agents.iter().any(|it| text.contains(it)))
        && within(&wide.networks, &narrow.networks, |network| wide.addresses.contains(network.network()))
        && within(&wide.paths, &narrow.paths, |path| wide.paths.iter().any(|wide| covers_path(wide, path)))
        && (within(&wide.categories, &narrow.categories, |category| wide.categories.contains(category))
            || !narrow.crawlers.is_empty() && narrow.crawlers.iter().all(is_of_category))
        && (wide.networks.is_empty() || covers_networks(&wide.networks, &narrow.networks))
}

fn covers_networks(wide: &[IpNet], narrow: &[IpNet]) -> bool {
    let wide: HashSet<_> = wide.iter().map(IpNet::trunc).collect();
    narrow.iter().all(|network| successors(Some(network.trunc()), IpNet::supernet).any(|it| wide.contains(&it)))
}

/// A pattern that matches a prefix, and does not end there, matches all that starts with it.
fn covers_path(wide: &Pattern, narrow: &Pattern) -> bool {
    let prefix = Some(narrow.literal_prefix()).filter(|prefix| !prefix.is_empty()).unwrap_or(b"/");
    let matches = |path: &[u8]| wide.matches(&RequestPath::new(path));
    wide == narrow
        || prefix.starts_with(wide.literal_prefix()) && matches(prefix) && matches(&[prefix, b"%00"].concat())
}
