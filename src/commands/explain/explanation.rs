//! The decision about one request, with its causes. Its fields are the JSON output's.

use serde::Serialize;

use crate::identity::{Agent, Category, Trust};
use crate::node::Assessment;
use crate::pacing::{Holder, Plan};
use crate::policy::{Action, Course, Facts, Mode, Reason, Rule, Site, Verdict};
use crate::robots::{Content, Edition};

#[derive(Serialize)]
pub struct Explanation {
    pub crawler: Option<String>,
    pub category: Category,
    pub catalogued: bool,
    pub operator: Option<String>,
    pub trust: Option<Trust>,
    pub evidence: Option<String>,
    pub site: String,
    pub mode: Mode,
    /// For a request that keeps its pace, at an origin that has room.
    pub verdict: Verdict,
    pub reason: Reason,
    /// Those that match, in order.
    pub rules: Vec<RuleMatch>,
    /// `None` where it is not read.
    pub robots: Option<RobotsRuling>,
    pub pace: Option<Pace>,
    pub robots_tag: Option<String>,
}

#[derive(Serialize)]
pub struct RuleMatch {
    pub name: String,
    pub line: u64,
    pub action: Option<&'static str>,
}

#[derive(Serialize)]
pub struct RobotsRuling {
    /// Why the site's own rules are missing, if they are.
    pub problem: Option<String>,
    pub rule: Option<Quote>,
    pub crawl_delay: Option<Quote>,
}

/// A line of robots.txt as it is served.
#[derive(Serialize)]
pub struct Quote {
    pub line: u32,
    pub text: String,
}

/// Times are in seconds.
#[derive(Serialize)]
pub struct Pace {
    pub budget: &'static str,
    /// `None` where only `crawl_delay` and `rate` apply.
    pub concurrency: Option<u32>,
    pub factor: f64,
    pub min_delay: f64,
    pub max_delay: f64,
    pub max_wait: f64,
    pub crawl_delay: f64,
    pub rate: Option<String>,
}

impl Explanation {
    pub fn of(facts: &Facts, site: &Site) -> Self {
        let listed = if let Agent::Listed(crawler) = facts.agent { Some(crawler) } else { None };
        Self {
            crawler: facts.agent.name().map(Into::into),
            category: facts.agent.category(),
            catalogued: listed.is_some(),
            operator: listed.and_then(|crawler| crawler.operator.clone()),
            trust: facts.trust,
            evidence: None,
            site: site.label.to_string(),
            mode: site.mode,
            verdict: Verdict::Passed,
            reason: Reason::None,
            rules: Vec::new(),
            robots: None,
            pace: None,
            robots_tag: None,
        }
    }

    pub fn add(&mut self, Assessment { screening, edition, decision }: &Assessment) {
        match &decision.course {
            Course::Exempt | Course::Pass => {}
            Course::Pace(plan) => self.pace = Some(Pace::of(plan)),
            Course::Block(reason) => (self.verdict, self.reason) = (Verdict::Blocked, *reason),
        }
        self.rules = screening.rules.iter().map(|rule| RuleMatch::of(rule)).collect();
        self.robots = edition.as_deref().map(|edition| {
            let quote = |line| Some(Quote { line, text: edition.line_text(line)? });
            let (rule, crawl_delay) = (decision.robots_line.and_then(quote), decision.delay_line.and_then(quote));
            RobotsRuling { problem: problem(edition), rule, crawl_delay }
        });
        self.robots_tag = decision.robots_tag.as_ref().map(|tag| String::from_utf8_lossy(tag.as_bytes()).into());
    }
}

fn problem(edition: &Edition) -> Option<String> {
    Some(match &edition.answer().content {
        Content::File(_) => return None,
        Content::Missing { status, .. } => format!("the origin has none ({status})"),
        Content::Elsewhere => "the origin redirects to somewhere that is not followed".into(),
        Content::Html { .. } => "the origin sent a web page in its place".into(),
        Content::Unavailable => "the origin gave no usable answer; a running proxy uses its last good copy".into(),
    })
}

impl RuleMatch {
    fn of(rule: &Rule) -> Self {
        let action = rule.action.map(|action| match action {
            Action::Pace => "pace",
            Action::Allow => "allow",
            Action::Block => "block",
        });
        Self { name: rule.label.to_string(), line: rule.line, action }
    }
}

impl Pace {
    fn of(plan: &Plan) -> Self {
        Self {
            budget: match plan.holder {
                Holder::Verified(_) => "one for all its verified addresses",
                Holder::Claimant(_) => "one for this address, and one that all unverified claimants of the name share",
                Holder::ClaimantInDoubt(_) => "one that all unverified claimants of the name share",
                Holder::Unlisted(_) => "one for this address, and a wider one that all addresses of the name share",
                Holder::Address => "one for this address",
            },
            concurrency: plan.width(),
            factor: plan.pace.factor,
            min_delay: plan.pace.min_delay.as_secs_f64(),
            max_delay: plan.pace.max_delay.as_secs_f64(),
            max_wait: plan.pace.max_wait.as_secs_f64(),
            crawl_delay: plan.crawl_delay.as_secs_f64(),
            rate: plan.rate.map(|(_, rate)| format!("{}/{}", rate.count, humantime::format_duration(rate.period))),
        }
    }
}
