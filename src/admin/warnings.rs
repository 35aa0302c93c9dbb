//! What the traffic says is wrong with the deployment.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use serde::Serialize;

use crate::identity::{Agent, Crawler, Doubt};
use crate::moment::Moment;
use crate::policy::{Judgement, Reason, Verdict};
use crate::record::Record;

const HOUR: Duration = Duration::from_secs(3600);
/// How long a warning outlasts its last cause.
const LINGER: Duration = Duration::from_secs(600);
/// A crawler that was refused and has not come back is given up for gone after this long.
const FORGET: Duration = Duration::from_secs(24 * 3600);

pub const UNDECLARED_PROXY: &str = "undeclared-proxy";
pub const PRIVATE_ADDRESS: &str = "private-address";
pub const SEARCH_REFUSED: &str = "search-refused";

#[derive(Serialize)]
pub struct Warning {
    pub kind: &'static str,
    pub message: String,
}

/// One address of a batch for each kind of doubt.
#[derive(Default)]
pub struct Doubts {
    proxy: Option<IpAddr>,
    private: Option<(IpAddr, Arc<Crawler>)>,
}

#[derive(Default)]
pub struct Warnings {
    proxy: Standing,
    private: Standing,
    /// By the name of a verified search crawler.
    spells: BTreeMap<String, Spell>,
}

/// One warning, which is logged once an hour while its cause recurs.
struct Standing {
    latest: Option<(Moment, String)>,
    is_new: bool,
    budget: DefaultDirectRateLimiter,
}

/// A run of refusals. It ends when the crawler has been served and [`LINGER`] has passed without another.
#[derive(Default)]
struct Spell {
    /// The first refusal and the last.
    span: Option<(Moment, Moment)>,
    served_since: bool,
    warning: Standing,
}

impl Doubts {
    pub fn note(&mut self, record: &Record) {
        match (record.client.doubt, record.agent) {
            (Some(Doubt::UndeclaredProxy), _) => self.proxy = Some(record.client.ip),
            (Some(Doubt::PrivateAddress), Agent::Listed(crawler)) if self.private.is_none() => {
                self.private = Some((record.client.ip, crawler.clone()));
            }
            _ => {}
        }
    }
}

impl Default for Standing {
    fn default() -> Self {
        Self { latest: None, is_new: false, budget: RateLimiter::direct(Quota::per_hour(NonZeroU32::MIN)) }
    }
}

impl Standing {
    fn raise(&mut self, message: String, now: Moment) {
        (self.latest, self.is_new) = (Some((now, message)), true);
    }

    fn shown(&self, kind: &'static str, linger: Duration, now: Moment) -> Option<Warning> {
        let (_, message) = self.latest.as_ref().filter(|(raised, _)| now.since(*raised) < linger)?;
        Some(Warning { kind, message: message.clone() })
    }

    fn due(&mut self, kind: &'static str, now: Moment) -> Option<Warning> {
        (std::mem::take(&mut self.is_new) && self.budget.check().is_ok()).then(|| self.shown(kind, LINGER, now))?
    }
}

impl Spell {
    /// How long after its last refusal it ends.
    fn linger(&self) -> Duration {
        if self.served_since { LINGER } else { FORGET }
    }
}

impl Warnings {
    pub fn absorb(&mut self, doubts: Doubts, now: Moment) {
        if let Some(ip) = doubts.proxy {
            let message = format!(
                "{ip} looks like a proxy, but its clients' addresses are not being read, so crawlers behind it cannot \
                 be verified. If it is yours, list it in `trusted_proxies`, and check that `client_ip_header` is the \
                 header that it sets."
            );
            self.proxy.raise(message, now);
        }
        if let Some((ip, crawler)) = doubts.private {
            let message = format!(
                "A request as {} came from the private address {ip}, where no claim can be checked. If a proxy or \
                 load balancer stands in front, list it in `trusted_proxies` and have it send the client's address.",
                crawler.name
            );
            self.private.raise(message, now);
        }
    }

