//! Holding an early request.
//!
//! It passes the lines of its budgets one after another, and keeps the front of each until it starts.
//! So only one request of an address stands in a shared line at a time, and addresses take turns.

use std::sync::atomic::Ordering::Relaxed;
use std::task::Waker;
use std::time::Duration;

use super::ledger::Books;
use super::pacer::charge;
use super::{Bound, Claim, Delay, Holder, Key, Pacer, Plan, Refusal, Turn, Who};
use crate::moment::Moment;

const MAX_HELD_PER_ADDRESS: usize = 512;
const MAX_HELD_PER_NAME: usize = 2048;
/// A back-off can end early and wakes nobody when it does, so a request that waits for one looks this often.
const BACK_OFF_RECHECK: Duration = Duration::from_millis(200);
const BOOKING_GRACE: Duration = Duration::from_millis(500);

/// A place in line. It goes back through [`Pacer::start`] or [`Pacer::leave`].
#[derive(Debug)]
#[must_use]
pub struct Ticket {
    pub plan: Plan,
    /// What it was last seen to wait for.
    pub bound: Bound,
    pub deadline: Moment,
    /// How much longer it may stand behind requests that only wait for the other nodes' word.
    grace: Duration,
    number: u64,
    /// How many lines it has joined.
    joined: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Ready,
    /// Ask again then, or when woken.
    Wait(Moment),
    Refused(Refusal),
}

impl Pacer {
    /// Lines up even where the way is clear, so that other nodes can be asked before the turn is taken.
    pub fn join(&self, plan: &Plan, now: Moment) -> Result<Ticket, Refusal> {
        let ticket = self.line_up(&mut self.ledger.open(plan, now), plan, &plan.claims(), now)?;
        Ok(Ticket { grace: BOOKING_GRACE, ..ticket })
    }

    pub(super) fn line_up(
        &self,
        books: &mut Books,
        plan: &Plan,
        claims: &[Claim],
        now: Moment,
    ) -> Result<Ticket, Refusal> {
        let forecast = self.forecast(books, plan, claims, now);
        let deadline = now + plan.pace.max_wait;
        if forecast.until > deadline || !self.has_room(books, plan, claims) {
            return Err(refusal(books, plan, claims, forecast, now));
        }
        self.held.fetch_add(1, Relaxed);
        let number = self.tickets.fetch_add(1, Relaxed);
        claims.iter().for_each(|claim| books.entry(&claim.key).hold());
        claims.iter().take(1).for_each(|first| books.entry(&first.key).line_up(number));
        Ok(Ticket { plan: *plan, bound: forecast.bound, deadline, grace: Duration::ZERO, number, joined: 1 })
    }

    /// When a request that arrives now can hope to start.
    fn forecast(&self, books: &mut Books, plan: &Plan, claims: &[Claim], now: Moment) -> Delay {
        let mut forecast = Delay::none(now);
        // Those behind the front of an earlier line have yet to join this one, and will before this request.
        let mut upstream = 0;
        for claim in claims {
            let Some(budget) = books.find(&claim.key) else { continue };
            let ahead = (budget.line_length() + upstream).min(budget.held());
            upstream += budget.line_length().saturating_sub(1);
            let certain = self.delay(plan, claim, budget);
            forecast.extend(certain.until, certain.bound);
            forecast.extend(budget.forecast(claim.limit, &plan.pace, ahead as u32, now), claim.bound());
        }
        forecast
    }

    fn has_room(&self, books: &mut Books, plan: &Plan, claims: &[Claim]) -> bool {
        // The last tenth is kept for verified crawlers, which a flood of others must not crowd out.
        let reserve = if matches!(plan.holder, Holder::Verified(_)) { 0 } else { self.max_held / 10 };
        self.held.load(Relaxed) < self.max_held - reserve
            && claims.iter().all(|claim| {
                let most =
                    if matches!(claim.key.who, Who::Address(..)) { MAX_HELD_PER_ADDRESS } else { MAX_HELD_PER_NAME };
                books.find(&claim.key).is_none_or(|budget| budget.held() < most)
            })
    }

    /// Moves a ticket as far forward as it can go.
    pub fn poll(&self, ticket: &mut Ticket, now: Moment, waker: &Waker) -> Progress {
        let plan = &ticket.plan;
        let (claims, mut books) = (plan.claims(), self.ledger.open(plan, now));
        let mut certain = Delay::none(now);
        // When to look again, once a budget stops it.
        let mut stopped = None;
        for (stage, claim) in claims.iter().enumerate() {
            let budget = books.entry(&claim.key);
            let delay = self.delay(plan, claim, budget);
            certain.extend(delay.until, delay.bound);
            if stopped.is_some() {
                continue;
            }
            if stage == ticket.joined {
                budget.line_up(ticket.number);
                ticket.joined += 1;
            }
            if budget.place_of(ticket.number, waker) != Some(0) {
                stopped = Some(ticket.deadline + ticket.grace);
            } else if budget.is_full(claim.limit) {
                stopped = Some(ticket.deadline);
            } else if delay.until > now {
                let recheck = if delay.bound == Bound::BackOff { now + BACK_OFF_RECHECK } else { Moment::NEVER };
                stopped = Some(delay.until.min(recheck));
                ticket.bound = delay.bound;
            }
        }
        match stopped {
            None => Progress::Ready,
            Some(again) if now < again && certain.until <= ticket.deadline.max(now) => Progress::Wait(again),
            Some(_) => Progress::Refused(refusal(&mut books, plan, &claims, certain, now)),
        }
    }

    /// Takes the turn of a ticket that is [`Progress::Ready`].
    pub fn start(&self, ticket: Ticket, now: Moment) -> Turn {
        let (claims, mut books) = (ticket.plan.claims(), self.ledger.open(&ticket.plan, now));
        let turn = charge(&mut books, &ticket.plan, &claims, now);
        self.release(&mut books, &ticket, &claims);
        turn
    }

    /// Gives up a place, at no cost.
    pub fn leave(&self, ticket: Ticket, now: Moment) {
        self.release(&mut self.ledger.open(&ticket.plan, now), &ticket, &ticket.plan.claims());
    }

    fn release(&self, books: &mut Books, ticket: &Ticket, claims: &[Claim]) {
        claims.iter().for_each(|claim| books.entry(&claim.key).release(ticket.number));
        self.held.fetch_sub(1, Relaxed);
    }

    /// Notes that another node has booked one of the ticket's budgets, so that requests far from their
    /// turn are refused here without asking again.
    pub fn postpone(&self, ticket: &Ticket, key: &Key, until: Moment, now: Moment) {
        self.ledger.open(&ticket.plan, now).entry(key).postpone(until);
    }
}

fn refusal(books: &mut Books, plan: &Plan, claims: &[Claim], mut delay: Delay, now: Moment) -> Refusal {
    // A page that is still being made has already earned the pause for its time so far.
    for busy in claims.iter().filter_map(|claim| books.find(&claim.key)?.full_for(claim.limit, now)) {
        delay.extend(now + plan.pace.pause(busy), Bound::Pace);
    }
    delay.refusal(now)
}
