//! How long each route takes when the origin is not loaded.
//!
//! Times are averaged as logarithms, which heavy tails do not upset.

use std::time::Duration;

use quick_cache::unsync::Cache;

use super::fading::Fading;
use super::request::{Grant, Request};
use super::route::route_label;
use super::stats::RouteCost;
use crate::moment::Moment;

/// When full, routes that were asked for only once go first.
const ROUTES: usize = 2048;
/// Added to every time before comparing: a few milliseconds are scheduling noise, and nobody feels them.
const GRAIN: f64 = 0.005;
/// Until a route has this many answers, it is pooled with all other rare routes.
const ESTABLISHED: u32 = 3;
/// Seconds. A site that has become slower for good is taken as it is after a few minutes; slow routes take longer.
const MEMORY: f64 = 120.0;
/// In an overload, what was known before a dip counts as this many of its answers, at most.
const RELEARN: f64 = 32.0;

/// How far an answer shows the unloaded time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Lesson {
    /// The origin's size is unknown, so the less was in flight, the more it counts.
    Calm,
    /// The same, but the origin has lately been slow: it is queueing, or else slower for good.
    Suspect,
    /// Load was lowered in order to measure it, as happens every `period` seconds.
    Dip { period: f64 },
    /// It may have queued. Less the origin's present `slowdown`, it is better than nothing.
    Loaded { slowdown: f64 },
}

#[derive(Clone, Copy, Debug, Default)]
struct Baseline {
    /// The logarithm of the time with `GRAIN`, and that time.
    log_time: f64,
    time: f64,
    /// The variance of `log_time`, as a share of one answer's.
    doubt: f64,
    weight: Fading,
    from_dips: Fading,
    answers: u32,
}

impl Baseline {
    fn learn(&mut self, mut log_time: f64, grant: &Grant, lesson: Lesson, now: Moment) {
        // The very first request is always alone, and must not outweigh all that follow.
        let mut by_load = (f64::from(grant.load.max(2)) + 1.0).powi(-2);
        let mut known = self.weight.get(now, MEMORY.max(200.0 * self.time));
        match lesson {
            // On a big origin, the first few answers had far less beside them than all later ones, and would rule for good.
            Lesson::Calm if self.answers > 200 && self.doubt > 0.04 => known = known.min(16.0 * by_load),
            Lesson::Calm => {}
            Lesson::Suspect => by_load *= 0.1,
            Lesson::Dip { period } => {
                // A dip's answers count alike, however many they are. Its last ones are its slowest.
                let lately = self.from_dips.add(1.0, now, period);
                known = known.min((self.doubt.recip().min(RELEARN) + lately) * by_load);
            }
            Lesson::Loaded { .. } if self.is_established() => return,
            Lesson::Loaded { slowdown } => log_time -= slowdown,
        }
        let weight = by_load * grant.claim.weight;
        let step = weight / (known + weight);
        self.log_time += (log_time - self.log_time) * step;
        self.time = self.log_time.exp();
        self.doubt = self.doubt * (1.0 - step).powi(2) + step.powi(2);
        self.weight.set(known + weight, now);
        self.answers = self.answers.saturating_add(1);
    }

    fn is_established(&self) -> bool {
        self.answers >= ESTABLISHED
    }
}

#[derive(Debug, Default)]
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
    /// The variance of the unloaded time, as a share of one answer's.
    pub doubt: f64,
}

#[derive(Debug)]
pub(super) struct Costs {
    routes: Cache<u64, Route>,
    rare: Baseline,
    all: Baseline,
    /// How many times slower the whole origin is than the baselines say.
    scale: f64,
}

impl Costs {
    pub fn new() -> Self {
        Self { routes: Cache::new(ROUTES), rare: Baseline::default(), all: Baseline::default(), scale: 1.0 }
    }

    pub fn len(&self) -> usize {
        self.routes.len()
    }

    /// The unloaded seconds of a usual request; a guess until one has been answered.
    pub fn typical(&self) -> f64 {
        self.seconds(&self.all).unwrap_or(0.05)
    }

    pub fn slower_by(&mut self, factor: f64) {
        self.scale = (self.scale * factor).min(1e12);
    }

    pub fn quote(&mut self, key: u64, request: &Request) -> Quote {
        let pooled = self.seconds(&self.rare).unwrap_or(self.typical());
        let Some(Route { unloaded, .. }) = self.routes.get(&key) else {
            let host = request.host.chars().take(64).filter(char::is_ascii_graphic);
            let label = host.chain(route_label(request.target).chars()).collect::<String>().into();
            self.routes.insert(key, Route { label, ..Route::default() });
            return Quote { seconds: pooled, route: None, lingers: false };
        };
        let (own, route) = (self.seconds(unloaded), unloaded.is_established().then_some(key));
        Quote {
            seconds: route.and(own).unwrap_or(pooled),
            route,
            lingers: own.is_none_or(|own| self.is_lingering(own)),
        }
    }

    /// Learns from a good answer. One that lingered may have been a long poll, and says nothing about the origin.
    pub fn read(&mut self, grant: &Grant, took: f64, lesson: Lesson, now: Moment) -> Option<Reading> {
        let log_time = ((took + GRAIN) / self.scale).ln();
        let mut known = Baseline::default();
        if let Some(mut route) = self.routes.peek_mut(&grant.claim.route) {
            known = route.unloaded;
            route.unloaded.learn(log_time, grant, lesson, now);
            route.requests += 1;
            route.origin_seconds += took;
        }
        let is_first_poll =
            !known.is_established() && self.all.is_established() && matches!(lesson, Lesson::Calm | Lesson::Suspect);
        if grant.claim.lingers || (is_first_poll && self.is_lingering(took)) {
            return None;
        }
        self.all.learn(log_time, grant, lesson, now);
        if !known.is_established() {
            self.rare.learn(log_time, grant, lesson, now);
        }
        if known.answers == 0 {
            // A young pool is a few unlike routes, and no yardstick.
            known = if self.rare.answers < 8 { Baseline { log_time, ..self.rare } } else { self.rare };
        }
        Some(Reading { slowdown: log_time - known.log_time, unloaded: self.seconds(&known)?, doubt: known.doubt })
    }

    pub fn costliest(&self, count: usize) -> Vec<RouteCost> {
        let mut routes: Vec<_> = self.routes.iter().map(|(_, route)| route).filter(|r| r.requests > 0).collect();
        routes.sort_unstable_by(|a, b| b.origin_seconds.total_cmp(&a.origin_seconds));
        let cost = |route: &Route| RouteCost {
            route: route.label.to_string(),
            requests: route.requests,
            origin_seconds: route.origin_seconds,
            unloaded: Duration::try_from_secs_f64(self.seconds(&route.unloaded).unwrap_or_default())
                .unwrap_or_default(),
        };
        routes.into_iter().take(count).map(cost).collect()
    }

    fn seconds(&self, baseline: &Baseline) -> Option<f64> {
        (baseline.answers > 0).then(|| (baseline.time * self.scale - GRAIN).max(1e-5))
    }

    fn is_lingering(&self, seconds: f64) -> bool {
        // Long polls last as long on a site with slow pages.
        seconds > (10.0 * self.typical()).clamp(1.0, 5.0).max(2.0 * self.typical())
    }
}
