//! Reads a User-Agent in one pass, for the catalogue's names and for telling words at once.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::automaton::Automaton;
use aho_corasick::dfa::DFA;
use aho_corasick::{Anchored, BuildError};
use memchr::memchr;

use super::words::{Place, WORDS, Word, ends_with, is_code_client, is_plain_browser, starts_with};
use super::{Agent, Category, Class, Crawler, product};

/// Of names, and of bot words. Reading the text round one is slow beside the scan, and no honest agent has so many.
const MAX_EXAMINED: usize = 32;

/// A text that marks a crawler's User-Agent.
#[derive(Debug)]
pub struct Mark {
    pub text: String,
    pub fit: Fit,
    pub crawler: Arc<Crawler>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// Not as part of another name: "YouBot" is not in "ShowyouBot", nor "Teoma" in "TeomaBar".
    Word,
    /// As a plain substring.
    Anywhere,
    /// At the start, in the same letter case.
    Start,
}

#[derive(Debug)]
enum Pattern {
    Name(Mark),
    Word(Word),
}

#[derive(Debug)]
pub struct Classifier {
    automaton: DFA,
    patterns: Vec<Pattern>,
}

impl Classifier {
    pub fn new(marks: Vec<Mark>) -> Result<Self, BuildError> {
        let words = || WORDS.iter().flat_map(|(word, texts)| texts.iter().map(move |text| (*word, *text)));
        let texts = marks.iter().map(|mark| mark.text.as_str()).chain(words().map(|(_, text)| text));
        let automaton = DFA::builder().ascii_case_insensitive(true).prefilter(false).build(texts)?;
        let patterns = marks.into_iter().map(Pattern::Name).chain(words().map(|(word, _)| Pattern::Word(word)));
        Ok(Self { automaton, patterns: patterns.collect() })
    }

    pub fn identify(&self, agent: &[u8], acts_for_app: bool) -> Agent {
        let mut reading = Reading { agent, ..Reading::default() };
        let Ok(mut state) = self.automaton.start_state(Anchored::No) else { return Agent::Tool };
        for (end, &byte) in (1..).zip(agent) {
            state = self.automaton.next_state(Anchored::No, state, byte);
            if !self.automaton.is_special(state) {
                continue;
            }
            // Longest first, so a name is seen before the "bot" that ends it.
            for index in 0..self.automaton.match_len(state) {
                let id = self.automaton.match_pattern(state, index);
                let place = Place::new(agent, end - self.automaton.pattern_len(id)..end);
                match &self.patterns[id] {
                    Pattern::Name(mark) => reading.see_name(mark, place),
                    Pattern::Word(word) => reading.see_word(*word, place),
                }
            }
        }
        reading.conclude(acts_for_app)
    }
}

/// How surely a catalogued name is the agent's own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    /// A fetcher's name in a link.
    Mentioned,
    /// A link that the catalogue takes as a mark, such as yandex.com/bots.
    Linked,
    Stated,
    Leading,
}

struct Claim<'a> {
    mark: &'a Mark,
    /// The greatest wins: standing, length, the configuration's own, position.
    rank: (Standing, usize, bool, Reverse<usize>),
}

#[derive(Default)]
struct Reading<'a> {
    agent: &'a [u8],
    claim: Option<Claim<'a>>,
    /// From the first borrowed name to the end of the comment that holds the last.
    borrowed: Option<Range<usize>>,
    borrowed_name_end: usize,
    /// The best of the names that hold a bot word, and its rank.
    bot: Option<(u8, Place<'a>)>,
    links_to_bot_page: bool,
    purpose: Option<Category>,
    says_compatible: bool,
    gives_contact: bool,
    /// Where the last word ends that no browser says.
    odd_until: usize,
    has_engine: bool,
    names_examined: usize,
    bot_words_examined: usize,
}

impl<'a> Reading<'a> {
    fn see_name(&mut self, mark: &'a Mark, place: Place<'a>) {
        let fits = match mark.fit {
            Fit::Word => place.starts_word() && place.ends_name(),
            Fit::Anywhere => true,
            Fit::Start => place.start() == 0 && place.text == mark.text.as_bytes(),
        };
        if !fits || self.names_examined == MAX_EXAMINED {
            return;
        }
        self.names_examined += 1;
        if self.is_borrowed(place) || place.is_borrowed() {
            // The bot word in "AdsBot-Google" is seen before the name.
            self.bot.take_if(|(_, bot)| bot.end() > place.start());
            self.borrowed_name_end = place.token(self.agent).end();
            let end = place.end() + memchr(b')', place.after).unwrap_or(place.after.len());
            self.borrowed.get_or_insert(place.start()..end).end = end;
            self.odd_until = usize::MAX;
            return;
        }
        let standing = if place.start() == 0 {
            Standing::Leading
        } else if !place.is_in_address() {
            Standing::Stated
        } else if mark.fit == Fit::Anywhere || mark.text.contains('.') {
            Standing::Linked
        } else if mark.crawler.category.class() == Class::Fetcher {
            Standing::Mentioned
        } else {
            return;
        };
        let rank = (standing, place.text.len(), mark.fit == Fit::Anywhere, Reverse(place.start()));
        if self.claim.as_ref().is_none_or(|claim| rank > claim.rank) {
            self.claim = Some(Claim { mark, rank });
        }
    }

