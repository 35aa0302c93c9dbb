//! Times in an overload when the limit is halved, so that unloaded times can be measured afresh.

use std::ops::Range;
use std::time::Duration;

use super::pulse::Pulse;
use crate::moment::Moment;

/// The share of the time that is spent in dips.
const LENGTH: f64 = 0.125;

#[derive(Debug)]
pub(super) struct Dips {
    /// An overload begins with a dip, which teaches from when the origin has worked off its backlog.
    first: Range<Moment>,
    /// Later ones follow the wall clock, so all nodes before one origin dip at once. In nanoseconds.
    period: u64,
}

impl Dips {
    pub fn new(pulse: &Pulse) -> Self {
        // A power of two, so that nodes which see slightly different costs agree on it.
        let period = ((pulse.span(20.0, 3.0).min(3600.0) * 1e9) as u64).next_power_of_two();
        Self { first: Moment::NEVER..Moment::NEVER, period }
    }

    /// In seconds.
    pub fn period(&self) -> f64 {
        self.period as f64 / 1e9
    }

    pub fn backlog_is_gone(&mut self, pulse: &Pulse, now: Moment) {
        if self.first.start == Moment::NEVER {
            self.first = now..now + Duration::from_secs_f64(pulse.span(10.0, 1.5).min(60.0));
        }
    }

    pub fn is_on(&self, now: Moment) -> bool {
        now < self.first.end || self.phase(now) < LENGTH
    }

    pub fn is_first_over(&self, at: Moment) -> bool {
        at > self.first.end
    }

    /// Whether a dip had had time to take effect.
    pub fn was_deep(&self, at: Moment) -> bool {
        self.first.contains(&at) || (self.is_first_over(at) && (LENGTH / 3.0..LENGTH).contains(&self.phase(at)))
    }

    fn phase(&self, at: Moment) -> f64 {
        (at.as_nanos() % self.period) as f64 / self.period as f64
    }
}
