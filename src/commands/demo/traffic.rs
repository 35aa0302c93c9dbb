//! Sends the cast's requests to one address. Every `Traffic` sends the same ones.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use fastrand::Rng;
use parking_lot::{Mutex, MutexGuard};

use super::cast::{Rhythm, Role};
use super::tally::{Outcome, Tally, View};
use crate::loopback::{Connection, Request, Response};

/// A person gives up on a page after this long.
pub const PATIENCE: Duration = Duration::from_secs(10);
/// Longer than the proxy holds a request.
const CRAWLER_PATIENCE: Duration = Duration::from_secs(15);
const REGULARS: usize = 40;

/// Dropping it stops new requests.
pub struct Traffic(Arc<Stage>);

struct Stage {
    address: SocketAddr,
    is_swarming: AtomicBool,
    is_over: AtomicBool,
    regulars: Vec<Person>,
    tally: Mutex<Tally>,
}

struct Person {
    client: Request,
    cookies: Mutex<BTreeMap<String, String>>,
}

impl Traffic {
    pub fn start(address: SocketAddr) -> io::Result<Self> {
        let mut rng = Rng::with_seed(1);
        let regulars = (0..REGULARS).map(|_| Person::new(&mut rng)).collect();
        let stage =
            Stage { address, regulars, is_swarming: false.into(), is_over: false.into(), tally: Mutex::default() };
        let traffic = Self(Arc::new(stage));
        for role in Role::ALL {
            let (stage, rng) = (traffic.0.clone(), rng.fork());
            thread::Builder::new().spawn(move || stage.play(role, rng))?;
        }
        Ok(traffic)
    }

    pub fn set_swarming(&self, is_swarming: bool) {
        self.0.is_swarming.store(is_swarming, Relaxed);
    }

    pub fn tally(&self) -> MutexGuard<'_, Tally> {
        self.0.tally.lock()
    }
}

impl Drop for Traffic {
    fn drop(&mut self) {
        self.0.is_over.store(true, Relaxed);
    }
}

impl Stage {
    fn play(self: Arc<Self>, role: Role, mut rng: Rng) {
        let mut next = Instant::now();
        while !self.is_over.load(Relaxed) {
            let mut own_rng = rng.fork();
            match role.rhythm() {
                Rhythm::Pausing(pause) => {
                    self.act(role, &mut own_rng);
                    sleep(pause);
                }
                Rhythm::PerSecond(rate) => {
                    if role != Role::Swarm || self.is_swarming.load(Relaxed) {
                        let stage = self.clone();
                        // A machine that is out of threads sends a little less.
                        let _ = thread::Builder::new().spawn(move || stage.act(role, &mut own_rng));
                    }
                    next += Duration::from_secs_f64(-(1.0 - rng.f64()).ln() / rate);
                    sleep(next.saturating_duration_since(Instant::now()));
                }
            }
        }
    }

    fn act(&self, role: Role, rng: &mut Rng) {
        let target = role.target(rng);
        if role != Role::Visitors {
            self.send(role, &Request { target, ..role.client(rng) }, CRAWLER_PATIENCE);
            return;
        }
        let (started, in_swarm) = (Instant::now(), self.is_swarming.load(Relaxed));
        let (newcomer, is_first_visit) = (Person::new(rng), rng.u8(..5) == 0);
        let regular = rng.choice(&self.regulars).filter(|_| !is_first_visit);
        let took = self.browse(regular.unwrap_or(&newcomer), &target, started + PATIENCE).map(|()| started.elapsed());
        self.tally.lock().record(View { ended: Instant::now(), took, is_first_visit, in_swarm });
    }

    /// Asks for a page as a browser does: it keeps cookies, and reloads when a page says so.
    fn browse(&self, person: &Person, target: &str, deadline: Instant) -> Option<()> {
        loop {
            let patience = deadline.checked_duration_since(Instant::now())?;
            let response = self.send(Role::Visitors, &person.request(target), patience)?;
            person.keep_cookies(&response);
            if response.status == 200 {
                return Some(());
            }
            sleep(refresh(&response)?.min(patience));
        }
    }

    fn send(&self, role: Role, request: &Request, patience: Duration) -> Option<Response> {
        let start = Instant::now();
        let response = Connection::open(self.address, patience).and_then(|mut open| open.exchange(request)).ok();
        self.tally.lock().count(role, Outcome::of(response.as_ref(), start.elapsed()));
        response
    }
}

impl Person {
    fn new(rng: &mut Rng) -> Self {
        Self { client: Role::Visitors.client(rng), cookies: Mutex::default() }
    }

    fn request(&self, target: &str) -> Request {
        let cookies: Vec<_> = self.cookies.lock().iter().map(|(name, value)| format!("{name}={value}")).collect();
        Request { target: target.into(), ..self.client.clone() }.with("cookie", cookies.join("; "))
    }

    fn keep_cookies(&self, response: &Response) {
        let set =
            response.headers.all("set-cookie").into_iter().filter_map(|line| line.split(';').next()?.split_once('='));
        self.cookies.lock().extend(set.map(|(name, value)| (name.into(), value.into())));
    }
}

fn refresh(response: &Response) -> Option<Duration> {
    response.header("refresh")?.split(';').next()?.parse().ok().map(Duration::from_secs)
}
