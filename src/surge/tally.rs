//! What was asked and answered in a span of time.
//!
//! Work is in unloaded seconds. Work per second is thus a number of busy workers, and compares with requests in flight.

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub seconds: f64,
    pub work_asked: f64,
    /// The part of it that is known to come from regulars.
    pub work_for_regulars: f64,
    pub work_done: f64,
    pub answers: f64,
    /// Failures that came with more in flight than good answers did, less those that did not.
    pub failures: f64,
    // The rest are sums over the answers.
    pub weights: f64,
    pub weighted_slowdowns: f64,
    pub doubts: f64,
    pub loads: f64,
    pub idlers: f64,
}

fn ratio(sum: f64, count: f64) -> f64 {
    sum / count.max(1e-9)
}

impl Tally {
    /// The mean logarithm of how many times longer answers took than unloaded.
    pub fn slowdown(&self) -> f64 {
        ratio(self.weighted_slowdowns, self.weights)
    }

    /// The standard error of `slowdown`: from the `variance` of single answers, and from that of the unloaded times.
    pub fn error(&self, variance: f64) -> f64 {
        ratio(variance * (1.0 + self.doubts), self.answers).sqrt()
    }

    /// The part of that error which more answers do not lessen.
    pub fn bias(&self, variance: f64) -> f64 {
        ratio(variance * self.doubts, self.answers).sqrt()
    }

    /// The mean of what was in flight when the answered requests were sent.
    pub fn load(&self) -> f64 {
        ratio(self.loads, self.answers)
    }

    /// The mean of the idle requests that were open then.
    pub fn idle(&self) -> f64 {
        ratio(self.idlers, self.answers)
    }

    /// The workers needed to serve all that was asked for.
    pub fn asked(&self) -> f64 {
        ratio(self.work_asked, self.seconds)
    }

    /// The work asked for, where regulars count for no more than the others. A rush of regulars is no flood.
    pub fn work_of_surge(&self) -> f64 {
        self.work_asked.min(2.0 * (self.work_asked - self.work_for_regulars))
    }

    /// The workers that were of use.
    pub fn done(&self) -> f64 {
        ratio(self.work_done, self.seconds)
    }

    pub fn failing(&self) -> f64 {
        let failures = self.failures.max(0.0);
        ratio(failures, failures + self.answers)
    }

    /// Adds `next` to the share `keep` of this.
    pub fn absorb(&mut self, keep: f64, next: &Self) {
        *self = Self {
            seconds: self.seconds * keep + next.seconds,
            work_asked: self.work_asked * keep + next.work_asked,
            work_for_regulars: self.work_for_regulars * keep + next.work_for_regulars,
            work_done: self.work_done * keep + next.work_done,
            answers: self.answers * keep + next.answers,
            failures: self.failures * keep + next.failures,
            weights: self.weights * keep + next.weights,
            weighted_slowdowns: self.weighted_slowdowns * keep + next.weighted_slowdowns,
            doubts: self.doubts * keep + next.doubts,
            loads: self.loads * keep + next.loads,
            idlers: self.idlers * keep + next.idlers,
        };
    }
}
