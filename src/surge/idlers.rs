//! Long polls keep a request open at no cost to the origin, and from outside they look like slow work.
//!
//! So lingering requests that are not pages are presumed idle, and left out of the load, for as long as the origin's
//! other answers bear that out.

use std::time::Duration;

use super::costs::Reading;
use super::pulse::Pulse;
use crate::moment::Moment;

const SLACK: f64 = 12.0;
const DISTRUST: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub(super) struct Idlers {
    /// How many were open when the origin last answered briskly.
    proven: f64,
    distrusted_until: Moment,
}

impl Idlers {
    pub fn has_room(&self, open: u32, now: Moment) -> bool {
        now >= self.distrusted_until && f64::from(open) < 1.5 * self.proven + SLACK
    }

    pub fn beat(&mut self, pulse: &Pulse, open: u32, overloaded: bool, now: Moment) {
        if pulse.is_brisk() {
            self.proven = f64::from(open).max(self.proven * 0.99);
        }
        if overloaded && now < self.distrusted_until {
            self.distrusted_until = now + DISTRUST;
        }
    }

    /// Takes an answer that had little known work beside it. If it was held up all the same, the idlers were at work.
    pub fn check(&mut self, reading: Reading, took: f64, pulse: &Pulse, now: Moment) {
        if took > reading.unloaded + 0.5 && reading.slowdown > 1.0 + 4.0 * pulse.variance().sqrt() {
            self.distrusted_until = now + DISTRUST;
        }
    }
}