    pub fn search_engine_judged(&mut self, name: &str, site: &str, judgement: Judgement, now: Moment) {
        match (judgement.verdict, judgement.reason) {
            // Neither says whether it gets its pages.
            (Verdict::Blocked, _) | (_, Reason::RobotsTxt) => {}
            (Verdict::Passed | Verdict::Held, _) => {
                if let Some(spell) = self.spells.get_mut(name) {
                    spell.served_since = true;
                }
            }
            (Verdict::Refused, reason) => {
                let spell = self.spells.entry(name.into()).or_default();
                let ongoing = spell.span.filter(|(_, last)| now.since(*last) < spell.linger());
                let first = ongoing.map_or(now, |(first, _)| first);
                (spell.span, spell.served_since, spell.warning.latest) = (Some((first, now)), false, None);
                if now.since(first) >= HOUR {
                    let message = format!(
                        "{name}, a verified search crawler, has had requests refused for {} minutes (lately on site \
                         `{site}`, for `{}`). Search engines drop pages that stay refused for days. Ease its pace with \
                         a rule, or shorten its Crawl-delay.",
                        now.since(first).as_secs() / 60,
                        reason.as_str(),
                    );
                    spell.warning.raise(message, now);
                }
            }
        }
    }

    pub fn active(&self, now: Moment) -> Vec<Warning> {
        let doubts =
            [self.proxy.shown(UNDECLARED_PROXY, LINGER, now), self.private.shown(PRIVATE_ADDRESS, LINGER, now)];
        let spells = self.spells.values().map(|spell| spell.warning.shown(SEARCH_REFUSED, spell.linger(), now));
        spells.chain(doubts).flatten().collect()
    }

    /// Those that should be logged now.
    pub fn due(&mut self, now: Moment) -> Vec<Warning> {
        let doubts = [self.proxy.due(UNDECLARED_PROXY, now), self.private.due(PRIVATE_ADDRESS, now)];
        self.spells.values_mut().map(|spell| spell.warning.due(SEARCH_REFUSED, now)).chain(doubts).flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REFUSED: Judgement = Judgement { verdict: Verdict::Refused, reason: Reason::Pace };

    fn minute(minutes: u64) -> Moment {
        Moment::from_secs(minutes * 60)
    }

    fn after(events: impl IntoIterator<Item = (u64, Judgement)>) -> Warnings {
        let mut warnings = Warnings::default();
        for (at, judgement) in events {
            warnings.search_engine_judged("Googlebot", "example.org", judgement, minute(at));
        }
        warnings
    }

    #[test]
    fn an_hour_of_refusals_warns_even_if_some_requests_pass() {
        let events = |until| (0..=until).flat_map(|at| [(at, REFUSED), (at, Judgement::PASSED)]);
        assert!(after(events(59)).active(minute(59)).is_empty());
        let warnings = after(events(60));
        assert!(warnings.active(minute(69))[0].message.contains("Googlebot"));
        assert!(warnings.active(minute(70)).is_empty());
    }

    #[test]
    fn a_crawler_that_comes_seldom_and_is_always_refused_warns() {
        let robots = Verdict::Passed.because(Reason::RobotsTxt);
        let warnings = after([(0, REFUSED), (39, robots), (40, REFUSED), (80, REFUSED)]);
        assert_eq!(warnings.active(minute(200)).len(), 1);
    }

    #[test]
    fn refusals_far_apart_with_service_between_do_not_warn() {
        let warnings = after((0..10).flat_map(|turn| [(turn * 20, REFUSED), (turn * 20 + 1, Judgement::PASSED)]));
        assert!(warnings.active(minute(181)).is_empty());
    }

    #[test]
    fn a_warning_that_recurs_is_logged_once() {
        let mut warnings = Warnings::default();
        let mut logged = 0;
        for _ in 0..100 {
            warnings.absorb(Doubts { proxy: Some([192, 0, 2, 1].into()), private: None }, minute(0));
            logged += warnings.due(minute(0)).len();
        }
        assert_eq!((logged, warnings.active(minute(9)).len(), warnings.active(minute(10)).len()), (1, 1, 0));
    }
}
