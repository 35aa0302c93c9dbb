//! Sorts a request that may find no room into its lane.

use quick_cache::unsync::Cache;

use super::costs::Quote;
use super::fading::Fading;
use super::mode::Mode;
use super::pulse::Pulse;
use super::queue::Lane;
use super::request::{Kind, Request};
use super::shares::Shares;
use super::visitors::{self, History, Visitors};
use crate::moment::Moment;

/// When full, cohorts that were seen only once go first.
const COHORTS: usize = 4096;
/// How many usual requests one visitor may ask for at once: a page with all its assets. More while the origin is calm.
const BURST: f64 = 48.0;
const CALM_BURST: f64 = 128.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Sorted {
    pub lane: Lane,
    /// Within a lane, the lighter go first.
    pub weight: f64,
    /// Its cohort or route has no part in the flood.
    pub is_minor: bool,
    /// A second try, whose demand was counted at the first.
    pub is_retry: bool,
}

#[derive(Debug)]
pub(super) struct Triage {
    pub visitors: Visitors,
    /// Whether each cohort has been seen twice. Until then it is pooled, so that invented agents are all one.
    cohorts: Cache<u64, bool>,
    first_tries: Shares,
    retries: Shares,
    services: Shares,
    crawlers: Shares,
    /// The work that regulars ask for.
    regulars: Fading,
    /// The share of its allowance that a visitor gets.
    ration: f64,
}

impl Triage {
    pub fn new() -> Self {
        Self {
            visitors: Visitors::new(),
            cohorts: Cache::new(COHORTS),
            first_tries: Shares::new(),
            retries: Shares::new(),
            services: Shares::new(),
            crawlers: Shares::new(),
            regulars: Fading::default(),
            ration: 1.0,
        }
    }

    pub fn flows(&self) -> usize {
        [&self.first_tries, &self.retries, &self.services, &self.crawlers].into_iter().map(Shares::len).sum()
    }

    pub fn sort(&mut self, request: &Request, quote: Quote, mode: &Mode, pulse: &Pulse, now: Moment) -> Sorted {
        // However costly its pages, a visitor may have a few.
        let charge = quote.seconds.min(8.0 * pulse.beat);
        let (history, spent) = self.visitors.charge(request.client(), request.pass.is_some(), charge, now);
        let is_retry = history == History::Returned;
        let cohort = self.cohort(request.cohort, is_retry);
        let (capacity, memory) = (mode.capacity(), memory(pulse));

        // History counts only within one visitor's share, which is all that a shared pass or address earns.
        let burst = if mode.is_overloaded() { BURST } else { CALM_BURST };
        let allowance = (burst * pulse.beat).max(capacity / 20.0 * visitors::MEMORY);
        let history = match history {
            _ if spent > allowance => History::None,
            History::Served if spent > allowance * self.ration => {
                request.pass.map_or(History::None, |_| History::Returned)
            }
            history => history,
        };

        let is_regular = history == History::Served || (history == History::Asked && !mode.is_overloaded());
        let (crowd, lane) = match request.kind {
            Kind::Crawler => (&mut self.crawlers, Lane::Crawler),
            _ if is_regular => {
                self.regulars.add(quote.seconds, now, memory);
                return Sorted { lane: Lane::Regular, weight: spent, is_minor: true, is_retry };
            }
            Kind::Service => (&mut self.services, Lane::Bulk),
            Kind::Page if history == History::Returned => (&mut self.retries, Lane::Bulk),
            Kind::Page => (&mut self.first_tries, Lane::Stranger),
        };
        let demand = crowd.charge(cohort, quote, memory, now);
        let is_minor = demand.is_minor(capacity);
        let is_modest = lane == Lane::Bulk && (is_minor || demand.is_of_small_crowd(capacity, pulse.steady.asked()));
        Sorted { lane: if is_modest { Lane::Modest } else { lane }, weight: demand.weight(), is_minor, is_retry }
    }

    /// A scraper that reuses its addresses becomes many regulars. If they fill the origin, the greediest lose that rank.
    pub fn beat(&mut self, mode: &Mode, pulse: &Pulse, working: f64, now: Moment) {
        let (capacity, memory) = (mode.capacity(), memory(pulse));
        let is_crowded = self.regulars.get(now, memory) / memory > 0.6 * capacity && working > 1.25 * capacity + 3.0;
        let step = if is_crowded { 0.9 } else { 1.005 };
        self.ration = if mode.is_overloaded() { (self.ration * step).clamp(0.05, 1.0) } else { 1.0 };
    }

    fn cohort(&mut self, cohort: u64, is_retry: bool) -> Option<u64> {
        let seen = self.cohorts.get(&cohort).copied();
        let is_common = seen.is_some_and(|is_common| is_common || !is_retry);
        if seen != Some(is_common) {
            self.cohorts.insert(cohort, is_common);
        }
        is_common.then_some(cohort)
    }
}

/// Seconds over which demand is measured.
fn memory(pulse: &Pulse) -> f64 {
    pulse.span(10.0, 2.0)
}
