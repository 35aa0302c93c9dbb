//! Rules whose pacing settings do less than they say.

use std::sync::Arc;

use foldhash::HashSet;

use super::Advice;
use crate::config::Config;
use crate::identity::{Category, Class};
use crate::policy::{Action, PaceChanges, Rule};

pub fn review(config: &Config, advice: &mut Advice) {
    let mut seen = HashSet::default();
    let sets = config.sites.all().iter().flat_map(|site| site.rules.iter().map(|set| (set, site.pace)));
    let sets = sets.filter(|(set, pace)| seen.insert((Arc::as_ptr(set), pace.max_delay)));
    let rules: Vec<_> = sets.flat_map(|(set, pace)| set.rules().iter().map(move |rule| (rule, pace))).collect();
    // Such a rule puts the settings of those above it to use.
    let one_paces_them = rules.iter().any(|(rule, _)| paces_browsers_or_tools(rule));
    for (rule, pace) in rules {
        let max_delay = rule.pace.applied_to(pace).max_delay;
        if rule.crawl_delay.is_some_and(|delay| delay > max_delay) {
            let most = humantime::format_duration(max_delay);
            advice.at(rule.line, format!("this `crawl_delay` is cut to `max_delay` ({most}); raise that in this rule"));
        }
        let categories = &rule.conditions.categories;
        let has_settings = rule.crawl_delay.is_some() || rule.rate.is_some() || rule.pace != PaceChanges::default();
        if has_settings && !one_paces_them && !categories.is_empty() && categories.iter().all(is_nameless) {
            advice.at(rule.line, "pacing settings alone do not bind browsers and tools; add `action: pace`");
        }
    }
}

pub fn is_nameless(category: &Category) -> bool {
    matches!(category.class(), Class::Browser | Class::Tool)
}

fn paces_browsers_or_tools(Rule { action, conditions, .. }: &Rule) -> bool {
    *action == Some(Action::Pace)
        && conditions.crawlers.len() + conditions.trust.len() == 0
        && (conditions.categories.is_empty() || conditions.categories.iter().any(is_nameless))
}
