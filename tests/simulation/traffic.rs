//! Who asks for what, and when.

use crawlgate::surge::Kind;
use fastrand::Rng;

use crate::scenario::{AGENTS, Incident, Paths, Scenario, Trick};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Who {
    Regular,
    FirstTimer,
    Swarm,
    Git,
    Poller,
}

/// A click, or its like for a program.
#[derive(Clone, Debug)]
pub struct Visit {
    pub who: Who,
    pub at: f64,
    pub kind: Kind,
    pub target: String,
    pub work: f64,
    pub fails: bool,
    pub agent: u64,
    pub address: u64,
    pub pass: Option<u64>,
    pub reloads: bool,
}

pub fn visits(scenario: &Scenario, seed: u64) -> Vec<Visit> {
    let s = scenario;
    let mut rng = Rng::with_seed(seed);
    let mut visits = Vec::new();
    let mut stream = |rate: f64, from: f64, to: f64, visit: fn(&Scenario, &mut Rng, f64) -> Visit| {
        let mut at = from;
        loop {
            at -= (1.0 - rng.f64()).ln() / rate;
            if at >= to || rate == 0.0 {
                break;
            }
            visits.push(visit(s, &mut rng, at));
        }
    };
    stream(s.rate(s.people_before, 0.2), -s.warm_up, 0.0, person);
    stream(s.rate(s.people, 0.2), 0.0, s.seconds, person);
    stream(s.rate(s.swarm, s.swarm_costly), 0.0, s.seconds.min(s.swarm_ends), scraper);
    stream(s.rate(0.02, 0.2), 0.0, s.seconds, git);
    stream(s.long_polls, 0.0, s.seconds, poller);
    if let Some((at, Incident::Peak(count))) = s.incident {
        visits.extend((0..count).map(|_| page(s, &mut rng, at, 0.2)));
    }
    visits
}

fn page(s: &Scenario, rng: &mut Rng, at: f64, costly: f64) -> Visit {
    let (is_costly, id) = (rng.f64() < costly, rng.u32(..));
    let target = match (s.paths, is_costly) {
        (Paths::Folders, false) | (Paths::Alike, _) => format!("/article/{id}"),
        (Paths::Folders, true) => format!("/diff/{id}?from=1"),
        (Paths::OneScript, false) => format!("/index.php?page={id}&do=show"),
        (Paths::OneScript, true) => format!("/index.php?page={id}&do=diff"),
    };
    let normal = (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos();
    Visit {
        who: Who::FirstTimer,
        at,
        kind: Kind::Page,
        target,
        work: if is_costly { s.costly } else { s.cheap } * (s.spread * normal).exp(),
        fails: rng.f64() < s.flaky,
        agent: rng.u64(..AGENTS),
        address: rng.u64(..),
        pass: None,
        reloads: true,
    }
}

fn person(s: &Scenario, rng: &mut Rng, at: f64) -> Visit {
    let visit = page(s, rng, at, 0.2);
    if rng.f64() < s.first_visits {
        return visit;
    }
    let address = rng.u64(..((1.5 * s.rate(s.people.min(s.people_before), 0.2)) as u64).max(40));
    Visit { who: Who::Regular, address, agent: address % AGENTS, ..visit }
}

fn scraper(s: &Scenario, rng: &mut Rng, at: f64) -> Visit {
    let agent = rng.u64(..s.swarm_agents);
    let mut visit = Visit { who: Who::Swarm, agent, reloads: false, ..page(s, rng, at, s.swarm_costly) };
    match s.trick {
        Trick::None => {}
        Trick::Returns => visit.reloads = true,
        Trick::InventsPaths => visit.target = format!("/{}", (0..12).map(|_| rng.lowercase()).collect::<String>()),
        Trick::InventsAgents => (visit.agent, visit.reloads) = (rng.u64(..), true),
        Trick::SharesOnePass => visit.pass = Some(u64::MAX),
        Trick::AsksAsAnApi => visit.kind = Kind::Service,
        Trick::ReusesAddresses => {
            visit.address = (1 << 40) + rng.u64(..300);
            visit.agent = visit.address % AGENTS;
        }
    }
    visit
}

fn git(s: &Scenario, rng: &mut Rng, at: f64) -> Visit {
    Visit { who: Who::Git, kind: Kind::Service, agent: AGENTS, reloads: false, ..page(s, rng, at, 0.2) }
}

fn poller(s: &Scenario, rng: &mut Rng, at: f64) -> Visit {
    Visit { who: Who::Poller, target: "/updates".into(), work: 8.0, agent: 0, ..git(s, rng, at) }
}
