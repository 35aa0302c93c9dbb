//! During an overload: how many requests may be at the origin, and when it is over.

use super::dips::Dips;
use super::pulse::Pulse;
use super::request::Grant;
use super::tally::Tally;
use crate::moment::Moment;

/// The slowdown, as a logarithm, that the limit is steered to: just enough to show that the origin is busy.
const TARGET: f64 = 0.07;
/// One failure in 300 weighs as much as a slowdown of a tenth.
const FAILURE_WEIGHT: f64 = 30.0;

#[derive(Debug)]
pub(super) struct Limit {
    pub since: Moment,
    slots: f64,
    /// The workers of use: now, and at best lately.
    busy: f64,
    best: f64,
    pub dips: Dips,
    trial: Tally,
    /// The load and the slowdown before the cuts that are on trial.
    before_cuts: Option<(f64, f64)>,
    demand: Tally,
    demand_fitted: bool,
}

impl Limit {
    /// Starts from the `workers` that the origin is known to have, or those that its slowdown implies.
    pub fn new(workers: f64, pulse: &Pulse, now: Moment) -> Self {
        let recent = &pulse.recent;
        let busy = workers.max(recent.done());
        let implied = recent.load() / recent.slowdown().max(0.0).exp();
        Self {
            since: now,
            slots: implied.min(2.0 * busy).max(busy),
            busy,
            best: workers,
            dips: Dips::new(pulse),
            trial: Tally::default(),
            before_cuts: None,
            demand: Tally::default(),
            demand_fitted: false,
        }
    }

    /// The origin's size, as far as it is known.
    pub fn capacity(&self) -> f64 {
        self.slots.max(self.busy).max(0.5 * self.best)
    }

    pub fn slots(&self, now: Moment) -> f64 {
        if self.dips.is_on(now) { self.slots / 2.0 } else { self.slots }
    }

    /// Whether this request met an origin with room to spare.
    pub fn had_room(&self, grant: &Grant, pulse: &Pulse) -> bool {
        let (load, usual_load) = (f64::from(grant.load), pulse.steady.load());
        // Once the limit has shut the flood out altogether, the quieter moments are as unloaded as it gets.
        let has_bottomed_out = self.slots < (0.4 * self.best).max(1.5).min(0.6 * usual_load);
        (self.dips.was_deep(grant.sent) && load <= 0.75 * self.capacity() + 1.0)
            || (has_bottomed_out && self.dips.is_first_over(grant.sent) && load <= 0.8 * usual_load)
    }

    /// Moves the limit by the last beat's answers.
    pub fn steer(&mut self, pulse: &Pulse, working: f64, now: Moment) {
        let last = &pulse.last;
        self.busy += (last.done() - self.busy) * (last.seconds / pulse.span(8.0, 0.5)).min(1.0);
        self.best = (self.best * pulse.fade()).max(self.busy);
        if working <= self.slots + 1.0 || now.since(self.since).as_secs_f64() > pulse.span(8.0, 1.0) {
            self.dips.backlog_is_gone(pulse, now);
        }

        // Were the target within the error of the unloaded times, an idle origin could look slow.
        let target = TARGET + (0.6 * pulse.steady.bias(pulse.variance())).min(0.15);
        // What a backlog from before caused is no fault of the present limit.
        let from_before = 2.0 * (last.load() / (1.25 * self.slots + 3.0)).max(1.0).ln();
        let slowdown = (last.slowdown() - from_before).max(last.slowdown().min(target));
        let error = (target - slowdown - FAILURE_WEIGHT * last.failing()).clamp(-2.0, 0.5);
        // Few answers, or scattered ones, move it less. So do slow ones, as its effect shows only when they end.
        let by_evidence = 0.03 * (last.answers + last.failures.abs()) / pulse.variance().sqrt();
        let gain = by_evidence.min(0.4 * last.seconds / pulse.span(1.0, last.seconds));
        let is_in_use = last.load() > 0.7 * self.slots && !self.dips.is_on(now);
        if error < 0.0 || is_in_use {
            self.slots = (self.slots * (gain * error).exp()).max(1.0);
        }
    }

    /// If cutting the load has not made answers faster, the origin is not queueing: it has become slower. Then the cuts
    /// are undone, and this returns how many times slower it is.
    pub fn judge_cuts(&mut self, pulse: &Pulse) -> Option<f64> {
        self.trial.absorb(1.0, &pulse.last);
        // Enough answers to know their slowdown within about a tenth.
        if self.trial.answers < 12.0 + 60.0 * pulse.variance() || self.trial.seconds < pulse.span(2.0, 0.2) {
            return None;
        }
        let trial = std::mem::take(&mut self.trial);
        let (load, slowdown) = (trial.load(), trial.slowdown());
        match self.before_cuts {
            _ if slowdown < 0.45 => self.before_cuts = None,
            Some((was_load, was_slowdown)) if (slowdown - was_slowdown).abs() < 0.2 => {
                if load < 0.6 * was_load {
                    (self.slots, self.before_cuts) = (was_load.min(2.0 * load), None);
                    return Some(slowdown.exp());
                }
            }
            _ => self.before_cuts = Some((load, slowdown)),
        }
        None
    }

    /// Whether demand has fitted the origin for two seconds with room to spare, or else for twice as long.
    pub fn is_over(&mut self, pulse: &Pulse, waiting: f64) -> bool {
        self.demand.absorb(1.0, &pulse.last);
        if self.demand.seconds < pulse.span(10.0, 2.0) {
            return false;
        }
        let demand = std::mem::take(&mut self.demand);
        let fits = demand.asked() <= (1.1 * demand.done()).max(0.95 * self.best) && waiting <= 4.0 * self.best + 20.0;
        let fitted_before = std::mem::replace(&mut self.demand_fitted, fits);
        fits && (fitted_before || demand.asked() < 0.6 * self.best)
    }
}
