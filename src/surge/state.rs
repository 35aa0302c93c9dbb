//! The decisions that a gate makes under its lock.

use std::task::{Poll, Waker};
use std::time::Duration;

use super::costs::{Costs, Lesson, Quote};
use super::gate::Entry;
use super::idlers::Idlers;
use super::limit::Limit;
use super::load::{Counter, Load};
use super::pulse::Pulse;
use super::queue::{Lane, Place, Queue, Waiter};
use super::request::{Answer, Claim, Grant, Kind, Observed, Refusal, Request};
use super::shares::Shares;
use super::stats::{Change, SurgeStats};
use super::visitors::{self, History, Visitors};
use super::watch::Watch;
use crate::moment::Moment;

/// When this many wait, the last in order is shed.
const LONGEST_QUEUE: usize = 8192;
const LONGEST_WAIT: Duration = Duration::from_secs(10);

#[derive(Debug)]
enum Mode {
    Calm(Watch),
    Overloaded(Limit),
}

#[derive(Debug)]
pub(super) struct State {
    mode: Mode,
    pub costs: Costs,
    pulse: Pulse,
    idlers: Idlers,
    visitors: Visitors,
    /// For first tries at pages, second tries, service requests and crawlers.
    shares: [Shares; 4],
    pub queue: Queue,
    shed: [u64; 3],
    shed_before_overload: u64,
    overloads: u64,
    pub change: Option<Change>,
}

impl State {
    pub fn new() -> Self {
        Self {
            mode: Mode::Calm(Watch::default()),
            costs: Costs::new(),
            pulse: Pulse::default(),
            idlers: Idlers::default(),
            visitors: Visitors::new(),
            shares: std::array::from_fn(|_| Shares::new()),
            queue: Queue::default(),
            shed: [0; 3],
            shed_before_overload: 0,
            overloads: 0,
            change: None,
        }
    }

    pub fn is_overloaded(&self) -> bool {
        matches!(self.mode, Mode::Overloaded(_))
    }

    pub fn arrive(&mut self, request: &Request, claim: Claim, load: &Load, now: Moment) -> Entry {
        let quote = self.costs.quote(claim.route, request);
        if quote.lingers && request.kind == Kind::Service && self.idlers.has_room(load.idle(), now) {
            return Entry::Granted(Grant::new(claim, Counter::Idle, load, now));
        }
        let is_easy = !self.is_overloaded() && self.queue.len() == 0 && self.has_room(Lane::Stranger, load, now);
        if is_easy || request.exempt {
            self.pulse.asked(quote.seconds);
            return Entry::Granted(Grant::new(claim, Counter::Working, load, now));
        }

        let (lane, weight) = self.sort(request, claim, quote, now);
        if self.queue.len_of(lane) == 0 && self.has_room(lane, load, now) {
            return Entry::Granted(Grant::new(claim, lane.counter(), load, now));
        }
        if !request.enforce {
            let is_shed = self.is_overloaded() && lane >= Lane::Bulk;
            self.shed[claim.kind as usize] += u64::from(is_shed);
            let observed = Some(if is_shed { Observed::Shed } else { Observed::Queued });
            let observed = observed.filter(|_| lane >= Lane::Bulk);
            return Entry::Granted(Grant { observed, ..Grant::new(claim, Counter::Working, load, now) });
        }
        let newest_first = self.is_overloaded() && lane >= Lane::Bulk;
        let place = self.queue.push(lane, weight, newest_first, Waiter { claim, since: now, waker: None });
        self.dispatch(load, now);
        self.queue
            .collect(&place)
            .map_or(Entry::Queued(place), |outcome| outcome.map_or_else(Entry::Refused, Entry::Granted))
    }

