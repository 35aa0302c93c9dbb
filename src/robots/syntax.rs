//! A file's lines as groups, read by the `robotstxt` crate's parser.

use std::time::Duration;

use robotstxt::RobotsParseHandler;

use super::path::{escape, leading_escape};
use super::text;

/// Longer delays are read as this, so that no later sum overflows.
const LONGEST_DELAY: Duration = Duration::from_secs(365 * 86_400);

#[derive(Default)]
pub(super) struct Document {
    pub groups: Vec<Group>,
    /// Lines with a rule or Crawl-delay that come before any User-agent, and so bind nobody.
    pub orphans: Vec<u32>,
    pub sitemaps: Vec<String>,
}

/// A group as RFC 9309 reads it: only a rule ends its list of agents.
#[derive(Default)]
pub(super) struct Group {
    /// Never empty. Parsers that let a Crawl-delay end the list give the rules to the last run alone.
    pub runs: Vec<Run>,
    pub rules: Vec<RuleLine>,
}

/// User-agent lines with no Crawl-delay between them, and the Crawl-delays below them.
#[derive(Default)]
pub(super) struct Run {
    pub agents: Vec<AgentLine>,
    pub delays: Vec<DelayLine>,
}

pub(super) struct AgentLine {
    pub line: u32,
    /// In lower case.
    pub name: String,
}

pub(super) struct DelayLine {
    pub line: u32,
    pub delay: Option<Duration>,
}

pub(super) struct RuleLine {
    pub line: u32,
    pub allows: bool,
    pub pattern: String,
}

impl Document {
    /// `text` is already decoded. Lines count from 1, as `text::lines` splits them.
    pub(super) fn parse(text: &[u8]) -> Self {
        let mut document = Self::default();
        robotstxt::parse_robotstxt(&safe_for_parser(text), &mut document);
        document
    }

    fn add_rule(&mut self, line: u32, allows: bool, pattern: &str) {
        match self.groups.last_mut() {
            Some(group) => group.rules.push(RuleLine { line, allows, pattern: pattern.to_owned() }),
            None => self.orphans.push(line),
        }
    }

    fn add_delay(&mut self, line: u32, value: &str) {
        match self.groups.last_mut().and_then(|group| group.runs.last_mut()) {
            Some(run) => run.delays.push(DelayLine { line, delay: parse_delay(value) }),
            None => self.orphans.push(line),
        }
    }
}

impl RobotsParseHandler for Document {
    fn handle_robots_start(&mut self) {}

    fn handle_robots_end(&mut self) {}

    fn handle_user_agent(&mut self, line: u32, value: &str) {
        let mut group = self.groups.pop_if(|group| group.rules.is_empty()).unwrap_or_default();
        let mut run = group.runs.pop_if(|run| run.delays.is_empty()).unwrap_or_default();
        run.agents.push(AgentLine { line, name: agent_name(value).to_ascii_lowercase() });
        group.runs.push(run);
        self.groups.push(group);
    }

    fn handle_allow(&mut self, line: u32, pattern: &str) {
        self.add_rule(line, true, pattern);
    }

    fn handle_disallow(&mut self, line: u32, pattern: &str) {
        self.add_rule(line, false, pattern);
    }

    fn handle_sitemap(&mut self, _line: u32, url: &str) {
        self.sitemaps.push(url.to_owned());
    }

    fn handle_unknown_action(&mut self, line: u32, key: &str, value: &str) {
        let key = key.to_ascii_lowercase();
        let resembles = |word: &str, slips: usize| {
            key.len().abs_diff(word.len()) <= slips && strsim::osa_distance(&key, word) <= slips
        };
        if resembles("crawl-delay", 2) {
            self.add_delay(line, value);
        } else if resembles("user-agent", 1) {
            self.handle_user_agent(line, value);
        } else if resembles("disallow", 1) {
            self.add_rule(line, false, value);
        }
    }
}

/// The parser panics on long lines that are not ASCII, misreads indented lines that lack a colon, and
/// drops a stray `%` from a line that has a lower-case escape. This leaves it none of those.
fn safe_for_parser(text: &[u8]) -> String {
    let mut safe = String::with_capacity(text.len());
    for line in text::lines(text) {
        let mut rest = line.trim_ascii();
        while let [first, after @ ..] = rest {
            // Text pasted from a web page has no-break spaces.
            if let Some(after) = rest.strip_prefix("\u{a0}".as_bytes()) {
                safe.push(' ');
                rest = after;
                continue;
            }
            let (escaped, after) = match leading_escape(rest) {
                Some(byte) => (Some(byte), &rest[3..]),
                None => (Some(*first).filter(|byte| !byte.is_ascii()), after),
            };
            match escaped {
                Some(byte) => safe.extend(escape(byte).map(char::from)),
                None => safe.push(char::from(*first)),
            }
            rest = after;
        }
        safe.push('\n');
    }
    safe
}

/// The name in a User-agent value or a crawler's token, without a version or remark; `*` for everyone.
pub(super) fn agent_name(value: &str) -> &str {
    let value = value.trim_ascii();
    if matches!(value.as_bytes(), [b'*'] | [b'*', b' ' | b'\t', ..]) {
        return "*";
    }
    let end = value.bytes().position(|byte| matches!(byte, b'/' | b'(' | b'[' | b';' | b',' | b'*'));
    let name = value[..end.unwrap_or(value.len())].trim_ascii_end();
    match name.rsplit_once(' ') {
        Some((product, last)) if is_version(last) => product.trim_ascii_end(),
        _ => name,
    }
}

fn is_version(word: &str) -> bool {
    word.contains('.') && word.trim_start_matches(['v', 'V', '.']).starts_with(|c: char| c.is_ascii_digit())
}

/// Seconds, with a decimal point or comma, or another unit where one is written.
fn parse_delay(value: &str) -> Option<Duration> {
    let value = value.replace(',', ".").to_ascii_lowercase();
    let is_numeric = |c: char| c.is_ascii_digit() || matches!(c, '.' | 'e' | '+' | '-');
    let (number, rest) = value.split_at(value.find(|c| !is_numeric(c)).unwrap_or(value.len()));
    let unit = match rest.trim().trim_end_matches('.') {
        "ms" | "msec" | "millisecond" | "milliseconds" => 0.001,
        "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hour" | "hours" => 3600.0,
        _ => 1.0,
    };
    let seconds = number.parse::<f64>().ok()? * unit;
    Duration::try_from_secs_f64(seconds.min(LONGEST_DELAY.as_secs_f64())).ok()
}
