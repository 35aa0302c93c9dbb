//! Crawler names that will match nobody, or the wrong clients.

use super::Advice;
use super::effects::BROWSER;
use crate::config::Config;
use crate::identity::{Agent, Catalogue, Category};
use crate::policy::Rule;

const BROWSERS: [&str; 4] = [
    BROWSER,
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:140.0) Gecko/20100101 Firefox/140.0",
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0 Mobile Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 Version/18.6 Mobile Safari/604.1",
];

pub fn review_entries(config: &Config, advice: &mut Advice) {
    let line = config.file.crawlers.line;
    for agent in BROWSERS.map(|browser| config.catalogue.identify(browser.as_bytes(), false)) {
        if agent.category() != Category::Browser {
            let name = agent.name().unwrap_or("tool");
            advice
                .at(line, format!("people's browsers are taken for `{name}`; give its entry a narrower `user_agent`"));
        }
    }
    config.catalogue.crawlers().for_each(|crawler| review_substrings(line, &crawler.user_agents, advice));
}

fn review_substrings(line: u64, user_agents: &[String], advice: &mut Advice) {
    if user_agents.iter().any(|text| text.contains('*')) {
        advice.at(line, "`user_agent` is a plain substring, so `*` matches only a star; leave it out");
    }
}

pub fn review_rule(rule: &Rule, catalogue: &Catalogue, advice: &mut Advice) {
    review_substrings(rule.line, &rule.conditions.user_agents, advice);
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
