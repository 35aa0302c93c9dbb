//! Plays a scenario through real gates, on a virtual clock.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::{Arc, Mutex};
use std::task::{Poll, Wake, Waker};
use std::time::Duration;

use crawlgate::moment::Moment;
use crawlgate::surge::{Answer, Change, Entry, Gate, Grant, Kind, Place, Refusal, Request};

use crate::origin::Origin;
use crate::outcome::{Fate, Outcome};
use crate::scenario::{Incident, Scenario};
use crate::traffic::{Visit, Who, visits};

/// From client to proxy, and from proxy to origin and back.
pub const HOP: f64 = 0.001;
const RELOAD: f64 = 0.008;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Arrive(usize),
    Poll(usize),
    Answer(usize, u16),
    Incident,
}

#[derive(Default)]
struct Progress {
    node: usize,
    place: Option<(Place, Waker)>,
    grant: Option<(Grant, f64)>,
}

struct Alarm(usize, Arc<Mutex<Vec<usize>>>);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.1.lock().unwrap().push(self.0);
    }
}

struct World {
    scenario: Scenario,
    gates: Vec<Gate>,
    origin: Origin,
    fates: Vec<Fate>,
    progress: Vec<Progress>,
    passes: HashMap<u64, u64>,
    events: BinaryHeap<Reverse<(Moment, Event)>>,
    woken: Arc<Mutex<Vec<usize>>>,
    start: Moment,
    now: f64,
    slower: f64,
    proxy_stalled_until: f64,
    rng: fastrand::Rng,
}

pub fn play(scenario: Scenario, seed: u64) -> Outcome {
    let mut rng = fastrand::Rng::with_seed(!seed);
    let changes = Arc::new(Mutex::new(Vec::new()));
    let gate = |_| {
        let changes = changes.clone();
        Gate::new(move |change| changes.lock().unwrap().push(change))
    };
    let fates: Vec<_> = visits(&scenario, seed).into_iter().map(Fate::new).collect();
    let mut world = World {
        scenario,
        gates: (0..scenario.nodes).map(gate).collect(),
        origin: Origin::new(scenario.workers, scenario.when_full, -scenario.warm_up),
        progress: fates.iter().map(|_| Progress::default()).collect(),
        fates,
        passes: HashMap::new(),
        events: BinaryHeap::new(),
        woken: Arc::default(),
        start: Moment::from_secs(1_800_000_000) + Duration::from_millis(rng.u64(..1_000_000)),
        now: -scenario.warm_up,
        slower: 1.0,
        proxy_stalled_until: f64::MIN,
        rng,
    };
    for id in 0..world.fates.len() {
        world.schedule(world.fates[id].visit.at + HOP, Event::Arrive(id));
    }
    if let Some((at, _)) = scenario.incident {
        world.schedule(at, Event::Incident);
    }

    let mut log: Vec<(f64, Change)> = Vec::new();
    while world.step() {
        log.extend(changes.lock().unwrap().drain(..).map(|change| (world.now, change)));
    }
    for stats in world.gates.iter().map(|gate| gate.stats(world.moment(world.now))) {
        assert_eq!((stats.in_flight, stats.idle, stats.queued), (0, 0, 0), "a slot or a place has leaked");
    }
    world.fates.retain(|fate| fate.visit.at >= 0.0);
    Outcome { scenario, fates: world.fates, changes: log }
}

impl World {
    fn moment(&self, at: f64) -> Moment {
        self.start + Duration::from_secs_f64((at + self.scenario.warm_up).max(0.0))
    }

    fn schedule(&mut self, at: f64, event: Event) {
        self.events.push(Reverse((self.moment(at), event)));
    }

    fn step(&mut self) -> bool {
        let seconds = |Reverse((at, _)): &Reverse<(Moment, Event)>| at.since(self.start).as_secs_f64();
        let due = self.events.peek().map_or(f64::INFINITY, seconds) - self.scenario.warm_up;
        let (due, finish) = (due.max(self.proxy_stalled_until), self.origin.next_finish());
        if due.min(finish).is_infinite() {
            return false;
        }
        self.now = due.min(finish).max(self.now);
        self.origin.advance(self.now);
        if finish <= due {
            let id = self.origin.finish();
            self.schedule(self.now + HOP, Event::Answer(id, 200));
            return true;
        }
        match self.events.pop().unwrap().0.1 {
            Event::Arrive(id) => self.arrive(id),
            Event::Poll(id) => self.poll(id, true),
            Event::Answer(id, status) => self.answer(id, status),
            Event::Incident => self.incident(),
        }
        while let Some(id) = { self.woken.lock().unwrap().pop() } {
            self.poll(id, false);
        }
        true
    }