    /// A request's lane, and its weight there.
    fn sort(&mut self, request: &Request, claim: Claim, quote: Quote, now: Moment) -> (Lane, f64) {
        let (history, spent) = self.visitors.charge(claim.visitor, request.pass.is_some(), quote.seconds, now);
        if history != History::Returned {
            self.pulse.asked(quote.seconds);
        }
        let (capacity, burst) = match &self.mode {
            Mode::Calm(watch) => (watch.ceiling() / 2.0, 128.0),
            Mode::Overloaded(limit) => (limit.capacity(), 48.0),
        };
        let allowance = (burst * self.costs.typical().max(0.02)).max(capacity / 20.0 * visitors::MEMORY);
        let history = if spent > allowance { History::None } else { history };
        let (crowd, lane) = match (claim.kind, history) {
            (Kind::Crawler, _) => (3, Lane::Crawler),
            (_, History::Served) => return (Lane::Regular, spent),
            (_, History::Asked) if !self.is_overloaded() => return (Lane::Regular, spent),
            (Kind::Service, _) => (2, Lane::Bulk),
            (Kind::Page, History::Returned) => (1, Lane::Bulk),
            (Kind::Page, _) => (0, Lane::Stranger),
        };
        let memory = self.pulse.span(10.0, 2.0).as_secs_f64();
        let demand = self.shares[crowd].charge(request.cohort, quote, memory, now);
        (if lane == Lane::Bulk && demand.is_modest(capacity) { Lane::Modest } else { lane }, demand.weight())
    }

    fn has_room(&self, lane: Lane, load: &Load, now: Moment) -> bool {
        let working = f64::from(load.working());
        match &self.mode {
            Mode::Calm(watch) => {
                working < watch.ceiling()
                    || lane == Lane::Regular
                    || (lane == Lane::Modest && f64::from(load.reserved()) < watch.ceiling() / 4.0)
                    || (self.queue.len() == 0 && !watch.is_surging(&self.pulse))
            }
            Mode::Overloaded(limit) => {
                working + 0.5 <= limit.slots(now)
                    || (lane == Lane::Regular && working < 2.0 * limit.capacity() + 8.0)
                    || (lane == Lane::Modest && f64::from(load.reserved()) < limit.capacity() / 2.0 + 1.0)
            }
        }
    }

    /// Lets go all who can, and sheds those who stand no chance.
    pub fn dispatch(&mut self, load: &Load, now: Moment) {
        if self.queue.len() == 0 {
            return;
        }
        for lane in Lane::ALL {
            while self.has_room(lane, load, now)
                && let Some((rank, waiter)) = self.queue.pop_first(lane)
            {
                let grant = Grant::new(waiter.claim, lane.counter(), load, now);
                self.queue.decide(rank, waiter, Ok(grant));
            }
        }
        // The waiting page is a stranger's quickest way in, so only the next few wait for a slot instead.
        let strangers = match &self.mode {
            Mode::Calm(_) => LONGEST_QUEUE,
            Mode::Overloaded(limit) => (limit.capacity() / 4.0) as usize + 1,
        };
        for lane in Lane::ALL.into_iter().rev() {
            while (self.queue.len() > LONGEST_QUEUE || (lane == Lane::Stranger && self.queue.len_of(lane) > strangers))
                && let Some((rank, waiter)) = self.queue.pop_last(lane)
            {
                let refusal = self.refuse(waiter.claim);
                self.queue.decide(rank, waiter, Err(refusal));
            }
        }
    }

    fn refuse(&mut self, claim: Claim) -> Refusal {
        self.shed[claim.kind as usize] += 1;
        Refusal { kind: claim.kind, come_back_in: self.visitors.refused(claim.visitor) }
    }

    pub fn poll(&mut self, place: &Place, waker: &Waker, load: &Load, now: Moment) -> Poll<Result<Grant, Refusal>> {
        if let Some(waiter) = self.queue.get_mut(place) {
            waiter.waker = Some(waker.clone());
            let (claim, waited) = (waiter.claim, now.since(waiter.since));
            match &mut self.mode {
                // With nothing against the origin by now, it gets the benefit of the doubt.
                Mode::Calm(watch) => {
                    let doubt = self.pulse.span(6.0, 0.6).min(Duration::from_secs(2));
                    if waited >= if self.pulse.is_slow() { LONGEST_WAIT / 2 } else { doubt } {
                        watch.allow(f64::from(load.working()));
                    }
                }
                Mode::Overloaded(_) => {
                    let patience = match (place.lane, claim.kind) {
                        (Lane::Stranger, _) => Duration::from_millis(50),
                        (Lane::Bulk, Kind::Page) => self.pulse.span(4.0, 2.0).min(LONGEST_WAIT),
                        _ => LONGEST_WAIT,
                    };
                    if waited >= patience {
                        self.queue.remove(place);
                        return Poll::Ready(Err(self.refuse(claim)));
                    }
                }
            }
            self.dispatch(load, now);
        }
        self.queue.collect(place).map_or(Poll::Pending, Poll::Ready)
    }

