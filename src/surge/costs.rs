//! How long each route takes when the origin is not loaded.
//!
//! Times are averaged as logarithms, which heavy tails do not upset.

use std::time::Duration;

use quick_cache::unsync::Cache;

use super::fading::Fading;
use super::request::Request;
use super::route::route_label;
use super::stats::RouteCost;
use crate::moment::Moment;

/// When full, routes that were asked for only once go first.
const ROUTES: usize = 2048;
/// Added to every time before comparing: a few milliseconds are scheduling noise, and nobody feels them.
const GRAIN: f64 = 0.005;
/// Until a route has this many answers, it is pooled with all other rare routes.
const ESTABLISHED: u32 = 3;
/// Seconds. A site that has become slower for good is taken as it is after a few minutes.
const MEMORY: f64 = 120.0;
/// In an overload, about this many answers from dips replace what was known.
const RELEARN: f64 = 48.0;

/// How far an answer shows the unloaded time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lesson {
    /// The origin's size is unknown, so the less was in flight, the more it counts.
    Calm,
    /// Load was lowered in order to measure it.
    Dip,
    /// It may have queued, so it is only better than nothing.
    Loaded,
}

#[derive(Clone, Copy, Debug, Default)]
struct Baseline {
    log_time: f64,
    weight: Fading,
    answers: u32,
}

impl Baseline {
    fn learn(&mut self, log_time: f64, load: u32, lesson: Lesson, now: Moment) {
        let weight = (f64::from(load) + 3.0).powi(-2);
        let known = match lesson {
            Lesson::Loaded if self.is_established() => return,
            Lesson::Dip => self.weight.get(now, MEMORY).min(RELEARN * weight),
            _ => self.weight.get(now, MEMORY),
        };
        self.log_time += (log_time - self.log_time) * weight / (known + weight);
        self.weight.set(known + weight, now);
        self.answers = self.answers.saturating_add(1);
    }

    fn is_established(&self) -> bool {
        self.answers >= ESTABLISHED
    }

    fn seconds(&self) -> Option<f64> {
        (self.answers > 0).then(|| (self.log_time.exp() - GRAIN).max(1e-5))
    }
}

#[derive(Debug)]
struct Route {
    label: Box<str>,
    unloaded: Baseline,
    requests: u64,
    origin_seconds: f64,
}

/// What a request is expected to cost.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quote {
    pub seconds: f64,
    /// Its route, or `None` for the pool of rare ones, so that invented paths are all one route.
    pub route: Option<u64>,
    /// Its route is far slower than the site's pages, or has been asked before and has yet to answer.
    pub lingers: bool,
}

/// An answer, set against its route's unloaded time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    /// The logarithm of how many times longer it took.
    pub slowdown: f64,
    pub unloaded: f64,
}

#[derive(Debug)]
pub(super) struct Costs {
    routes: Cache<u64, Route>,
    rare: Baseline,
    all: Baseline,
}

impl Costs {
    pub fn new() -> Self {
        Self { routes: Cache::new(ROUTES), rare: Baseline::default(), all: Baseline::default() }
    }

    pub fn len(&self) -> usize {
        self.routes.len()
    }

    /// The unloaded seconds of a usual request; a guess until one has been answered.
    pub fn typical(&self) -> f64 {
        self.all.seconds().unwrap_or(0.1)
    }

    pub fn quote(&mut self, key: u64, request: &Request) -> Quote {
        let typical = self.typical();
        let Some(unloaded) = self.routes.get(&key).map(|route| route.unloaded) else {
            let host = request.host.chars().take(64).filter(char::is_ascii_graphic);
            let label = host.chain(route_label(request.target).chars()).collect::<String>().into();
            self.routes.insert(key, Route { label, unloaded: Baseline::default(), requests: 0, origin_seconds: 0.0 });
            return Quote { seconds: self.rare.seconds().unwrap_or(typical), route: None, lingers: false };
        };
        let route = unloaded.is_established().then_some(key);
        let own = unloaded.seconds();
        let seconds = if route.is_some() { own } else { self.rare.seconds() }.unwrap_or(typical);
        Quote { seconds, route, lingers: own.is_none_or(|own| own > (10.0 * typical).max(1.0)) }
    }

    /// Learns from a good answer. One that was `idle` says nothing about the origin, only about its own route.
    pub fn read(&mut self, key: u64, took: f64, load: u32, lesson: Lesson, idle: bool, now: Moment) -> Option<Reading> {
        let log_time = (took + GRAIN).ln();
        let mut known = Baseline::default();
        if let Some(mut route) = self.routes.peek_mut(&key) {
            known = route.unloaded;
            route.unloaded.learn(log_time, load, lesson, now);
            route.requests += 1;
            route.origin_seconds += took;
        }
        if idle {
            return None;
        }
        self.all.learn(log_time, load, lesson, now);
        if !known.is_established() {
            self.rare.learn(log_time, load, lesson, now);
            known = self.rare;
        }
        Some(Reading { slowdown: log_time - known.log_time, unloaded: known.seconds()? })
    }

    pub fn costliest(&self, count: usize) -> Vec<RouteCost> {
        let mut routes: Vec<_> = self.routes.iter().map(|(_, route)| route).filter(|r| r.requests > 0).collect();
        routes.sort_unstable_by(|a, b| b.origin_seconds.total_cmp(&a.origin_seconds));
        let cost = |route: &Route| RouteCost {
            route: route.label.to_string(),
            requests: route.requests,
            origin_seconds: route.origin_seconds,
            unloaded: route.unloaded.seconds().and_then(|s| Duration::try_from_secs_f64(s).ok()).unwrap_or_default(),
        };
        routes.into_iter().take(count).map(cost).collect()
    }
}
