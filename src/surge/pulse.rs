//! The origin's recent state, summed up beat by beat.
//!
//! A beat is about as long as a usual request, so the same rules fit pages of a millisecond and of 20 seconds.

use super::costs::Reading;
use super::request::Grant;
use super::tally::Tally;
use crate::moment::Moment;

const SHORTEST_BEAT: f64 = 0.05;
const LONGEST_BEAT: f64 = 10.0;
/// What each beat keeps of the earlier ones in `recent`.
const KEEP: f64 = 0.75;
/// With fewer answers than this since the start, the unloaded times are too rough to act on.
const SETTLED: f64 = 14.0;

#[derive(Debug, Default)]
pub(super) struct Pulse {
    opened: Option<Moment>,
    /// Seconds since the first request.
    pub age: f64,
    /// In seconds.
    pub beat: f64,
    /// The beat under way.
    pub open: Tally,
    pub last: Tally,
    /// About the last four beats.
    pub recent: Tally,
    /// Long enough for the costliest pages to even out.
    pub steady: Tally,
    cost: Average<32>,
    scatter: Average<200>,
    previous_slowdown: f64,
    /// By what share a route's mean time exceeds its median.
    tail: f64,
    is_slow: bool,
    /// In a row.
    failures_under_load: u32,
}

/// The mean of about the last `N` values.
#[derive(Debug, Default)]
struct Average<const N: u32> {
    mean: f64,
    count: f64,
}

impl<const N: u32> Average<N> {
    fn add(&mut self, value: f64) {
        self.count = (self.count + 1.0).min(f64::from(N));
        self.mean += (value - self.mean) / self.count;
    }
}

impl Pulse {
    pub fn asked(&mut self, unloaded: f64, by_regular: bool) {
        let work = unloaded * (1.0 + self.tail);
        self.open.work_asked += work;
        self.open.work_for_regulars += if by_regular { work } else { 0.0 };
        self.cost.add(work);
    }

    pub fn answered(&mut self, grant: &Grant, reading: Reading) {
        let open = &mut self.open;
        open.answers += 1.0;
        open.work_done += reading.unloaded * (1.0 + self.tail);
        open.weights += grant.claim.weight;
        open.weighted_slowdowns += grant.claim.weight * reading.slowdown;
        open.doubts += reading.doubt;
        open.loads += f64::from(grant.load);
        open.idlers += f64::from(grant.idle);

        // Neighbours see the same load, so unless they queue, their difference is the pages' own scatter.
        let step = reading.slowdown - std::mem::replace(&mut self.previous_slowdown, reading.slowdown);
        if !self.is_settled() || self.recent.slowdown() < 0.25 {
            self.scatter.add(step * step / 2.0);
        }
    }

    /// A full origin fails when much is in flight. One that is down, or has a broken page, fails whatever the load,
    /// and those failures cancel out.
    pub fn failed(&mut self, grant: &Grant) {
        if self.is_settled() {
            let is_under_load = f64::from(grant.load) > self.recent.load();
            self.open.failures += if is_under_load { 1.0 } else { -1.0 };
            self.failures_under_load = if is_under_load { self.failures_under_load.saturating_add(1) } else { 0 };
        }
    }

    /// Closes the beat if it is over. A usual request takes `typical` seconds.
    pub fn tick(&mut self, typical: f64, now: Moment) -> bool {
        self.beat = typical.clamp(SHORTEST_BEAT, LONGEST_BEAT);
        let seconds = now.since(*self.opened.get_or_insert(now)).as_secs_f64();
        if seconds < self.beat {
            return false;
        }
        self.opened = Some(now);
        self.age += seconds;
        if self.recent.failures < 1.0 && self.open.failures < 1.0 {
            self.failures_under_load = 0;
        }
        self.last = Tally { seconds, ..std::mem::take(&mut self.open) };
        // Silence does not wipe out the last three answers.
        let keep = KEEP.powf(seconds / self.beat).max((3.0 - self.last.answers) / self.recent.answers.max(3.0));
        self.recent.absorb(keep, &self.last);
        self.steady.absorb((-seconds / self.span(5.0, 0.5)).exp(), &self.last);

        self.tail = (self.scatter.mean.min(1.5) / 2.0).exp_m1();
        let (variance, mistrust) = (self.variance(), if self.is_young() { 0.4 } else { 0.0 });
        let margin = |tally: &Tally| 1.5 * tally.error(variance) + mistrust * tally.bias(variance);
        let shows = |tally: &Tally| tally.answers >= 2.0 && tally.slowdown() - margin(tally) > 0.35;
        self.is_slow = shows(&self.recent) || shows(&self.last);
        true
    }

    /// The work of one of the latest requests, on average.
    pub fn mean_cost(&self) -> f64 {
        self.cost.mean.max(1e-5)
    }

    /// The seconds that this many `requests` take one after another, but at least `seconds`.
    pub fn span(&self, requests: f64, seconds: f64) -> f64 {
        (requests * self.mean_cost()).max(seconds)
    }

    /// What the last beat leaves of long-term knowledge about the origin.
    pub fn fade(&self) -> f64 {
        (-self.last.seconds / self.span(100.0, 30.0)).exp()
    }

    /// How far single answers scatter round their route's time, as the variance of the logarithm. A few prove little.
    pub fn variance(&self) -> f64 {
        (self.scatter.mean + 0.5 / (1.0 + self.scatter.count)).max(0.01)
    }

    /// Answers take 40% longer than unloaded, or more, and chance does not explain it.
    pub fn is_slow(&self) -> bool {
        self.is_slow
    }

    /// The latest answers came about as fast as unloaded.
    pub fn is_brisk(&self) -> bool {
        self.last.answers > 0.0 && self.last.failing() < 0.1 && self.last.slowdown().max(self.recent.slowdown()) < 0.25
    }

    /// A third of the answers are failures, too regularly under load for chance, while others still succeed.
    pub fn is_refusing(&self) -> bool {
        self.failures_under_load >= 24 && self.recent.failing() > 0.33 && self.last.answers > 0.0
    }

    /// The first unloaded times come from the quickest answers, so they are likelier too short than too long.
    pub fn is_young(&self) -> bool {
        self.age < 3.0
    }

    pub fn is_settled(&self) -> bool {
        self.scatter.count >= SETTLED
    }

    /// The very first requests, of which some are still `working`, take well over a second each.
    /// On a site that slow, only the fastest answers
    /// are in, which makes all later ones look slow, and nobody can be asked to wait for the rest.
    pub fn is_blind(&self, working: f64) -> bool {
        self.age > 0.7 && self.scatter.count < (working.min(8.0) * self.age / 1.3).min(SETTLED)
    }
}
