//! The words that give away what an agent is, where the catalogue does not know it.

use std::ops::Range;

use super::Category;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// Calls itself a bot.
    Bot,
    /// Speaks of a fetcher's work.
    Purpose(Category),
    /// No browser says this.
    Tool,
    /// The end of a domain, where the agent's owner can be reached.
    Tld,
    /// `compatible`, which bots put before their name.
    Compatible,
    /// A rendering engine.
    Engine,
}

const BOT_WORDS: &[&str] = &["bot", "crawl", "spider", "scraper", "scraping", "scrapy"];

pub const WORDS: &[(Word, &[&str])] = &[
    (Word::Bot, BOT_WORDS),
    (Word::Purpose(Category::Feed), &["feed", "rss", "podcast"]),
    (Word::Purpose(Category::Monitor), &["monitor", "uptime", "healthcheck", "health check", "synthetic"]),
    (Word::Purpose(Category::Preview), &["preview", "unfurl", "oembed", "opengraph"]),
    // Browsers under remote control.
    (Word::Tool, &["headless", "phantomjs", "puppeteer", "playwright", "selenium", "cypress", "jsdom", "wkhtml"]),
    // Services that load pages to measure them.
    (Word::Tool, &["lighthouse", "ptst", "gtmetrix", "dareboost", "catchpoint", "google-", "-google"]),
    // What programs do.
    (
        Word::Tool,
        &["agent", "analy", "archiv", "audit", "capture", "check", "classif", "download", "extract", "favicon"],
    ),
    (Word::Tool, &["fetch", "index", "insight", "inspect", "optimiz", "parser", "probe", "proxy", "render", "scan"]),
    (
        Word::Tool,
        &[
            "security",
            "observator",
            "seo",
            "shot",
            "sitemap",
            "test",
            "thumb",
            "validat",
            "verif",
            "transcod",
            "translat",
            "-user",
        ],
    ),
    // What programs are made of.
    (Word::Tool, &["http", "java", "perl", "powershell", "python", "ruby/"]),
    // Text added to the engine's fixed "(KHTML, like Gecko)".
    (Word::Tool, &["gecko;"]),
    (Word::Tld, &[".com", ".net", ".org", ".io", ".ai", ".co", ".de", ".fr", ".ru", ".info"]),
    (Word::Compatible, &["compatible"]),
    (
        Word::Engine,
        &["gecko", "webkit/", "msie ", "trident/", "netfront", "presto/", "konqueror", "firefox/", "safari/", "opera"],
    ),
];

/// Browsers that do not start with `Mozilla/`.
const PLAIN_BROWSERS: &[&str] =
    &["opera/", "lynx/", "links (", "elinks", "w3m/", "dillo/", "netsurf/", "midori/", "ucweb/"];

/// Clients that fetch code and never crawl, whichever build bot runs them.
const CODE_CLIENTS: &[&str] =
    &["git/", "git-lfs/", "jgit/", "go-git/", "mercurial/", "svn/", "npm/", "pip/", "docker/"];

/// What comes before a name that is only borrowed.
const BORROWING: &[&str] =
    &["like", "following", "follows", "as", "not", "fake", "compatible with", "similar to", "based on", "emulating"];

/// How far the text round a word is read, which keeps the whole scan linear.
const REACH: usize = 96;

/// A User-Agent and one place in it.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub before: &'a [u8],
    pub text: &'a [u8],
    pub after: &'a [u8],
}

impl<'a> Place<'a> {
    pub fn new(agent: &'a [u8], span: Range<usize>) -> Self {
        let (before, rest) = agent.split_at(span.start);
        let (text, after) = rest.split_at(span.len());
        Self { before, text, after }
    }

    pub fn start(&self) -> usize {
        self.before.len()
    }

    pub fn end(&self) -> usize {
        self.before.len() + self.text.len()
    }

    pub fn starts_word(&self) -> bool {
        !self.before.last().is_some_and(u8::is_ascii_alphabetic)
    }

    pub fn ends_word(&self) -> bool {
        !self.after.first().is_some_and(u8::is_ascii_alphabetic)
    }

