//! Compiles `rules`.

use std::sync::Arc;

use http::HeaderValue;

use super::compile::Problems;
use super::file;
use super::value::Word;
use crate::fingerprint::Fingerprint;
use crate::pacing::Pace;
use crate::policy::{Action, Conditions, PaceChanges, Rule, RuleSet};
use crate::robots::Pattern;

/// `site` is empty for the top level's rules.
pub(super) fn compile(rules: &[file::Rule], site: &str, pace: Pace, problems: &mut Problems) -> Option<Arc<RuleSet>> {
    let line = rules.first()?.conditions.line;
    let rules =
        rules.iter().enumerate().map(|(index, written)| rule(written, index + 1, site, pace, problems)).collect();
    RuleSet::new(rules)
        .map_err(|error| problems.at(line, format!("too many `user_agent`s: {error}")))
        .ok()
        .map(Arc::new)
}

fn rule(written: &file::Rule, number: usize, site: &str, inherited: Pace, problems: &mut Problems) -> Rule {
    let &file::Rule { action, crawl_delay, rate, factor, max_wait, concurrency, strict, .. } = written;
    let action = action.map(|it| it.0);
    let (min_delay, max_delay) = (written.min_delay.clone(), written.max_delay.clone());
    let pacing = file::Pacing { factor, min_delay, max_delay, max_wait, concurrency, strict };
    let pace = pace_changes(&pacing, inherited, problems);
    let robots_tag = written.robots_tag.as_ref().filter(|list| !list.is_empty()).and_then(|directives| {
        HeaderValue::from_bytes(&directives.iter().map(|it| it.0.as_bytes()).collect::<Vec<_>>().join(&b", "[..])).ok()
    });
    let line = written.conditions.line;
    let paces = crawl_delay.is_some() || rate.is_some() || pace != PaceChanges::default();
    match action {
        None if !paces && robots_tag.is_none() => {
            problems.at(line, "this rule does nothing; add `action: block`, `allow` or `pace`, or a setting");
        }
        Some(Action::Allow | Action::Block) if paces => {
            problems.at(line, "pacing settings have no effect with this action; use `action: pace`, or remove them");
        }
        _ => {}
    }
    Rule {
        label: written.name.clone().unwrap_or_else(|| format!("{site} rule {number}").trim().into()).into(),
        line,
        id: Fingerprint::of(&format!("{site} {:?}", written.conditions.value)),
        conditions: conditions(&written.conditions.value),
        action,
        pace,
        crawl_delay: crawl_delay.map(|it| it.0),
        rate,
        robots_tag,
    }
}

fn conditions(written: &file::Match) -> Conditions {
    let lower = |words: &[Word]| words.iter().map(|word| word.0.to_ascii_lowercase()).collect();
    let networks: Vec<_> = written.ip.iter().flat_map(|range| range.networks()).collect();
    Conditions {
        crawlers: lower(&written.crawler),
        categories: written.category.iter().map(|it| it.0).collect(),
        trust: written.trust.iter().map(|it| it.0).collect(),
        addresses: networks.iter().copied().collect(),
        networks,
        paths: written.path.iter().map(|pattern| Pattern::new(&pattern.0)).collect(),
        user_agents: lower(&written.user_agent),
    }
}

pub(super) fn pace_changes(pacing: &file::Pacing, inherited: Pace, problems: &mut Problems) -> PaceChanges {
    let changes = PaceChanges {
        factor: pacing.factor.map(|it| it.0),
        min_delay: pacing.min_delay.as_ref().map(|it| it.value.0),
        max_delay: pacing.max_delay.as_ref().map(|it| it.value.0),
        max_wait: pacing.max_wait.map(|it| it.0),
        concurrency: pacing.concurrency.map(|it| it.0),
        strict: pacing.strict,
    };
    let Pace { min_delay, max_delay, .. } = changes.applied_to(inherited);
    if let Some(written) = pacing.min_delay.as_ref().or(pacing.max_delay.as_ref()).filter(|_| min_delay > max_delay) {
        problems
            .at(written.line, format!("`min_delay` ({min_delay:?}) is above `max_delay` ({max_delay:?}); change one"));
    }
    changes
}