    fn see_word(&mut self, word: Word, place: Place<'a>) {
        match word {
            Word::Engine => self.has_engine = true,
            Word::Tool => self.odd_until = self.odd_until.max(place.end()),
            Word::Tld => {
                self.gives_contact |= place.before.last().is_some_and(u8::is_ascii_alphanumeric) && place.ends_word();
            }
            Word::Compatible => {
                let rest = place.after.strip_prefix(b";").unwrap_or(place.after).trim_ascii_start();
                self.says_compatible |= !starts_with(rest, "msie ") && !starts_with(rest, "konqueror");
            }
            Word::Purpose(category) => {
                if !place.is_by_chance() {
                    self.purpose.get_or_insert(category);
                    self.odd_until = self.odd_until.max(place.end());
                }
            }
            Word::Bot if self.bot_words_examined == MAX_EXAMINED => {}
            Word::Bot => self.see_bot_word(place),
        }
    }

    fn see_bot_word(&mut self, place: Place<'a>) {
        self.bot_words_examined += 1;
        // Cubot makes phones, and apps name the maker in many places.
        let is_phone =
            ends_with(place.before, "cu") && Place::new(self.agent, place.start() - 2..place.end()).starts_word();
        if is_phone || place.bot_runs_on() || place.start() < self.borrowed_name_end {
            return;
        }
        if place.is_in_address() {
            self.links_to_bot_page |= !self.is_borrowed(place);
            return;
        }
        let token = place.token(self.agent);
        let rank = if token.start() == 0 { 2 } else { u8::from(token.has_version()) };
        if self.bot.is_none_or(|(best, _)| rank > best) {
            self.bot = Some((rank, token));
        }
    }

    fn conclude(self, acts_for_app: bool) -> Agent {
        let introduces_itself = self.says_compatible || self.gives_contact || self.links_to_bot_page;
        let bot = self.bot.filter(|(rank, bot)| *rank > 0 || introduces_itself || !self.is_device_name(bot.end()));
        let bot = bot.map(|(_, bot)| bot);
        if let Some(Claim { mark, rank: (standing, _, configured, Reverse(start)) }) = self.claim {
            // "OtherBot (compatible; Googlebot/2.1)" has said who it is.
            let outranked = |bot: Place| match standing {
                Standing::Mentioned => true,
                Standing::Stated => bot.end() < start && !product::is_generic(bot.text),
                Standing::Linked | Standing::Leading => false,
            };
            if configured || !bot.is_some_and(outranked) {
                return match mark.crawler.category {
                    Category::Browser => Agent::Browser,
                    Category::Tool => Agent::Tool,
                    _ => Agent::Listed(mark.crawler.clone()),
                };
            }
        }
        if bot.is_some() || self.links_to_bot_page {
            if acts_for_app || is_code_client(self.agent) {
                return Agent::Tool;
            }
            let category = self.purpose.unwrap_or(Category::Other);
            let own_part = self.borrowed.and_then(|span| self.agent.get(..span.start)).unwrap_or(self.agent);
            return Agent::Unlisted { name: product::name(own_part, bot), category };
        }
        let looks_right = self.has_engine && starts_with(self.agent, "mozilla/") || is_plain_browser(self.agent);
        let is_odd = self.odd_until > 0 && !self.is_device_name(self.odd_until);
        if looks_right && !introduces_itself && !is_odd { Agent::Browser } else { Agent::Tool }
    }

    fn is_borrowed(&self, place: Place) -> bool {
        self.borrowed.as_ref().is_some_and(|span| place.start() < span.end)
    }

    /// Whether a word that ends here is in Android's first comment, where makers put any model name they like.
    fn is_device_name(&self, end: usize) -> bool {
        self.agent.get(..end).is_some_and(|before| {
            memchr(b')', before).is_none() && before.windows(7).any(|word| word.eq_ignore_ascii_case(b"android"))
        })
    }
}