    /// Not the start of a longer name, as in "TeomaBar", unless a bot word stands at the joint, as in "omgilibot".
    pub fn ends_name(&self) -> bool {
        self.ends_word()
            || !self.text.last().is_some_and(u8::is_ascii_alphabetic)
            || BOT_WORDS.iter().any(|word| starts_with(self.after, word) || ends_with(self.text, word))
                && !self.bot_runs_on()
    }

    /// Letters that only happen to spell a word, as in "feedback" and "UserssearchBot".
    pub fn is_by_chance(&self) -> bool {
        starts_with(self.after, "back")
            || matches!(self.text, b"rss" | b"rsS") && !self.starts_word() && !self.ends_word()
    }

    /// A final "bot" that is only the start of another word, as in "Botanic" and "ABBOTT" but not "BotCollector".
    pub fn bot_runs_on(&self) -> bool {
        let rest = self.after.strip_prefix(b"s").unwrap_or(self.after);
        let runs_on = |next: &u8| next.is_ascii_lowercase() || next.is_ascii_uppercase() && self.text.ends_with(b"T");
        ends_with(self.text, "bot") && rest.first().is_some_and(runs_on)
    }

    /// Within a URL or an e-mail address.
    pub fn is_in_address(&self) -> bool {
        let run = self.before.iter().rev().take(REACH).take_while(|byte| !b" ;(),".contains(byte)).count();
        let head = &self.before[self.before.len() - run..];
        head.contains(&b'@')
            || head.windows(3).any(|three| three == b"://" || three == b"ww.")
            || self.after.iter().take(REACH).find(|byte| !is_name_byte(byte)) == Some(&b'@')
    }

    /// "like Googlebot", "like a Googlebot", "Googlebot-compatible", "(Googlebot like)".
    pub fn is_borrowed(&self) -> bool {
        let lead = ["a", "an", "the"].iter().find_map(|word| before_word(self.before, word)).unwrap_or(self.before);
        // In "Fern like Googlebot", it is the second name that is borrowed.
        let ends_phrase = |word: &str| {
            starts_with(self.after, word) && self.after.get(word.len()).is_none_or(|next| b");,".contains(next))
        };
        BORROWING.iter().any(|word| before_word(lead, word).is_some())
            || starts_with(self.after, "-like")
            || starts_with(self.after, "-compatible")
            || starts_with(self.after, " compatible") && !starts_with(self.after, " compatible with")
            || ends_phrase(" like")
    }

    /// Widened to the whole name that it is part of.
    pub fn token(&self, agent: &'a [u8]) -> Self {
        let back = self.before.iter().rev().take(REACH).take_while(|byte| is_name_byte(byte)).count();
        let on = self.after.iter().take(REACH).take_while(|byte| is_name_byte(byte)).count();
        Self::new(agent, self.start() - back..self.end() + on)
    }

    pub fn has_version(&self) -> bool {
        matches!(self.after, [b'/', next, ..] if next.is_ascii_alphanumeric())
    }
}

/// What precedes `word`, if that is the last word of `text`.
fn before_word<'a>(text: &'a [u8], word: &str) -> Option<&'a [u8]> {
    let gap = text.iter().rev().take(3).take_while(|byte| b" -_+:'\"".contains(byte)).count();
    let (rest, last) = text[..text.len() - gap].split_at((text.len() - gap).checked_sub(word.len())?);
    (last.eq_ignore_ascii_case(word.as_bytes()) && !rest.last().is_some_and(u8::is_ascii_alphabetic)).then_some(rest)
}

pub fn is_code_client(agent: &[u8]) -> bool {
    CODE_CLIENTS.iter().any(|name| starts_with(agent, name))
}

pub fn is_name_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.' | b'!')
}

pub fn is_plain_browser(agent: &[u8]) -> bool {
    PLAIN_BROWSERS.iter().any(|name| starts_with(agent, name))
}

pub fn starts_with(text: &[u8], word: &str) -> bool {
    text.get(..word.len()).is_some_and(|head| head.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn ends_with(text: &[u8], word: &str) -> bool {
    text.len().checked_sub(word.len()).is_some_and(|start| text[start..].eq_ignore_ascii_case(word.as_bytes()))
}
