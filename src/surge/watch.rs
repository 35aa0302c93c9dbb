//! While the origin is calm: tells a flood from a rush, a short peak, a stall or a slower release.

use super::pulse::{Pulse, Tally};
use crate::moment::Moment;

/// Requests that may always be in flight beyond what the origin has been seen to take.
const SLACK: f64 = 12.0;
/// Seconds over which `proven` and `usual` fade.
const MEMORY: f64 = 20.0;
/// Beats in a row that a backlog must stand.
const STANDING: u32 = 3;
/// Seconds of work for the whole origin below which a backlog is no overload, however many requests it holds.
const SHORT_BACKLOG: f64 = 0.3;

#[derive(Debug, Default)]
pub(super) struct Watch {
    /// The most that was lately in flight with no harm.
    proven: f64,
    /// The workers that are usually busy.
    usual: f64,
    standing: u32,
    peak: f64,
    strain: Option<Strain>,
}

/// A time in which the origin has been slow, with much in flight.
#[derive(Debug)]
struct Strain {
    since: Moment,
    tally: Tally,
    /// The requests present, and the workers of use, in the first stretch.
    mark: Option<(f64, f64)>,
}

impl Watch {
    pub fn after_overload(capacity: f64) -> Self {
        Self { proven: capacity, usual: capacity / 2.0, ..Self::default() }
    }

    /// Past this, a sudden crowd waits here until the origin has shown that it can take more. Once a flood is in the
    /// origin's own queue, nobody can be put ahead of it.
    pub fn ceiling(&self) -> f64 {
        2.0 * self.proven + SLACK
    }

    pub fn allow(&mut self, load: f64) {
        self.proven = self.proven.max(load);
    }

    pub fn is_surging(&self, pulse: &Pulse) -> bool {
        pulse.asking() > 1.5 * self.usual
    }

    /// Whether the origin is overloaded, given the requests that are `present`: at the origin, or waiting for it.
    pub fn beat(&mut self, pulse: &Pulse, present: f64, waiting: bool, typical: f64, now: Moment) -> bool {
        let fade = (-pulse.last.seconds / pulse.span(40.0, MEMORY).as_secs_f64()).exp();
        self.usual = self.usual * fade + pulse.last.done() * (1.0 - fade);
        self.proven *= fade;
        if pulse.is_brisk() {
            self.allow(pulse.last.load());
        }

        let workers = pulse.recent.done().max(self.usual).max(1.0);
        let backlog = present > 3.0 * workers + 1.5 * SLACK && present * typical / workers > SHORT_BACKLOG;
        let stands = backlog && present >= 0.95 * self.peak;
        (self.standing, self.peak) = if stands { (self.standing + 1, self.peak.max(present)) } else { (0, present) };

        let flooded = self.standing >= STANDING && pulse.is_slow() && (waiting || self.is_surging(pulse));
        let refusing = pulse.last.answers > 0.0 && pulse.recent.failures >= 12.0 && pulse.recent.failing() > 0.3;
        self.falls_behind(pulse, present, backlog, now) || flooded || refusing
    }

    /// With no surge to blame, slow answers may only mean a slower site. Then the requests in flight level off. In an
    /// overload they go on growing, and no more gets done for it.
    fn falls_behind(&mut self, pulse: &Pulse, present: f64, backlog: bool, now: Moment) -> bool {
        if !backlog || pulse.is_brisk() {
            self.strain = None;
            return false;
        }
        let strain = self.strain.get_or_insert(Strain { since: now, tally: Tally::default(), mark: None });
        strain.tally.absorb(1.0, &pulse.last);
        if now.since(strain.since) < pulse.span(20.0, 1.5) {
            return false;
        }
        let done = std::mem::take(&mut strain.tally).done();
        strain.since = now;
        match strain.mark {
            Some((was_present, was_done)) if done < 1.25 * was_done => present > 1.5 * was_present && pulse.is_slow(),
            _ => {
                strain.mark = Some((present, done));
                false
            }
        }
    }
}
