//! One budget: what has been spent of it, and when it next allows a start.

use std::collections::VecDeque;
use std::task::Waker;
use std::time::Duration;

use super::backoff::BackOff;
use super::{Limit, Pace};
use crate::moment::Moment;

/// How long a crawler's errors and response times are remembered once they no longer hold it up.
const MEMORY: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub struct Budget {
    /// When the last request started, or would have with no slack.
    pub mark: Option<Moment>,
    /// No start before this: a pause of all lanes, or what another node has booked.
    pub due: Moment,
    pub back_off: Option<BackOff>,
    busy: u32,
    /// A hopeful guess at the next response's time, in microseconds.
    usual_micros: u32,
    /// After this it is as good as new, and may be dropped.
    pub spent_until: Moment,
    /// Boxed, as most budgets have neither.
    crowd: Option<Box<Crowd>>,
}

#[derive(Debug, Default)]
struct Crowd {
    /// When each lane that pauses by itself is free again, soonest first.
    resting: VecDeque<Moment>,
    line: VecDeque<Waiter>,
    /// Held requests that draw on this budget, whether or not they have reached its line.
    held: usize,
}

#[derive(Debug)]
struct Waiter {
    ticket: u64,
    waker: Option<Waker>,
}

impl Budget {
    /// The soonest start that is already certain. It may be later while [`Self::is_full`].
    pub fn ready_at(&self, limit: Limit) -> Moment {
        let own = match limit {
            Limit::Order => None,
            Limit::Spacing { step, slack } => self.mark.map(|mark| (mark + step).earlier_by(slack)),
            Limit::Lanes { width, .. } => self.crowd.as_ref().and_then(|crowd| {
                let free = width.checked_sub(self.busy).filter(|&free| free > 0)? as usize;
                crowd.resting.get(crowd.resting.len().checked_sub(free)?).copied()
            }),
        };
        own.unwrap_or_default().max(self.due)
    }

    /// Whether a response has to end first.
    pub fn is_full(&self, limit: Limit) -> bool {
        matches!(limit, Limit::Lanes { width, .. } if self.busy >= width)
    }

    /// How long the newest of the requests that fill it has been at the origin.
    pub fn full_for(&self, limit: Limit, now: Moment) -> Option<Duration> {
        self.mark.filter(|_| self.is_full(limit)).map(|mark| now.since(mark))
    }

    /// When a request with `ahead` others before it can hope to start.
    pub fn forecast(&self, limit: Limit, pace: &Pace, ahead: u32, now: Moment) -> Moment {
        let ready = self.ready_at(limit);
        match limit {
            Limit::Order => ready,
            Limit::Spacing { step, slack } => ready.max(now.earlier_by(slack)) + step.saturating_mul(ahead),
            Limit::Lanes { width, .. } => {
                let usual = Duration::from_micros(self.usual_micros.into());
                let pause = pace.pause(usual);
                let first = if self.is_full(limit) { now + pause } else { now };
                ready.max(first) + usual.saturating_add(pause).saturating_mul(ahead / width.max(1))
            }
        }
    }

    pub fn start(&mut self, limit: Limit, now: Moment) {
        match limit {
            Limit::Order => {}
            Limit::Spacing { step, slack } => {
                let mark = self.mark.filter(|_| !slack.is_zero()).map_or(now, |mark| now.max(mark + step));
                self.mark = Some(mark);
                self.keep_until(mark + step);
            }
            Limit::Lanes { .. } => {
                self.busy += 1;
                self.mark = Some(now);
                if let Some(crowd) = &mut self.crowd {
                    crowd.resting.drain(..crowd.resting.partition_point(|&free| free <= now));
                }
            }
        }
    }

    /// Undoes a start whose request never reached the origin.
    pub fn refund(&mut self, limit: Limit) {
        match limit {
            Limit::Order => {}
            Limit::Spacing { step, .. } => self.mark = self.mark.map(|mark| mark.earlier_by(step)),
            Limit::Lanes { .. } => self.busy = self.busy.saturating_sub(1),
        }
        self.wake_first();
    }

    /// Frees a lane, to be used again after `pause`.
    pub fn rest(&mut self, own_pause: bool, took: Duration, pause: Duration, now: Moment) {
        self.busy = self.busy.saturating_sub(1);
        // Quick to fall and slow to rise, so that one slow page turns away nobody who could have been served.
        let took = u32::try_from(took.as_micros()).unwrap_or(u32::MAX);
        self.usual_micros = took.min(self.usual_micros.saturating_add(took.saturating_sub(self.usual_micros) / 4));
        let free = now + pause;
        if pause.is_zero() {
            // Nothing is booked, as another thread's `now` may be a little behind this one.
        } else if own_pause {
            let resting = &mut self.crowd().resting;
            resting.insert(resting.partition_point(|&other| other <= free), free);
            self.keep_until(free);
        } else {
            self.postpone(free);
        }
    }

    pub fn postpone(&mut self, until: Moment) {
        self.due = self.due.max(until);
        self.keep_until(until);
    }

    pub fn set_back_off(&mut self, back_off: BackOff) {
        self.back_off = Some(back_off);
        self.keep_until(back_off.until + MEMORY);
    }

    fn keep_until(&mut self, moment: Moment) {
        self.spent_until = self.spent_until.max(moment);
    }

    /// Whether a request at the origin, or a held one, counts on it.
    pub fn is_in_use(&self) -> bool {
        self.busy > 0 || self.held() > 0
    }

    fn crowd(&mut self) -> &mut Crowd {
        self.crowd.get_or_insert_default()
    }

    pub fn held(&self) -> usize {
        self.crowd.as_ref().map_or(0, |crowd| crowd.held)
    }

    pub fn line_length(&self) -> usize {
        self.crowd.as_ref().map_or(0, |crowd| crowd.line.len())
    }

    pub fn hold(&mut self) {
        self.crowd().held += 1;
    }

    pub fn line_up(&mut self, ticket: u64) {
        self.crowd().line.push_back(Waiter { ticket, waker: None });
    }

    /// How many stand before `ticket`, if it is in this line. It is woken through `waker` from now on.
    pub fn place_of(&mut self, ticket: u64, waker: &Waker) -> Option<usize> {
        let line = &mut self.crowd.as_mut()?.line;
        let (place, waiter) = line.iter_mut().enumerate().find(|(_, waiter)| waiter.ticket == ticket)?;
        waiter.waker = Some(waker.clone());
        Some(place)
    }

    pub fn release(&mut self, ticket: u64) {
        let crowd = self.crowd();
        crowd.held = crowd.held.saturating_sub(1);
        let place = crowd.line.iter().position(|waiter| waiter.ticket == ticket);
        place.and_then(|place| crowd.line.remove(place));
        if crowd.held == 0 && crowd.resting.is_empty() {
            self.crowd = None;
        } else if place == Some(0) {
            self.wake_first();
        }
    }

    pub fn wake_first(&mut self) {
        if let Some(waker) = self.crowd.as_mut().and_then(|crowd| crowd.line.front_mut()?.waker.take()) {
            waker.wake();
        }
    }
}
