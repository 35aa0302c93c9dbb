//! Long polls keep a request open at no cost to the origin, and from outside they look like slow work.
//!
//! So lingering requests that are not pages are presumed idle, and left out of the load, for as long as the origin's
//! other answers bear that out.

use std::time::Duration;

use super::mode::Mode;
use super::pulse::Pulse;
use crate::moment::Moment;

/// How many may be open beyond those that have been seen to do no harm.
const SLACK: f64 = 32.0;
/// Once they have proved to be work, they count as load until this long after the overload.
const DISTRUST: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub(super) struct Idlers {
    proven: f64,
    /// Seconds of overload in a row in which answers have been very slow.
    choked: f64,
    distrusted_until: Moment,
}

impl Idlers {
    pub fn has_room(&self, open: u32, now: Moment) -> bool {
        now >= self.distrusted_until && f64::from(open) < 1.5 * self.proven + SLACK
    }

    pub fn beat(&mut self, pulse: &Pulse, mode: &Mode, now: Moment) {
        let is_very_slow = pulse.recent.slowdown() > 1.0;
        self.choked = if is_very_slow && mode.is_overloaded() { self.choked + pulse.last.seconds } else { 0.0 };
        // Slow while little known work gets done: the origin is busy with something else.
        let is_starved = is_very_slow && pulse.steady.done() < mode.capacity() / 3.0;
        if pulse.last.answers > 0.0 && !is_starved && self.choked < 1.0 {
            self.proven = pulse.last.idle().max(self.proven * pulse.fade());
        }
        // By now the limit would have cured it, if the load that it counts were the cause.
        if self.choked > pulse.span(4.0, 3.0) || (mode.is_overloaded() && now < self.distrusted_until) {
            self.distrusted_until = now + DISTRUST;
        }
    }
}
