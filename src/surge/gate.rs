//! One origin's gate, shared by all threads.
//!
//! While the origin is calm nobody waits for the lock: a thread that finds it taken only counts its request, and the
//! gate learns from the others.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::task::{Poll, Waker};
use std::time::Duration;

use foldhash::fast::FixedState;
use parking_lot::{Mutex, MutexGuard};

use super::load::{Counter, Load};
use super::queue::Place;
use super::request::{Answer, Claim, Entry, Grant, Refusal, Request};
use super::route::route_key;
use super::state::State;
use super::stats::{Change, RouteCost, SurgeStats};
use crate::moment::Moment;

type Guard<'a> = MutexGuard<'a, Option<Box<State>>>;

pub struct Gate {
    load: Load,
    /// With less than this in flight, a request needs no decision.
    open_below: AtomicU32,
    overloaded: AtomicBool,
    /// Made by the first request.
    state: Mutex<Option<Box<State>>>,
    on_change: Box<dyn Fn(Change) + Send + Sync>,
}

impl Gate {
    /// The gate keeps no timer, so a place must be polled this often as well as when it is woken.
    pub const POLL_EVERY: Duration = Duration::from_millis(50);

    pub fn new(on_change: impl Fn(Change) + Send + Sync + 'static) -> Self {
        Self {
            load: Load::default(),
            open_below: AtomicU32::new(u32::MAX),
            overloaded: AtomicBool::new(false),
            state: Mutex::new(None),
            on_change: Box::new(on_change),
        }
    }

    pub fn is_overloaded(&self) -> bool {
        self.overloaded.load(SeqCst)
    }

    pub fn arrive(&self, request: &Request, now: Moment) -> Entry {
        let route = FixedState::default().hash_one((request.host, route_key(request.target)));
        let claim = Claim { kind: request.kind, route, client: request.client(), weight: 1.0, lingers: false };
        match self.lock_if(self.load.working() >= self.open_below.load(SeqCst)) {
            Some(guard) => self.decide(guard, now, |state| state.arrive(request, claim, &self.load, now)),
            None => Entry::Granted(Grant::new(claim, Counter::Working, &self.load, now)),
        }
    }

    /// Once this is ready, the place is used up.
    pub fn poll(&self, place: &Place, waker: &Waker, now: Moment) -> Poll<Result<Grant, Refusal>> {
        self.decide(self.state.lock(), now, |state| state.poll(place, waker, &self.load, now))
    }

    pub fn give_up(&self, place: Place, now: Moment) {
        let outcome = self.decide(self.state.lock(), now, |state| {
            state.queue.remove(&place);
            state.queue.collect(&place)
        });
        if let Some(Ok(grant)) = outcome {
            self.finish(grant, None, now);
        }
    }

    /// While its body is on the way, a request is no load. Its slot is not handed on here, as most bodies take no time.
    pub fn uploading(&self, grant: &mut Grant) {
        if !std::mem::replace(&mut grant.uploading, true) {
            self.load.leave(grant.counter);
        }
    }

    pub fn sent(&self, grant: &mut Grant, now: Moment) {
        if std::mem::take(&mut grant.uploading) {
            (grant.load, grant.sent) = (self.load.enter(grant.counter), now);
        }
    }

    /// Takes a grant back, with the origin's answer if there was one.
    pub fn finish(&self, grant: Grant, answer: Option<Answer>, now: Moment) {
        if !grant.uploading {
            self.load.leave(grant.counter);
        }
        let Some(guard) = self.lock_if(self.open_below.load(SeqCst) == 0) else { return };
        self.decide(guard, now, |state| {
            if let Some(answer) = answer {
                state.answered(&grant, answer, now);
            }
            state.dispatch(&self.load, now);
        });
    }

    pub fn stats(&self, now: Moment) -> SurgeStats {
        let guard = self.state.lock();
        if guard.is_none() {
            return State::new().stats(&self.load, now);
        }
        self.decide(guard, now, |state| state.stats(&self.load, now))
    }

    pub fn costliest_routes(&self, count: usize) -> Vec<RouteCost> {
        self.state.lock().as_ref().map(|state| state.costs.costliest(count)).unwrap_or_default()
    }

    /// Waits for the lock only if it is `needed`.
    fn lock_if(&self, needed: bool) -> Option<Guard<'_>> {
        if needed { Some(self.state.lock()) } else { self.state.try_lock() }
    }

    fn decide<T>(&self, mut guard: Guard, now: Moment, decision: impl FnOnce(&mut State) -> T) -> T {
        let state = guard.get_or_insert_with(|| Box::new(State::new()));
        state.tick(&self.load, now);
        let outcome = decision(state);
        let open_below = state.open_below(now);
        if self.open_below.load(SeqCst) != open_below {
            self.open_below.store(open_below, SeqCst);
        }
        if let Some(change) = state.change.take() {
            self.overloaded.store(state.mode.is_overloaded(), SeqCst);
            drop(guard);
            (self.on_change)(change);
        }
        outcome
    }
}
