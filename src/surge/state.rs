//! The decisions that a gate makes under its lock.

use std::task::{Poll, Waker};
use std::time::Duration;

use super::costs::Costs;
use super::idlers::Idlers;
use super::limit::Limit;
use super::load::{Counter, Load};
use super::mode::Mode;
use super::peak::Peak;
use super::pulse::Pulse;
use super::queue::{Lane, Place, Queue, Waiter};
use super::request::{Answer, Claim, Entry, Grant, Kind, Observed, Refusal, Request};
use super::stats::{Change, SurgeStats};
use super::triage::{Sorted, Triage};
use super::watch::Watch;
use crate::moment::Moment;

/// When more than this wait, the last in order is shed.
const LONGEST_QUEUE: usize = 8192;
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// In an overload, a page on its second try waits this long before it sees the waiting page again.
const RETRY_WAIT: Duration = Duration::from_secs(2);
/// For a page on its first try, the waiting page is the quickest way in.
const STRANGER_WAIT: Duration = Duration::from_millis(50);
/// The limit is there for the sake of people, so the flood's own response times count for less in steering it.
const FLOOD_WEIGHT: f64 = 0.25;

#[derive(Debug)]
pub(super) struct State {
    pub mode: Mode,
    pub costs: Costs,
    pub queue: Queue,
    /// Has yet to be reported.
    pub change: Option<Change>,
    pulse: Pulse,
    peak: Peak,
    idlers: Idlers,
    triage: Triage,
    /// In observe mode, in this beat. Then what is past the limit stands in for the queue.
    would_have_queued: bool,
    overloads: u64,
    /// By kind.
    shed: [u64; 3],
    shed_before_overload: u64,
}

impl State {
    pub fn new() -> Self {
        Self {
            mode: Mode::Calm(Watch::default()),
            costs: Costs::new(),
            queue: Queue::default(),
            change: None,
            pulse: Pulse::default(),
            peak: Peak::default(),
            idlers: Idlers::default(),
            triage: Triage::new(),
            would_have_queued: false,
            overloads: 0,
            shed: [0; 3],
            shed_before_overload: 0,
        }
    }

    pub fn arrive(&mut self, request: &Request, mut claim: Claim, load: &Load, now: Moment) -> Entry {
        let mut quote = self.costs.quote(claim.route, request);
        claim.lingers = quote.lingers && request.kind == Kind::Service;
        if claim.lingers {
            if self.idlers.has_room(load.idle(), now) {
                return Entry::Granted(Grant::new(claim, Counter::Idle, load, now));
            }
            // How much of its time is work is unknown, so it is charged as a costly page.
            quote.seconds = 10.0 * self.costs.typical();
        }
        if request.exempt || load.working() < self.open_below(now) {
            self.pulse.asked(quote.seconds, false);
            self.triage.visitors.glimpse(claim.client);
            return Entry::Granted(Grant::new(claim, Counter::Working, load, now));
        }

        let sorted = self.triage.sort(request, quote, &self.mode, &self.pulse, now);
        if !sorted.is_retry {
            self.pulse.asked(quote.seconds, sorted.lane == Lane::Regular);
        }
        let is_flood = self.mode.is_overloaded() && sorted.lane >= Lane::Bulk;
        if is_flood && !sorted.is_minor {
            claim.weight = FLOOD_WEIGHT;
        }
        if let Some(counter) = self.room_at_once(sorted, load, now) {
            return Entry::Granted(Grant::new(claim, counter, load, now));
        }
        if !request.enforce {
            self.would_have_queued = true;
            // Nothing has been held back, so only those at the back can be said to have found no room.
            let observed =
                (sorted.lane >= Lane::Bulk).then_some(if is_flood { Observed::Shed } else { Observed::Queued });
            self.shed[claim.kind as usize] += u64::from(is_flood);
            return Entry::Granted(Grant { observed, ..Grant::new(claim, Counter::Working, load, now) });
        }
        self.peak.join(self.queue.len() == 0, now);
        let place = self.queue.push(sorted.lane, sorted.weight, is_flood, Waiter { claim, since: now, waker: None });
        self.dispatch(load, now);
        match self.queue.collect(&place) {
            Some(Ok(grant)) => Entry::Granted(grant),
            Some(Err(refusal)) => Entry::Refused(refusal),
            None => Entry::Queued(place),
        }
    }

    fn room_at_once(&self, sorted: Sorted, load: &Load, now: Moment) -> Option<Counter> {
        // A newcomer who is nothing like the flood is spared the waiting page while half the reserve is free.
        let is_spared = self.mode.is_overloaded() && sorted.lane == Lane::Stranger && sorted.is_minor;
        if is_spared && f64::from(load.reserved()) < self.mode.capacity() / 4.0 {
            return Some(Counter::Reserved);
        }
        self.mode.room(sorted.lane, load, &self.pulse, now).filter(|_| !self.queue.has_any_up_to(sorted.lane))
    }

