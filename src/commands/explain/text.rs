//! An explanation in words.

use std::time::Duration;

use super::explanation::{Explanation, Pace, Quote, RuleMatch};
use crate::identity::Class;
use crate::policy::{Mode, Reason};
use crate::replay::report::printable;

impl Explanation {
    pub fn text(&self) -> String {
        let trust = self.trust.map(|trust| {
            format!("{}: {}", trust.as_str(), self.evidence.as_deref().unwrap_or("an unlisted name cannot be checked"))
        });
        let sections = [
            ("Verdict", self.verdict_lines()),
            ("Client", vec![self.client()]),
            ("Trust", Vec::from_iter(trust)),
            ("Site", vec![self.site.clone()]),
            ("Rules", self.rules.iter().map(RuleMatch::text).collect()),
            ("robots.txt", self.robots_lines()),
            ("Pace", self.pace.as_ref().map(Pace::lines).unwrap_or_default()),
            ("Header", Vec::from_iter(self.robots_tag.as_ref().map(|tag| format!("X-Robots-Tag: {tag}")))),
        ];
        let mut text = String::new();
        for (mut heading, lines) in sections {
            for line in lines {
                text += &format!("{:12}{}\n", std::mem::take(&mut heading), printable(&line));
            }
        }
        text
    }

    fn verdict_lines(&self) -> Vec<String> {
        let verdict = match self.reason {
            Reason::RobotsTxt => "passed: everyone gets robots.txt, from crawlgate's copy",
            Reason::Rule => "blocked (403, rule): a rule of the config blocks it",
            Reason::Impostor => "blocked (403, impostor): it is not the crawler that it names",
            Reason::Disallowed => "blocked (403, disallowed): robots.txt disallows this path",
            _ if self.is_exempt() => "passed: a rule of the config skips every check",
            _ if self.pace.is_some() => "passed, if it keeps the pace below",
            _ => "passed, with no pacing",
        };
        let observes = (self.mode == Mode::Observe).then_some("in observe mode this is only logged, and all is served");
        [verdict].into_iter().chain(observes).map(Into::into).collect()
    }

    fn is_exempt(&self) -> bool {
        self.rules.last().is_some_and(|rule| rule.action == Some("allow"))
    }

    fn client(&self) -> String {
        let kind = match self.category.class() {
            Class::Browser => return "a browser: the User-Agent is a browser's, and names no bot".into(),
            Class::Tool => return "a tool: neither a browser nor a crawler, such as a script, an app or git".into(),
            Class::Crawler => "crawler",
            Class::Fetcher => "fetcher that acts for a person",
        };
        let operator = self.operator.as_ref().map(|operator| format!(" ({operator})")).unwrap_or_default();
        let why =
            if self.catalogued { "the User-Agent has its catalogued name" } else { "unlisted, but calls itself a bot" };
        let (name, category) = (self.crawler.as_deref().unwrap_or_default(), self.category.as_str());
        format!("{name}{operator}, a {kind}, category {category}: {why}")
    }

    fn robots_lines(&self) -> Vec<String> {
        let Some(robots) = &self.robots else {
            return vec![match self.reason {
                _ if self.crawler.is_none() => "does not bind browsers and tools".into(),
                Reason::Disallowed => "the whole server has opted out, with SurveyBot_IgnoreIP".into(),
                _ => "not needed for this verdict".into(),
            }];
        };
        let quote = |Quote { line, text }: &Quote| format!("line {line}: {text}");
        let unmatched = robots.problem.is_none().then(|| "no line that binds it matches this path".into());
        let lines = [robots.problem.clone(), robots.rule.as_ref().map(quote).or(unmatched)];
        lines.into_iter().flatten().chain(robots.crawl_delay.as_ref().map(quote)).collect()
    }
}

impl RuleMatch {
    fn text(&self) -> String {
        format!("{} (line {}): {}", self.name, self.line, self.action.unwrap_or("changes settings"))
    }
}

impl Pace {
    fn lines(&self) -> Vec<String> {
        let span = |seconds| humantime::format_duration(Duration::from_secs_f64(seconds));
        let lanes = self.concurrency.map(|lanes| {
            let (least, most) = (span(self.min_delay), span(self.max_delay));
            format!("{lanes} at a time, each followed by {} times its response time ({least} to {most})", self.factor)
        });
        let lines = [
            lanes,
            (self.crawl_delay > 0.0).then(|| format!("at least {} between starts", span(self.crawl_delay))),
            self.rate.as_ref().map(|rate| format!("at most {rate}")),
            Some(format!("an early request is held for up to {}, or else gets 429", span(self.max_wait))),
            Some(format!("budget: {}", self.budget)),
        ];
        lines.into_iter().flatten().collect()
    }
}
