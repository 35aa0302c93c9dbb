//! What the config says about robots.txt, and how it is written into the file.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use bytes::Bytes;

use super::answer::{Answer, Content};
use super::rules::Robots;
use super::syntax::{AgentLine, Document, agent_name};
use super::text;

/// What RFC 9309 makes every crawler read.
const READ_BY_ALL: usize = 500 * 1024;
/// Stands in for a removed name where the lines below it would otherwise fall to the agents above.
const NOBODY: &[u8] = b"User-agent: nobody-in-particular\n";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub ttl: Duration,
    /// Served and enforced in place of the origin's.
    pub file: Option<Bytes>,
    /// The tokens to shut out.
    pub disallow: Vec<String>,
    pub sitemaps: Vec<String>,
}

impl Settings {
    /// What is enforced where no origin can be asked.
    pub fn offline(&self) -> Robots {
        Robots::parse(&self.amend(&self.file.clone().unwrap_or_default()))
    }

    /// What stands for the origin's answer where it is not asked.
    pub fn offline_answer(&self) -> Answer {
        self.file.clone().map_or(Content::Unavailable, Content::File).into()
    }

    pub(super) fn has_additions(&self) -> bool {
        !self.disallow.is_empty() || !self.sitemaps.is_empty()
    }

    /// `file` with the additions; untouched if there are none.
    pub(super) fn amend(&self, file: &Bytes) -> Bytes {
        if !self.has_additions() {
            return file.clone();
        }
        let text = text::decode(file);
        let document = Document::parse(&text);
        let edits = self.edits(&document);
        let mut kept = Vec::with_capacity(text.len());
        for (number, line) in (1..).zip(text::lines(&text)) {
            kept.extend_from_slice(edits.get(&number).copied().unwrap_or(line));
        }
        // The group goes first, where no size limit cuts it off and no unfinished group runs into it.
        let (group, sitemaps) = (self.group(), self.sitemap_lines(&document));
        let (group, sitemaps) = (group.as_bytes(), sitemaps.as_bytes());
        let fits = group.len() + kept.len() + sitemaps.len() < READ_BY_ALL;
        paragraphs(if fits { [group, &kept, sitemaps] } else { [group, sitemaps, &kept] }).into()
    }

    fn group(&self) -> String {
        let mut seen = HashSet::new();
        let tokens = self.disallow.iter().filter(|token| seen.insert(token.to_ascii_lowercase()));
        let agents: String = tokens.map(|token| field("User-agent", token)).collect();
        if agents.is_empty() { agents } else { agents + "Disallow: /\n" }
    }

    fn sitemap_lines(&self, document: &Document) -> String {
        let mut seen: HashSet<&String> = document.sitemaps.iter().collect();
        self.sitemaps.iter().filter(|url| seen.insert(url)).map(|url| field("Sitemap", url)).collect()
    }

    /// By line number, the text that replaces a line so that the shut-out names lose their groups and
    /// everyone else keeps their rules, under both readings of a Crawl-delay.
    fn edits(&self, document: &Document) -> HashMap<u32, &'static [u8]> {
        let mut edits = HashMap::<u32, &[u8]>::new();
        if self.disallow.is_empty() {
            return edits;
        }
        let names: HashSet<String> = self.disallow.iter().map(|token| agent_name(token).to_ascii_lowercase()).collect();
        let is_shut_out = |agent: &&AgentLine| names.contains(&agent.name);
        let removed = |line: u32| (line, &b""[..]);
        // These would join the added group.
        edits.extend(document.orphans.iter().copied().map(removed));
        for group in &document.groups {
            let agents = || group.runs.iter().flat_map(|run| &run.agents);
            edits.extend(agents().filter(is_shut_out).map(|agent| removed(agent.line)));
            if agents().all(|agent| is_shut_out(&agent)) {
                edits.extend(group.runs.iter().flat_map(|run| &run.delays).map(|delay| removed(delay.line)));
                edits.extend(group.rules.iter().map(|rule| removed(rule.line)));
                continue;
            }
            let emptied = group.runs.iter().filter(|run| run.agents.iter().all(|agent| is_shut_out(&agent)));
            edits.extend(emptied.filter_map(|run| run.agents.first()).map(|agent| (agent.line, NOBODY)));
        }
        edits
    }
}

/// One line, whatever the value holds.
fn field(key: &str, value: &str) -> String {
    format!("{key}: {}\n", value.replace(char::is_control, ""))
}

/// The parts that have text, with a blank line between them.
fn paragraphs(parts: [&[u8]; 3]) -> Vec<u8> {
    let mut out = Vec::new();
    for part in parts.into_iter().filter(|part| !part.is_empty()) {
        if !out.is_empty() {
            out.extend_from_slice(if out.ends_with(b"\n") { b"\n" } else { b"\n\n" });
        }
        out.extend_from_slice(part);
    }
    out
}