    fn arrive(&mut self, id: usize) {
        let (node, now) = (self.rng.usize(..self.gates.len()), self.moment(self.now));
        let Visit { kind, ref target, agent, address, pass, .. } = self.fates[id].visit;
        let pass = pass.or(self.passes.get(&address).copied()).filter(|_| self.gates[node].is_overloaded());
        let request = Request {
            kind,
            host: "site.example",
            target: target.as_bytes(),
            cohort: agent,
            visitor: address,
            pass,
            enforce: self.scenario.enforce,
            exempt: false,
        };
        self.progress[id].node = node;
        match self.gates[node].arrive(&request, now) {
            Entry::Granted(grant) => self.send(id, grant),
            Entry::Refused(refusal) => self.refuse(id, refusal),
            Entry::Queued(place) => {
                self.progress[id].place = Some((place, Arc::new(Alarm(id, self.woken.clone())).into()));
                self.poll(id, true);
            }
        }
    }

    fn poll(&mut self, id: usize, by_timer: bool) {
        let Some((place, waker)) = self.progress[id].place.take() else { return };
        let (gate, now) = (&self.gates[self.progress[id].node], self.moment(self.now));
        if self.is_out_of_patience(id, self.now) {
            return gate.give_up(place, now);
        }
        let since = self.fates[id].visit.at + HOP;
        self.fates[id].held = self.now - since;
        match gate.poll(&place, &waker, now) {
            Poll::Ready(Ok(grant)) => self.send(id, grant),
            Poll::Ready(Err(refusal)) => self.refuse(id, refusal),
            Poll::Pending => {
                self.progress[id].place = Some((place, waker));
                if by_timer {
                    self.schedule(self.now + Gate::POLL_EVERY.as_secs_f64(), Event::Poll(id));
                }
            }
        }
    }

    fn is_out_of_patience(&self, id: usize, at: f64) -> bool {
        at > self.fates[id].visit.at + (5.0 * self.scenario.costly).max(10.0)
    }

    fn send(&mut self, id: usize, grant: Grant) {
        let fate = &mut self.fates[id];
        fate.observed = grant.observed();
        self.progress[id].grant = Some((grant, self.now));
        if fate.visit.who == Who::Poller {
            let at = self.now + fate.visit.work;
            return self.schedule(at, Event::Answer(id, 200));
        }
        fate.visit.work *= self.slower;
        if fate.visit.fails || !self.origin.accept(id, fate.visit.work) {
            self.schedule(self.now + HOP, Event::Answer(id, 503));
        }
    }

    fn answer(&mut self, id: usize, status: u16) {
        let (grant, sent) = self.progress[id].grant.take().unwrap();
        let answer = Answer { status: Some(status), took: Duration::from_secs_f64(self.now - sent) };
        let node = self.progress[id].node;
        self.gates[node].finish(grant, Some(answer), self.moment(self.now));
        let fate = &mut self.fates[id];
        fate.node = node;
        if status == 200 {
            fate.took = self.now + HOP - fate.visit.at;
        }
    }

    fn refuse(&mut self, id: usize, refusal: Refusal) {
        self.fates[id].refusals += 1;
        let at = self.now + refusal.come_back_in.as_secs_f64() + RELOAD;
        if refusal.kind == Kind::Page && self.fates[id].visit.reloads && !self.is_out_of_patience(id, at) {
            self.passes.entry(self.fates[id].visit.address).or_insert(self.rng.u64(..));
            self.schedule(at, Event::Arrive(id));
        }
    }

    fn incident(&mut self) {
        match self.scenario.incident.unwrap().1 {
            Incident::Shrinks(share) => self.origin.workers = (self.origin.workers as f64 * share).round() as usize,
            Incident::Deploy(factor) => self.slower = factor,
            Incident::OriginStalls(seconds) => self.origin.stalled_until = self.now + seconds,
            Incident::ProxyStalls(seconds) => self.proxy_stalled_until = self.now + seconds,
            Incident::Peak(_) => {}
        }
    }
}
