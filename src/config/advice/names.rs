//! Crawler names that will match nobody.

use super::Advice;
use crate::config::Config;
use crate::identity::{Agent, Catalogue, Category};
use crate::policy::Rule;

pub fn review_rule(rule: &Rule, catalogue: &Catalogue, advice: &mut Advice) {
    for name in &rule.conditions.crawlers {
        match catalogue.named(name) {
            Some(crawler) if crawler.user_agents.is_empty() && crawler.proofs.directory.is_none() => {
                let name = &crawler.name;
                advice.at(
                    rule.line,
                    format!("no request comes from `{name}`, a name for robots.txt; use `robots.disallow`"),
                );
            }
            Some(_) => {}
            None if Category::ALL.iter().any(|category| category.as_str() == name) => {
                advice.at(rule.line, format!("`{name}` is a category; write `category: {name}`"));
            }
            None => match catalogue.identify(name.as_bytes(), false) {
                Agent::Listed(crawler) => suggest(rule.line, name, Some(&crawler.name), advice),
                _ => suggest(rule.line, name, near_miss(name, catalogue), advice),
            },
        }
    }
}

pub fn review_disallowed(config: &Config, advice: &mut Advice) {
    let (file, catalogue) = (&config.file, &config.catalogue);
    let is_known = |word: &str| {
        let tokens = catalogue.crawlers().flat_map(|crawler| crawler.robots_tokens.iter().chain([&crawler.name]));
        tokens.map(String::as_str).chain(Category::ALL.map(Category::as_str)).any(|it| it.eq_ignore_ascii_case(word))
    };
    let sections = file.sites.iter().map(|site| &site.robots).chain([&file.robots]);
    for list in sections.filter_map(|robots| robots.disallow.as_ref()) {
        for word in list.value.iter().filter(|word| !is_known(&word.0)) {
            suggest(list.line, &word.0, near_miss(&word.0, catalogue), advice);
        }
    }
}

fn suggest(line: u64, written: &str, meant: Option<&str>, advice: &mut Advice) {
    if let Some(meant) = meant {
        advice.at(line, format!("no catalogued crawler is named `{written}`; did you mean `{meant}`?"));
    }
}

/// Any other name may be an unlisted bot's, so only a slip of a letter or two counts.
fn near_miss<'a>(name: &str, catalogue: &'a Catalogue) -> Option<&'a str> {
    let name = name.to_ascii_lowercase();
    let distances = catalogue
        .crawlers()
        .map(|crawler| (strsim::damerau_levenshtein(&name, &crawler.name.to_ascii_lowercase()), crawler.name.as_str()));
    distances.filter(|(distance, known)| *distance <= (known.len() / 5).min(2)).min().map(|(_, known)| known)
}
