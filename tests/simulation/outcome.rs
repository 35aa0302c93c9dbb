//! What became of everyone.

use crawlgate::surge::{Change, Observed};

use crate::scenario::Scenario;
use crate::traffic::{Visit, Who};
use crate::world::HOP;

pub struct Fate {
    pub visit: Visit,
    /// From the click to a good answer; infinite if none came.
    pub took: f64,
    /// From the click to the last moment in a gate's queue.
    pub held: f64,
    pub refusals: u32,
    pub observed: Option<Observed>,
    pub node: usize,
}

impl Fate {
    pub fn new(visit: Visit) -> Self {
        Self { visit, took: f64::INFINITY, held: 0.0, refusals: 0, observed: None, node: 0 }
    }

    fn idle(&self) -> f64 {
        self.visit.work + 3.0 * HOP
    }
}

pub struct Outcome {
    pub scenario: Scenario,
    pub fates: Vec<Fate>,
    pub changes: Vec<(f64, Change)>,
}

pub const PEOPLE: &[Who] = &[Who::Regular, Who::FirstTimer];

impl Outcome {
    /// Leaves out the visits before `at`.
    pub fn since(mut self, at: f64) -> Self {
        self.fates.retain(|fate| fate.visit.at >= at);
        self
    }

    pub fn of(&self, who: &[Who]) -> impl Iterator<Item = &Fate> {
        self.fates.iter().filter(move |fate| who.contains(&fate.visit.who))
    }

    pub fn share(&self, who: &[Who], holds: impl Fn(&Fate) -> bool) -> f64 {
        1.0 - self.of(who).filter(|fate| !holds(fate)).count() as f64 / self.of(who).count().max(1) as f64
    }

    /// The share served within a second of their idle time, or on a slow site within five cheap pages of it.
    pub fn prompt(&self, who: &[Who]) -> f64 {
        self.share(who, |fate| fate.took < fate.idle() + (5.0 * self.scenario.cheap).max(1.0))
    }

    pub fn answered(&self, who: Who) -> f64 {
        self.share(&[who], |fate| fate.took.is_finite())
    }

    /// A quantile of people's times, over the same on an idle origin.
    pub fn slowdown(&self, quantile: f64) -> f64 {
        let pick = |time: fn(&Fate) -> f64| {
            let mut times: Vec<_> = self.of(PEOPLE).map(time).collect();
            times.sort_by(f64::total_cmp);
            times[(quantile * (times.len() - 1) as f64) as usize]
        };
        pick(|fate| fate.took) / pick(Fate::idle)
    }

    /// The share of the origin that did work for those whom `counts` picks, from `from` to the end.
    pub fn busy(&self, from: f64, counts: impl Fn(&Fate) -> bool) -> f64 {
        let period = from..self.scenario.seconds;
        let done = |fate: &&Fate| fate.visit.who != Who::Poller && period.contains(&(fate.visit.at + fate.took));
        let work: f64 = self.fates.iter().filter(done).filter(|fate| counts(fate)).map(|fate| fate.visit.work).sum();
        work / (period.end - period.start) / self.scenario.workers as f64
    }
}