    pub fn answered(&mut self, grant: &Grant, answer: Answer, load: &Load, now: Moment) {
        if answer.failed() {
            return self.pulse.failed(grant.load);
        }
        self.visitors.served(grant.claim.visitor);
        let (lesson, capacity) = match &self.mode {
            Mode::Calm(watch) if self.queue.len() > 0 && self.pulse.is_slow() => {
                (Lesson::Loaded, watch.ceiling() / 4.0)
            }
            Mode::Calm(watch) => (Lesson::Calm, watch.ceiling() / 4.0),
            Mode::Overloaded(limit) => {
                let dipped = limit.was_in_dip(grant.sent) && f64::from(grant.load) <= limit.capacity() + 2.0;
                (if dipped { Lesson::Dip } else { Lesson::Loaded }, limit.capacity())
            }
        };
        let (took, idle) = (answer.took.as_secs_f64(), grant.counter == Counter::Idle);
        let Some(reading) = self.costs.read(grant.claim.route, took, grant.load, lesson, idle, now) else { return };
        if load.idle() > 0 && f64::from(grant.load) <= (capacity / 2.0).max(1.0) {
            self.idlers.check(reading, took, &self.pulse, now);
        }
        self.pulse.answered(reading, grant.load);
    }

    /// Once a beat, looks at the origin afresh.
    pub fn tick(&mut self, load: &Load, now: Moment) {
        let typical = self.costs.typical();
        if !self.pulse.tick(typical, now) {
            return;
        }
        self.idlers.beat(&self.pulse, load.idle(), matches!(self.mode, Mode::Overloaded(_)), now);
        let (waiting, shed) = (self.queue.len(), self.shed.iter().sum());
        match &mut self.mode {
            Mode::Calm(watch) => {
                if watch.beat(&self.pulse, f64::from(load.working()) + waiting as f64, waiting > 0, typical, now) {
                    let limit = Limit::new(&self.pulse, now);
                    self.change =
                        Some(Change::Started { asked: self.pulse.recent.asked(), capacity: limit.capacity() });
                    self.mode = Mode::Overloaded(limit);
                    self.overloads += 1;
                    self.shed_before_overload = shed;
                }
            }
            Mode::Overloaded(limit) => {
                if limit.beat(&self.pulse, waiting, now) {
                    let lasted = now.since(limit.since);
                    self.change = Some(Change::Ended { lasted, shed: shed - self.shed_before_overload });
                    self.mode = Mode::Calm(Watch::after_overload(limit.capacity()));
                }
            }
        }
        self.dispatch(load, now);
    }

    /// The requests in flight below which nobody has to be looked at.
    pub fn open_below(&self) -> u32 {
        match &self.mode {
            Mode::Calm(watch) if self.queue.len() == 0 => {
                if watch.is_surging(&self.pulse) {
                    watch.ceiling() as u32
                } else {
                    u32::MAX
                }
            }
            _ => 0,
        }
    }

    pub fn stats(&self, load: &Load, now: Moment) -> SurgeStats {
        let limit = match &self.mode {
            Mode::Calm(watch) => watch.ceiling(),
            Mode::Overloaded(limit) => limit.slots(now),
        };
        SurgeStats {
            overloaded: self.is_overloaded(),
            overloads: self.overloads,
            limit: limit.round() as u32,
            in_flight: load.working(),
            idle: load.idle(),
            queued: self.queue.len(),
            shed: Kind::ALL.map(|kind| (kind, self.shed[kind as usize])),
            routes: self.costs.len(),
            visitors: self.visitors.len(),
            flows: self.shares.iter().map(Shares::len).sum(),
        }
    }
}

impl Lane {
    fn counter(self) -> Counter {
        if self == Self::Modest { Counter::Reserved } else { Counter::Working }
    }
}

impl Grant {
    pub(super) fn new(claim: Claim, counter: Counter, load: &Load, now: Moment) -> Self {
        Self { claim, counter, uploading: false, load: load.enter(counter), sent: now, observed: None }
    }
}
