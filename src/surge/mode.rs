//! Who has room at the origin, in calm and in overload.

use super::costs::Lesson;
use super::limit::Limit;
use super::load::{Counter, Load};
use super::pulse::Pulse;
use super::queue::Lane;
use super::request::Grant;
use super::watch::Watch;
use crate::moment::Moment;

#[derive(Debug)]
pub(super) enum Mode {
    Calm(Watch),
    Overloaded(Limit),
}

impl Mode {
    pub fn is_overloaded(&self) -> bool {
        matches!(self, Self::Overloaded(_))
    }

    /// The origin's workers, as far as they are known.
    pub fn capacity(&self) -> f64 {
        match self {
            Self::Calm(watch) => watch.workers(),
            Self::Overloaded(limit) => limit.capacity(),
        }
    }

    /// The requests that may be in flight, unless there is no limit now.
    pub fn limit(&self, pulse: &Pulse, now: Moment) -> Option<f64> {
        match self {
            Self::Calm(watch) => watch.is_surging(pulse).then(|| watch.ceiling(pulse)),
            Self::Overloaded(limit) => Some(limit.slots(now)),
        }
    }

    /// If a request in this lane can go now, how it is to be counted.
    pub fn room(&self, lane: Lane, load: &Load, pulse: &Pulse, now: Moment) -> Option<Counter> {
        let Some(limit) = self.limit(pulse, now) else { return Some(Counter::Working) };
        let (working, reserved) = (f64::from(load.working()), f64::from(load.reserved()));
        match (self, lane) {
            (Self::Calm(_), _) if working < limit => Some(Counter::Working),
            (Self::Calm(_), Lane::Regular) => Some(Counter::Reserved),
            (Self::Calm(_), Lane::Modest) if reserved < limit / 4.0 => Some(Counter::Reserved),
            // In a rush of regulars, newcomers are not kept out by those who passed the ceiling.
            (Self::Calm(_), _) => (working - reserved < limit && !pulse.is_slow()).then_some(Counter::Working),
            // Regulars queue only behind a great backlog, since the capacity may well be underrated.
            (_, Lane::Regular) => (working < 4.0 * self.capacity() + 64.0).then_some(Counter::Working),
            (_, Lane::Modest) if reserved < self.capacity() / 2.0 + 1.0 => Some(Counter::Reserved),
            _ => (working + 0.5 <= limit).then_some(Counter::Working),
        }
    }

    /// How far the answer to this request shows its route's unloaded time.
    pub fn lesson(&self, grant: &Grant, pulse: &Pulse, any_waiting: bool) -> Lesson {
        let slowdown = pulse.recent.slowdown().max(0.0);
        match self {
            // Up to eight in flight always teach, as after a start in a flood there is nothing better.
            Self::Calm(watch) if (any_waiting || watch.is_flooded(pulse)) && grant.load > 8 && slowdown > 0.1 => {
                Lesson::Loaded { slowdown }
            }
            Self::Calm(_) if slowdown > 0.3 && grant.load > 2 && pulse.is_settled() => Lesson::Suspect,
            Self::Calm(_) => Lesson::Calm,
            Self::Overloaded(limit) if limit.had_room(grant, pulse) => Lesson::Dip { period: limit.dips.period() },
            Self::Overloaded(_) => Lesson::Loaded { slowdown },
        }
    }
}
