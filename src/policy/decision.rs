//! The decision, in two steps, so that robots.txt is fetched only where it matters:
//! [`Site::screen`] tries the rules, and [`Screening::decide`] adds the file.

use http::HeaderValue;
use smallvec::SmallVec;

use super::{Action, Reason, Rule, Site};
use crate::fingerprint::Fingerprint;
use crate::identity::{Agent, Category, Class, Client, Doubt, Trust};
use crate::pacing::{Holder, Lanes, Plan};
use crate::robots::{CrawlDelay, Reader, RequestPath, Robots, Ruling};

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub client: &'a Client,
    pub agent: &'a Agent,
    /// `None` for browsers and tools, which claim no name.
    pub trust: Option<Trust>,
    pub user_agent: &'a [u8],
    /// Of the [`host_name`](super::host_name).
    pub host: Fingerprint,
    /// The path and query.
    pub target: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Course {
    /// An `allow` rule: not even a full origin holds it up.
    Exempt,
    Pass,
    Pace(Plan),
    Block(Reason),
}

pub struct Screening<'s> {
    site: &'s Site,
    /// The rules that matched, in order. Only the last can have an action.
    pub rules: SmallVec<[&'s Rule; 4]>,
    /// The course, if the rules or the client's trust already set it.
    settled: Option<Course>,
}

pub struct Decision {
    pub course: Course,
    /// The line of robots.txt that allows or disallows the path.
    pub robots_line: Option<u32>,
    /// The line of the Crawl-delay in force.
    pub delay_line: Option<u32>,
    pub robots_tag: Option<HeaderValue>,
}

impl Site {
    pub fn screen(&self, facts: &Facts) -> Screening<'_> {
        let mut screening = Screening { site: self, rules: SmallVec::new(), settled: None };
        if !self.rules.is_empty() {
            let path = RequestPath::for_rules(facts.target);
            for rule in self.rules.iter().flat_map(|set| set.matching(facts, &path)) {
                screening.rules.push(rule);
                if rule.action.is_some() {
                    break;
                }
            }
        }
        let pardoned = || screening.rules.iter().any(|rule| rule.conditions.trust.contains(&Trust::Impostor));
        screening.settled = match screening.action() {
            Some(Action::Allow) => Some(Course::Exempt),
            Some(Action::Block) => Some(Course::Block(Reason::Rule)),
            _ if facts.trust == Some(Trust::Impostor) && !pardoned() => Some(Course::Block(Reason::Impostor)),
            None if facts.agent.name().is_none() => Some(Course::Pass),
            _ => None,
        };
        screening
    }
}

impl<'s> Screening<'s> {
    /// The rule whose action ended the search.
    pub fn deciding_rule(&self) -> Option<&'s Rule> {
        self.rules.last().copied().filter(|rule| rule.action.is_some())
    }

    fn action(&self) -> Option<Action> {
        self.rules.last()?.action
    }

    pub fn needs_robots(&self, facts: &Facts) -> bool {
        self.settled.is_none() && facts.agent.name().is_some()
    }

    /// `robots` is read only if [`Self::needs_robots`].
    pub fn decide(&self, facts: &Facts, robots: Option<&Robots>) -> Decision {
        let robots_tag = self.rules.iter().find_map(|rule| rule.robots_tag.clone());
        let mut decision = Decision { course: Course::Pass, robots_line: None, delay_line: None, robots_tag };
        if let Some(course) = self.settled {
            return Decision { course, ..decision };
        }
        let ruling = robots.and_then(|robots| ruling(robots, facts));
        decision.robots_line = ruling.and_then(|ruling| ruling.line);
        if ruling.is_some_and(|ruling| !ruling.allowed) {
            return Decision { course: Course::Block(Reason::Disallowed), ..decision };
        }
        let (plan, delay_line) = self.plan(facts, ruling.and_then(|ruling| ruling.crawl_delay));
        if plan.lanes != Lanes::Unlimited || !plan.crawl_delay.is_zero() || plan.rate.is_some() {
            decision.course = Course::Pace(plan);
        }
        Decision { delay_line, ..decision }
    }

    fn plan(&self, facts: &Facts, file_delay: Option<CrawlDelay>) -> (Plan, Option<u32>) {
        let pace = self.rules.iter().rev().fold(self.site.pace, |pace, rule| rule.pace.applied_to(pace));
        let lanes = match facts.agent.category().class() {
            Class::Fetcher if self.action() != Some(Action::Pace) => Lanes::Unlimited,
            _ if !pace.strict && sets_its_own_pace(facts) => Lanes::Wide,
            _ => Lanes::Normal,
        };
        let file_delay = file_delay.filter(|delay| delay.own_group || lanes != Lanes::Wide);
        // As with robots.txt, a limit binds a fetcher only where it is meant for it.
        let binding = || {
            let applies =
                |rule: &&&Rule| lanes != Lanes::Unlimited || file_delay.is_some() || rule.conditions.name_the_client();
            self.rules.iter().filter(applies)
        };
        let delay_rule = binding().find(|rule| rule.crawl_delay.is_some());
        let file_delay = file_delay.filter(|_| delay_rule.is_none());
        let crawl_delay = delay_rule.and_then(|rule| rule.crawl_delay).or(file_delay.map(|file| file.delay));
        let plan = Plan {
            holder: holder(facts),
            network: facts.client.network(),
            host: facts.host,
            origin: self.site.origin,
            pace,
            lanes,
            crawl_delay: crawl_delay.unwrap_or_default().min(pace.max_delay),
            delay_rule: delay_rule.filter(|rule| !rule.conditions.paths.is_empty()).map(|rule| rule.id),
            rate: binding().find_map(|rule| Some((rule.id, rule.rate?))),
        };
        (plan, file_delay.map(|file| file.line))
    }
}

fn ruling(robots: &Robots, facts: &Facts) -> Option<Ruling> {
    let (tokens, ignores_wildcard): (SmallVec<[&str; 4]>, _) = match facts.agent {
        Agent::Browser | Agent::Tool => return None,
        Agent::Listed(crawler) => {
            (crawler.robots_tokens.iter().map(String::as_str).collect(), crawler.ignores_wildcard)
        }
        Agent::Unlisted { name, .. } => (SmallVec::from_slice(&[&**name]), false),
    };
    let bound_by_wildcard = !ignores_wildcard && facts.agent.category().class() == Class::Crawler;
    Some(robots.check(&Reader { tokens: &tokens, bound_by_wildcard }, &RequestPath::new(facts.target)))
}

/// Such a search engine does not read Crawl-delay, and drops pages that it is refused.
fn sets_its_own_pace(facts: &Facts) -> bool {
    matches!(facts.agent, Agent::Listed(crawler) if crawler.paces_itself && crawler.category == Category::Search)
        && (facts.trust == Some(Trust::Verified) || facts.client.doubt == Some(Doubt::UndeclaredProxy))
}

fn holder(facts: &Facts) -> Holder {
    match facts.agent {
        Agent::Browser | Agent::Tool => Holder::Address,
        Agent::Unlisted { name, .. } => Holder::Unlisted(Fingerprint::of(name)),
        Agent::Listed(crawler) => {
            let name = Fingerprint::of(&crawler.name);
            match (facts.trust, facts.client.doubt) {
                (Some(Trust::Verified), _) => Holder::Verified(name),
                _ if crawler.self_hosted => Holder::Address,
                (_, Some(_)) => Holder::ClaimantInDoubt(name),
                (_, None) => Holder::Claimant(name),
            }
        }
    }
}
