//! Settings that are legal, but probably not what their writer wants.

mod effects;
mod names;
mod pacing;
mod reach;
mod settings;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use foldhash::HashSet;

use super::{Config, Problem};
use crate::identity::Trust;
use crate::policy::{Action, Rule};

#[derive(Default)]
struct Advice(Vec<Problem>);

impl Advice {
    fn at(&mut self, line: impl Into<Option<u64>>, message: impl Into<String>) {
        self.0.push(Problem { line: line.into().filter(|&line| line > 0), message: message.into() });
    }
}

/// In the order of the file.
pub fn advise(config: &Config) -> Vec<Problem> {
    let mut advice = Advice::default();
    settings::review(config, &mut advice);
    names::review_disallowed(config, &mut advice);
    names::review_entries(config, &mut advice);
    pacing::review(config, &mut advice);
    effects::review(config, &mut advice);
    let mut seen = HashSet::default();
    for set in config.sites.all().iter().flat_map(|site| &site.rules).filter(|set| seen.insert(Arc::as_ptr(set))) {
        for (place, rule) in set.rules().iter().enumerate() {
            review_allow(rule, &mut advice);
            names::review_rule(rule, &config.catalogue, &mut advice);
            reach::review(rule, &set.rules()[..place], &config.catalogue, &mut advice);
        }
    }
    let (Advice(mut advice), mut said) = (advice, HashSet::default());
    advice.retain(|it| said.insert((it.line, it.message.clone())));
    advice.sort_by_key(|it| it.line);
    advice
}

fn review_allow(rule: &Rule, advice: &mut Advice) {
    let conditions = &rule.conditions;
    if rule.action != Some(Action::Allow) || !conditions.networks.is_empty() || conditions.trust == [Trust::Verified] {
        return;
    }
    let names_client = conditions.crawlers.len() + conditions.categories.len() + conditions.user_agents.len() > 0;
    if names_client {
        let fix = "add `trust: verified` or an `ip`";
        advice.at(rule.line, format!("anyone can send that User-Agent and skip every check; {fix}"));
    } else if conditions.paths.is_empty() {
        advice.at(rule.line, "this rule lets unproven clients skip every check on every path; add a `path` or an `ip`");
    }
}
