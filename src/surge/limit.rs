//! During an overload: how many requests may be at the origin, and when it is over.

use super::pulse::{Pulse, Tally};
use crate::moment::Moment;

/// The slowdown, as a logarithm, that the limit is steered to: just enough to show that the origin is busy.
const TARGET: f64 = 0.12;
/// One failure in a hundred weighs as much as the whole target.
const FAILURE_WEIGHT: f64 = 12.0;
/// Beats from one dip to the next.
const DIP_PERIOD: f64 = 40.0;

#[derive(Debug)]
pub(super) struct Limit {
    pub since: Moment,
    slots: f64,
    /// The workers of use, smoothed.
    busy: f64,
    /// Since the origin last failed to keep up with what is asked.
    relief: Tally,
    dip_period: u64,
}

impl Limit {
    pub fn new(pulse: &Pulse, now: Moment) -> Self {
        let busy = pulse.recent.done().max(1.0);
        // A power of two, so that nodes whose beats differ a little still dip together.
        let dip_period = (pulse.span(DIP_PERIOD, 3.0).as_nanos() as u64).next_power_of_two();
        Self { since: now, slots: busy, busy, relief: Tally::default(), dip_period }
    }

    /// The origin's size, as far as it is known.
    pub fn capacity(&self) -> f64 {
        self.slots.max(self.busy)
    }

    pub fn slots(&self, now: Moment) -> f64 {
        if self.dip_progress(now) < 1.0 { self.slots / 2.0 } else { self.slots }
    }

    /// Whether a request sent at this time met an origin with room to spare.
    pub fn was_in_dip(&self, sent: Moment) -> bool {
        sent > self.since + std::time::Duration::from_nanos(self.dip_period / 4)
            && (0.3..1.0).contains(&self.dip_progress(sent))
    }

    /// The limit is halved for an eighth of the time, to measure unloaded times afresh. Dips follow the wall clock,
    /// so all nodes before one origin dip at once.
    fn dip_progress(&self, at: Moment) -> f64 {
        (at.as_nanos() % self.dip_period) as f64 / self.dip_period as f64 * 8.0
    }

    /// Moves the limit by the last beat's answers. Returns whether the overload is over.
    pub fn beat(&mut self, pulse: &Pulse, waiting: usize, now: Moment) -> bool {
        let last = &pulse.last;
        self.busy += (last.done() - self.busy) * 0.1;

        // What a backlog from before caused is no fault of the present limit.
        let backlog = (last.load() / (1.25 * self.slots + 2.0)).max(1.0).ln();
        let slowdown = if backlog > 0.0 {
            (last.slowdown() - 2.0 * backlog).max(last.slowdown().min(TARGET))
        } else {
            last.slowdown()
        };
        let error = (TARGET - slowdown - FAILURE_WEIGHT * last.failing()).clamp(-1.0, 0.5);
        // Few answers, or scattered ones, move it less.
        let gain = ((last.answers + last.failures) * 0.004 / pulse.variance()).min(0.25);
        let is_used = last.load() > 0.7 * self.slots && !self.was_in_dip(now);
        if error < 0.0 || is_used {
            self.slots = (self.slots * (gain * error).exp()).max(1.0);
        }

        self.relief.absorb(1.0, last);
        if self.relief.seconds < pulse.span(15.0, 2.0).as_secs_f64() {
            return false;
        }
        let relief = std::mem::take(&mut self.relief);
        relief.asked() <= 1.1 * relief.done() + 0.1 && waiting as f64 <= self.capacity()
    }
}
