//! Which of an origin's answers holds, and when to ask again.

use std::time::Duration;

use super::answer::{Answer, Content};
use crate::moment::Moment;

const RETRY: Duration = Duration::from_secs(5);
/// A maintenance page passes; HTML for longer than this means that the site has no file any more.
const HTML_GRACE: Duration = Duration::from_secs(86_400);
/// A fetch that has not reported by then is lost. Six requests that each time out take less.
const FETCH_DEADLINE: Duration = Duration::from_secs(90);

/// The history of one site's fetches.
#[derive(Clone, Debug)]
pub struct Record {
    answer: Answer,
    answered: Moment,
    last_started: Moment,
    last_finished: Moment,
    /// No fetch starts before this: one is under way, or was put off.
    quiet_until: Moment,
    failing: bool,
    html_since: Option<Moment>,
}

impl Default for Record {
    /// Nothing is known, and a fetch is due.
    fn default() -> Self {
        Self {
            answer: Content::Unavailable.into(),
            answered: Moment::EPOCH,
            last_started: Moment::EPOCH,
            last_finished: Moment::EPOCH,
            quiet_until: Moment::EPOCH,
            failing: true,
            html_since: None,
        }
    }
}

impl Record {
    /// The answer that is served and enforced.
    pub fn answer(&self) -> &Answer {
        &self.answer
    }

    /// Holds `other`'s bytes in place of its own equal ones, so that sites with one file keep it once.
    pub fn share(&mut self, other: &Answer) {
        if self.answer == *other {
            self.answer = other.clone();
        }
    }

    pub fn age(&self, now: Moment) -> Duration {
        now.since(self.answered)
    }

    /// No fetch has ended yet.
    pub fn is_new(&self) -> bool {
        self.last_finished == Moment::EPOCH
    }

    /// Whether the latest fetch failed.
    pub fn is_failing(&self) -> bool {
        self.failing
    }

    pub fn expires(&self, ttl: Duration) -> Moment {
        self.last_finished + if self.failing { RETRY.min(ttl) } else { ttl }
    }

    pub fn is_stale(&self, now: Moment, ttl: Duration, last_reload: Moment) -> bool {
        now >= self.expires(ttl) || self.last_started < last_reload
    }

    pub fn wants_fetch(&self, now: Moment, ttl: Duration, last_reload: Moment) -> bool {
        now >= self.quiet_until && self.is_stale(now, ttl, last_reload)
    }

    pub fn put_off(&mut self, until: Moment) {
        self.quiet_until = until;
    }

    pub fn start(&mut self, now: Moment) {
        self.last_started = now;
        self.quiet_until = now + FETCH_DEADLINE;
    }

    pub fn finish(&mut self, answer: Answer, now: Moment) {
        self.last_finished = now;
        self.quiet_until = now;
        self.failing = answer.is_failure();
        let replaces_good_copy = match answer.content {
            Content::Unavailable => false,
            Content::Html { .. } => now.since(*self.html_since.get_or_insert(now)) >= HTML_GRACE,
            Content::File(_) | Content::Missing { .. } | Content::Elsewhere => {
                self.html_since = None;
                true
            }
        };
        if replaces_good_copy || self.answer.is_failure() {
            self.answer = answer;
            self.answered = now;
        }
    }
}
