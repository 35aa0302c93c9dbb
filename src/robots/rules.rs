//! A compiled file, and what it says about one request.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use smallvec::SmallVec;

use super::index::{Index, narrow};
use super::path::RequestPath;
use super::pattern::Pattern;
use super::syntax::{Document, Group, agent_name};
use super::text::{self, ENFORCED_BYTES};

/// Whose rules are asked for.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    /// In fallback order and any letter case: the first that the file names chooses the groups.
    pub tokens: &'a [&'a str],
    pub bound_by_wildcard: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ruling {
    pub allowed: bool,
    /// The line that decided, counted from 1; none where no rule matched.
    pub line: Option<u32>,
    pub crawl_delay: Option<CrawlDelay>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CrawlDelay {
    pub delay: Duration,
    /// Whether it stands under the reader's name, and not under `*`.
    pub own_group: bool,
    pub line: u32,
}

/// All groups share one index, and each rule is stored once however many agents its group names.
#[derive(Debug, Default)]
pub struct Robots {
    /// Sorted by name.
    agents: Vec<(Box<str>, Agent)>,
    index: Index,
    /// Sorted by pattern, then by precedence, then by group.
    rules: Vec<Rule>,
    /// A tier is the rules of one pattern that have one precedence. Each one's first rule, then the end.
    tiers: Vec<u32>,
    /// Each pattern's first tier, then the end.
    patterns: Vec<u32>,
}

#[derive(Debug, Default)]
struct Agent {
    /// The groups that name it, in order.
    groups: SmallVec<[u32; 4]>,
    /// Those of them that still do if a Crawl-delay ends a run of User-agent lines.
    undisputed_groups: SmallVec<[u32; 4]>,
    crawl_delay: Option<CrawlDelay>,
}

#[derive(Clone, Copy, Debug)]
struct Rule {
    length: u32,
    allows: bool,
    group: u32,
    line: u32,
}

impl Rule {
    /// The longest rule decides, and Allow wins a tie.
    fn precedence(&self) -> (u32, bool) {
        (self.length, self.allows)
    }
}

impl Robots {
    /// Compiles the first 512 KiB of any bytes.
    pub fn parse(file: &[u8]) -> Self {
        // UTF-16 takes two bytes a letter.
        let file = Bytes::copy_from_slice(&file[..file.len().min(2 * ENFORCED_BYTES + 8)]);
        let groups = Document::parse(text::head(&text::decode(&file), ENFORCED_BYTES)).groups;
        let mut robots = Self { agents: agents(&groups), ..Self::default() };
        let rules = sorted_rules(&groups);
        let mut patterns = Vec::new();
        for same_pattern in rules.chunk_by(|a, b| a.0.symbols() == b.0.symbols()) {
            patterns.push(same_pattern[0].0.symbols());
            robots.patterns.push(narrow(robots.tiers.len()));
            for tier in same_pattern.chunk_by(|a, b| a.1.precedence() == b.1.precedence()) {
                robots.tiers.push(narrow(robots.rules.len()));
                robots.rules.extend(tier.iter().map(|(_, rule)| rule));
            }
        }
        robots.patterns.push(narrow(robots.tiers.len()));
        robots.tiers.push(narrow(robots.rules.len()));
        robots.index = Index::new(&patterns);
        robots
    }

    pub fn check(&self, reader: &Reader, path: &RequestPath) -> Ruling {
        let named = reader.tokens.iter().find_map(|token| self.agent(agent_name(token)));
        let agent = named.or_else(|| self.agent("*").filter(|_| reader.bound_by_wildcard));
        let rule = agent.filter(|_| !path.is_always_allowed()).and_then(|agent| self.decide(agent, path));
        Ruling {
            allowed: rule.is_none_or(|rule| rule.allows),
            line: rule.map(|rule| rule.line),
            crawl_delay: agent.and_then(|agent| agent.crawl_delay),
        }
    }

    /// How many Allow and Disallow lines can match a path.
    pub fn rule_count(&self) -> usize {
        self.rules.len()
    }

    /// Roughly the bytes that it holds.
    pub fn memory(&self) -> usize {
        let agents = self.agents.iter().map(|entry| size_of_val(entry) + entry.0.len() + 8 * entry.1.groups.len());
        let tables = size_of::<Rule>() * self.rules.capacity() + 4 * (self.tiers.capacity() + self.patterns.capacity());
        agents.sum::<usize>() + tables + self.index.memory()
    }

    fn agent(&self, name: &str) -> Option<&Agent> {
        let lower_case = name.bytes().map(|byte| byte.to_ascii_lowercase());
        let place = self.agents.binary_search_by(|(known, _)| known.bytes().cmp(lower_case.clone())).ok()?;
        Some(&self.agents[place].1)
    }

    /// A path is refused only if both readings of the groups refuse it.
    fn decide(&self, agent: &Agent, path: &RequestPath) -> Option<Rule> {
        let rule = self.best_rule(&agent.groups, path)?;
        if rule.allows || agent.groups.len() == agent.undisputed_groups.len() {
            return Some(rule);
        }
        self.best_rule(&agent.undisputed_groups, path)
    }

    fn best_rule(&self, groups: &[u32], path: &RequestPath) -> Option<Rule> {
        let mut best: Option<Rule> = None;
        let search = self.index.search(path.as_bytes(), |pattern| {
            for bounds in self.tiers[self.patterns[pattern] as usize..=self.patterns[pattern + 1] as usize].windows(2) {
                let tier = &self.rules[bounds[0] as usize..bounds[1] as usize];
                if best.is_some_and(|best| best.precedence() >= tier[0].precedence()) {
                    break;
                }
                best = first_in_groups(tier, groups).or(best);
            }
        });
        // An unfinished search may have missed an Allow, and doubt refuses nobody.
        search.ok().and(best)
    }
}

/// Both lists are in order of group, and each leaps over what the other lacks.
fn first_in_groups(mut rules: &[Rule], mut groups: &[u32]) -> Option<Rule> {
    loop {
        let rule = *rules.first()?;
        groups = skip_while(groups, |&group| group < rule.group);
        let group = *groups.first()?;
        if group == rule.group {
            return Some(rule);
        }
        rules = skip_while(rules, |rule| rule.group < group);
    }
}

/// Takes time logarithmic in the number of items skipped.
fn skip_while<T>(sorted: &[T], skipped: impl Fn(&T) -> bool) -> &[T] {
    let mut reach = 1;
    while sorted.get(reach).is_some_and(&skipped) {
        reach *= 2;
    }
    &sorted[sorted[..reach.min(sorted.len())].partition_point(skipped)..]
}

fn agents(groups: &[Group]) -> Vec<(Box<str>, Agent)> {
    let mut agents = BTreeMap::<&str, Agent>::new();
    for (number, group) in (0..).zip(groups) {
        for (place, run) in group.runs.iter().enumerate() {
            let delay = run.delays.iter().find_map(|written| Some((written.delay?, written.line)));
            for name in run.agents.iter().map(|agent| agent.name.as_str()).filter(|name| !name.is_empty()) {
                let agent = agents.entry(name).or_default();
                if agent.groups.last() != Some(&number) {
                    agent.groups.push(number);
                }
                if place + 1 == group.runs.len() && agent.undisputed_groups.last() != Some(&number) {
                    agent.undisputed_groups.push(number);
                }
                let delay = delay.map(|(delay, line)| CrawlDelay { delay, own_group: name != "*", line });
                agent.crawl_delay = agent.crawl_delay.or(delay);
            }
        }
    }
    agents.into_iter().map(|(name, agent)| (name.into(), agent)).collect()
}

fn sorted_rules(groups: &[Group]) -> Vec<(Pattern, Rule)> {
    let mut rules = Vec::new();
    for (group, lines) in (0..).zip(groups) {
        for written in lines.rules.iter().filter(|rule| rule.pattern.starts_with(['/', '*'])) {
            let pattern = Pattern::new(&written.pattern);
            let rule = Rule { length: narrow(pattern.length()), allows: written.allows, group, line: written.line };
            rules.push((pattern, rule));
        }
    }
    let order = |rule: &Rule| (Reverse(rule.precedence()), rule.line);
    rules.sort_unstable_by(|a, b| (a.0.symbols(), order(&a.1)).cmp(&(b.0.symbols(), order(&b.1))));
    rules
}
