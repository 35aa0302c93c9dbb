//! The origin's recent state, summed up beat by beat.
//!
//! A beat is about as long as a usual request, so the same rules fit pages of a millisecond and of 20 seconds.
//! Work is in unloaded seconds. Work per second is thus a number of busy workers, and compares with requests in flight.

use std::time::Duration;

use super::costs::Reading;
use crate::moment::Moment;

/// What each beat keeps of the earlier ones in `recent`.
const KEEP: f64 = 0.75;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub seconds: f64,
    pub answers: f64,
    /// Failures that came with more in flight than good answers did.
    pub failures: f64,
    slowdown: f64,
    load: f64,
    work_asked: f64,
    work_done: f64,
}

impl Tally {
    /// The mean logarithm of how many times longer answers took than unloaded.
    pub fn slowdown(&self) -> f64 {
        self.slowdown / self.answers.max(1e-9)
    }

    /// The mean of what was in flight when the answered requests were sent.
    pub fn load(&self) -> f64 {
        self.load / self.answers.max(1e-9)
    }

    /// The workers needed to serve all that was asked for.
    pub fn asked(&self) -> f64 {
        self.work_asked / self.seconds.max(1e-9)
    }

    /// The workers that were of use.
    pub fn done(&self) -> f64 {
        self.work_done / self.seconds.max(1e-9)
    }

    pub fn failing(&self) -> f64 {
        self.failures / (self.failures + self.answers).max(1e-9)
    }

    /// Adds `next` to the share `keep` of this.
    pub fn absorb(&mut self, keep: f64, next: &Self) {
        *self = Self {
            seconds: self.seconds * keep + next.seconds,
            answers: self.answers * keep + next.answers,
            failures: self.failures * keep + next.failures,
            slowdown: self.slowdown * keep + next.slowdown,
            load: self.load * keep + next.load,
            work_asked: self.work_asked * keep + next.work_asked,
            work_done: self.work_done * keep + next.work_done,
        };
    }
}

#[derive(Debug, Default)]
pub(super) struct Pulse {
    open: Tally,
    opened: Option<Moment>,
    previous_slowdown: f64,
    variance: f64,
    readings: f64,
    /// The length of a beat, in seconds.
    pub beat: f64,
    pub last: Tally,
    /// About the last four beats.
    pub recent: Tally,
}

impl Pulse {
    pub fn asked(&mut self, work: f64) {
        self.open.work_asked += work;
    }

    pub fn answered(&mut self, reading: Reading, load: u32) {
        self.open.answers += 1.0;
        self.open.slowdown += reading.slowdown;
        self.open.load += f64::from(load);
        self.open.work_done += reading.unloaded;
        // Neighbours see the same load, so their difference is the pages' own scatter.
        let step = reading.slowdown - std::mem::replace(&mut self.previous_slowdown, reading.slowdown);
        self.readings = (self.readings + 1.0).min(200.0);
        self.variance += (step * step / 2.0 - self.variance) / self.readings;
    }

    pub fn failed(&mut self, load: u32) {
        if self.recent.answers > 0.0 && f64::from(load) > self.recent.load() {
            self.open.failures += 1.0;
        }
    }

    /// Closes the beat if it is over.
    pub fn tick(&mut self, typical: f64, now: Moment) -> bool {
        self.beat = typical.clamp(0.05, 10.0);
        let seconds = now.since(*self.opened.get_or_insert(now)).as_secs_f64();
        if seconds < self.beat {
            return false;
        }
        self.last = Tally { seconds, ..std::mem::take(&mut self.open) };
        self.recent.absorb(KEEP.powf(seconds / self.beat), &self.last);
        self.opened = Some(now);
        true
    }

    /// `beats` beats, but at least `seconds`.
    pub fn span(&self, beats: f64, seconds: f64) -> Duration {
        Duration::from_secs_f64((beats * self.beat).max(seconds))
    }

    /// The work asked for in the last beat or, if that is more, already in this one.
    pub fn asking(&self) -> f64 {
        self.recent.asked().max(self.open.work_asked / self.beat)
    }

    /// How far single answers scatter round their route's time, as the variance of the logarithm.
    pub fn variance(&self) -> f64 {
        self.variance.max(0.01)
    }

    /// Answers take half as long again as unloaded, and chance does not explain it.
    pub fn is_slow(&self) -> bool {
        self.recent.answers >= 2.0 && self.recent.slowdown() - self.error() > 0.4
    }

    /// The latest answers came about as fast as unloaded.
    pub fn is_brisk(&self) -> bool {
        self.last.answers > 0.0 && self.last.failing() < 0.1 && self.last.slowdown().max(self.recent.slowdown()) < 0.25
    }

    fn error(&self) -> f64 {
        (self.variance() / self.recent.answers).sqrt()
    }
}