    /// Lets go all who can, and sheds those who stand no chance.
    pub fn dispatch(&mut self, load: &Load, now: Moment) {
        if self.queue.len() == 0 {
            return;
        }
        if let Mode::Calm(watch) = &mut self.mode
            && !self.pulse.is_slow()
            && self.peak.is_over(now)
        {
            watch.allow(f64::from(load.working()) + self.queue.len() as f64);
        }
        for lane in Lane::ALL {
            while let Some(counter) = self.mode.room(lane, load, &self.pulse, now)
                && let Some((rank, waiter)) = self.queue.pop_first(lane)
            {
                let is_idle = waiter.claim.lingers && self.idlers.has_room(load.idle(), now);
                let grant = Grant::new(waiter.claim, if is_idle { Counter::Idle } else { counter }, load, now);
                self.queue.decide(rank, waiter, Ok(grant));
            }
        }
        // In an overload, only the strangers who will have a slot within a moment wait for one.
        let strangers = if self.mode.is_overloaded() { (self.mode.capacity() / 4.0) as usize + 1 } else { usize::MAX };
        for lane in Lane::ALL.into_iter().rev() {
            while (self.queue.len() > LONGEST_QUEUE || (lane == Lane::Stranger && self.queue.len_of(lane) > strangers))
                && let Some((rank, waiter)) = self.queue.pop_last(lane)
            {
                let refusal = self.refuse(waiter.claim);
                self.queue.decide(rank, waiter, Err(refusal));
            }
        }
    }

    pub fn poll(&mut self, place: &Place, waker: &Waker, load: &Load, now: Moment) -> Poll<Result<Grant, Refusal>> {
        self.dispatch(load, now);
        let Some(waiter) = self.queue.get_mut(place) else {
            return self.queue.collect(place).map_or(Poll::Pending, Poll::Ready);
        };
        let claim = waiter.claim;
        let patience = match (&self.mode, place.lane, claim.kind) {
            (Mode::Overloaded(_), Lane::Stranger, _) => STRANGER_WAIT,
            (Mode::Overloaded(_), Lane::Bulk, Kind::Page) => RETRY_WAIT,
            _ => LONGEST_WAIT,
        };
        if now.since(waiter.since) < patience {
            waiter.waker = Some(waker.clone());
            return Poll::Pending;
        }
        self.queue.remove(place);
        // Nobody is shed for waiting unless an overload has been found.
        Poll::Ready(if self.mode.is_overloaded() {
            Err(self.refuse(claim))
        } else {
            Ok(Grant::new(claim, Counter::Working, load, now))
        })
    }

    fn refuse(&mut self, claim: Claim) -> Refusal {
        self.shed[claim.kind as usize] += 1;
        Refusal { kind: claim.kind, come_back_in: self.triage.visitors.refused(claim.client) }
    }

    pub fn answered(&mut self, grant: &Grant, answer: Answer, now: Moment) {
        if answer.failed() {
            return self.pulse.failed(grant);
        }
        self.triage.visitors.served(grant.claim.client);
        if grant.uploading {
            // An answer in the middle of an upload has no time to go by.
            return;
        }
        let lesson = self.mode.lesson(grant, &self.pulse, self.queue.len() > 0);
        if let Some(reading) = self.costs.read(grant, answer.took.as_secs_f64(), lesson, now) {
            self.pulse.answered(grant, reading);
        }
    }

    /// Once a beat, looks at the origin afresh.
    pub fn tick(&mut self, load: &Load, now: Moment) {
        if !self.pulse.tick(self.costs.typical(), now) {
            return;
        }
        let pulse = &self.pulse;
        let limit = self.mode.limit(pulse, now).filter(|_| std::mem::take(&mut self.would_have_queued));
        let excess =
            limit.map_or(0.0, |limit| (f64::from(load.working()) - f64::from(load.reserved()) - limit).max(0.0));
        let (working, waiting) = (f64::from(load.working()) - excess, self.queue.len() as f64 + excess);
        self.idlers.beat(pulse, &self.mode, now);
        self.triage.beat(&self.mode, pulse, working, now);
        let shed = self.shed.iter().sum();
        match &mut self.mode {
            Mode::Calm(watch) => {
                if watch.beat(pulse, working, waiting) {
                    let limit = Limit::new(watch.workers(), pulse, now);
                    self.change = Some(Change::Started { present: working + waiting, capacity: limit.capacity() });
                    self.mode = Mode::Overloaded(limit);
                    self.overloads += 1;
                    self.shed_before_overload = shed;
                }
            }
            Mode::Overloaded(limit) => {
                limit.steer(pulse, working, now);
                if let Some(factor) = limit.judge_cuts(pulse) {
                    self.costs.slower_by(factor);
                }
                if limit.is_over(pulse, waiting) {
                    let lasted = now.since(limit.since);
                    self.change = Some(Change::Ended { lasted, shed: shed - self.shed_before_overload });
                    self.mode = Mode::Calm(Watch::knowing(limit.capacity()));
                }
            }
        }
        self.dispatch(load, now);
    }

    /// The requests in flight below which nobody has to be looked at.
    pub fn open_below(&self, now: Moment) -> u32 {
        if self.mode.is_overloaded() || self.queue.len() > 0 {
            return 0;
        }
        self.mode.limit(&self.pulse, now).map_or(u32::MAX, |ceiling| ceiling.ceil() as u32)
    }

    pub fn stats(&self, load: &Load, now: Moment) -> SurgeStats {
        let limit = match &self.mode {
            Mode::Calm(watch) => watch.ceiling(&self.pulse),
            Mode::Overloaded(limit) => limit.slots(now),
        };
        SurgeStats {
            overloaded: self.mode.is_overloaded(),
            overloads: self.overloads,
            limit: limit.round() as u32,
            in_flight: load.working(),
            idle: load.idle(),
            queued: self.queue.len(),
            shed: Kind::ALL.map(|kind| (kind, self.shed[kind as usize])),
            routes: self.costs.len(),
            visitors: self.triage.visitors.len(),
            flows: self.triage.flows(),
        }
    }
}
