//! A sum that forgets.

use crate::moment::Moment;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Fading {
    sum: f64,
    at: Moment,
}

impl Fading {
    /// What is left by `now`, where each `memory` seconds leave 1/e.
    pub fn get(self, now: Moment, memory: f64) -> f64 {
        self.sum * (-now.since(self.at).as_secs_f64() / memory).exp()
    }

    /// Returns the sum as it was before.
    pub fn add(&mut self, amount: f64, now: Moment, memory: f64) -> f64 {
        let before = self.get(now, memory);
        self.set(before + amount, now);
        before
    }

    pub fn set(&mut self, sum: f64, now: Moment) {
        *self = Self { sum, at: self.at.max(now) };
    }
}
