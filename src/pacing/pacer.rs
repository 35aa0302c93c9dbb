//! Starting and ending turns.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::backoff::{AilingHosts, BackOff};
use super::budget::Budget;
use super::ledger::{Books, Ledger};
use super::{Bound, Claim, Lanes, Limit, Plan, Ticket};
use crate::fingerprint::Fingerprint;
use crate::moment::Moment;

pub struct Pacer {
    pub(super) ledger: Ledger,
    pub(super) ailing: AilingHosts,
    pub(super) held: AtomicUsize,
    pub(super) max_held: usize,
    pub(super) tickets: AtomicU64,
}

#[derive(Debug)]
pub enum Arrival {
    Go(Turn),
    Hold(Ticket),
    Refused(Refusal),
}

/// The right to be at the origin. It goes back through [`Pacer::finish`] or [`Pacer::refund`].
#[derive(Debug)]
#[must_use]
pub struct Turn {
    pub plan: Plan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub bound: Bound,
    pub retry_after: Duration,
}

/// Until when a request must wait, and for what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delay {
    pub until: Moment,
    pub bound: Bound,
}

/// What became of a request at the origin.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub started: Moment,
    /// From the request sent to the response header.
    pub took: Duration,
    /// `None`: the connection failed or timed out.
    pub status: Option<u16>,
    pub retry_after: Duration,
}

/// What enforcing would have done to a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rehearsal {
    Passed,
    Held(Bound, Duration),
    Refused(Refusal),
}

#[derive(Clone, Copy, Debug)]
pub struct PacerStats {
    pub budgets: usize,
    pub evicted: u64,
    pub held: usize,
}

impl Delay {
    pub(super) fn none(now: Moment) -> Self {
        Self { until: now, bound: Bound::Pace }
    }

    pub(super) fn extend(&mut self, until: Moment, bound: Bound) {
        if until > self.until {
            *self = Self { until, bound };
        }
    }

    pub(super) fn refusal(self, now: Moment) -> Refusal {
        Refusal { bound: self.bound, retry_after: self.until.since(now) }
    }
}

impl Outcome {
    fn asks_to_back_off(&self) -> bool {
        matches!(self.status, None | Some(429 | 502..=504))
    }
}

impl Pacer {
    /// At most `max_held` requests wait at once.
    pub fn new(max_held: usize) -> Self {
        let (ledger, ailing, held, tickets) = Default::default();
        Self { ledger, ailing, held, max_held, tickets }
    }

    pub fn arrive(&self, plan: &Plan, now: Moment) -> Arrival {
        let (claims, mut books) = (plan.claims(), self.ledger.open(plan, now));
        let is_clear = |claim: &Claim| {
            books.find(&claim.key).is_none_or(|budget| {
                budget.line_length() == 0
                    && !budget.is_full(claim.limit)
                    && self.delay(plan, claim, budget).until <= now
            })
        };
        if claims.iter().all(is_clear) {
            return Arrival::Go(charge(&mut books, plan, &claims, now));
        }
        self.line_up(&mut books, plan, &claims, now).map_or_else(Arrival::Refused, Arrival::Hold)
    }

    /// The soonest start that one budget is already certain of.
    pub(super) fn delay(&self, plan: &Plan, claim: &Claim, budget: &Budget) -> Delay {
        let mut delay = Delay { until: budget.ready_at(claim.limit), bound: claim.bound() };
        if let Some(back_off) = budget.back_off.filter(|it| it.stands(self.ailing.episode(plan.host))) {
            delay.extend(back_off.until, Bound::BackOff);
        }
        delay
    }

    /// Ends a turn, and starts the pause that its response earned. Returns the end of the back-off, if it earned one.
    pub fn finish(&self, turn: Turn, outcome: &Outcome, now: Moment) -> Option<Moment> {
        let plan = &turn.plan;
        self.settle(&mut self.ledger.open(plan, now), plan, outcome, now)
    }

    fn settle(&self, books: &mut Books, plan: &Plan, outcome: &Outcome, now: Moment) -> Option<Moment> {
        let failed = outcome.asks_to_back_off() && plan.lanes != Lanes::Unlimited;
        let episode = failed.then(|| self.ailing.failed(plan.host));
        let mut backs_off_until = None;
        for claim in plan.claims() {
            let episode = episode.filter(|_| claim.backs_off());
            let budget = if episode.is_some() { Some(books.entry(&claim.key)) } else { books.find(&claim.key) };
            let Some(budget) = budget else { continue };
            match claim.limit {
                Limit::Lanes { own_pauses, .. } => {
                    budget.rest(own_pauses, outcome.took, plan.pace.pause(outcome.took), now)
                }
                // A request that queued for the origin after its turn came started that much later.
                Limit::Spacing { slack: Duration::ZERO, .. } => {
                    budget.mark = budget.mark.map(|mark| mark.max(outcome.started))
                }
                _ => {}
            }
            if let Some(episode) = episode {
                let back_off = BackOff::after(budget.back_off, episode, outcome, &plan.pace, now);
                backs_off_until = backs_off_until.max(Some(back_off.until));
                budget.set_back_off(back_off);
            } else if let Some(back_off) = &mut budget.back_off {
                back_off.break_run();
            }
            // The pause may put a held request's turn out of reach.
            budget.wake_first();
        }
        backs_off_until
    }

    /// Gives back a turn whose request never reached the origin.
    pub fn refund(&self, turn: Turn, now: Moment) {
        let mut books = self.ledger.open(&turn.plan, now);
        for claim in turn.plan.claims() {
            if let Some(budget) = books.find(&claim.key) {
                budget.refund(claim.limit);
            }
        }
    }

    /// To be told of every response to anyone: a page ends the host's back-offs.
    pub fn responded(&self, host: Fingerprint, status: u16) {
        if status < 400 {
            self.ailing.served(host);
        }
    }

    /// Books a request that has already been served as if it had been paced, for observe mode and replays.
    pub fn rehearse(&self, plan: &Plan, outcome: &Outcome) -> Rehearsal {
        let arrived = outcome.started;
        let (claims, mut books) = (plan.claims(), self.ledger.open(plan, arrived));
        let mut delay = Delay::none(arrived);
        for claim in &claims {
            if let Some(budget) = books.find(&claim.key) {
                let own = self.delay(plan, claim, budget);
                delay.extend(own.until, own.bound);
            }
        }
        let wait = delay.until.since(arrived);
        if wait > plan.pace.max_wait {
            return Rehearsal::Refused(delay.refusal(arrived));
        }
        let Turn { .. } = charge(&mut books, plan, &claims, delay.until);
        self.settle(&mut books, plan, outcome, delay.until + outcome.took);
        if wait.is_zero() { Rehearsal::Passed } else { Rehearsal::Held(delay.bound, wait) }
    }

    pub fn stats(&self) -> PacerStats {
        let (budgets, evicted) = self.ledger.counts();
        PacerStats { budgets, evicted, held: self.held.load(Relaxed) }
    }
}

pub(super) fn charge(books: &mut Books, plan: &Plan, claims: &[Claim], now: Moment) -> Turn {
    for claim in claims.iter().filter(|claim| claim.limit.binds()) {
        books.entry(&claim.key).start(claim.limit, now);
    }
    Turn { plan: *plan }
}
