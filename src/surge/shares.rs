//! How much of the origin each route and each make of client asks for, so that a flood mostly crowds out itself.

use quick_cache::unsync::Cache;

use super::costs::Quote;
use super::fading::Fading;
use crate::moment::Moment;

/// For each crowd. A cohort or route that has been pushed out counts as rare again.
const FLOWS: usize = 2048;
/// Until a cohort has sent this many requests, it is pooled with all other rare ones, so invented agents are all one.
const ESTABLISHED: u8 = 4;

/// Requests that compete among themselves.
#[derive(Debug)]
pub(super) struct Shares {
    all: Fading,
    cohorts: Cache<u64, (u8, Fading)>,
    rare_cohorts: Fading,
    routes: Cache<Option<u64>, Fading>,
}

/// The workers that it would take to serve a request's crowd, and those of the crowd with its cohort or its route.
#[derive(Clone, Copy, Debug)]
pub(super) struct Demand {
    all: f64,
    cohort: f64,
    route: f64,
}

impl Demand {
    /// Whether serving all of its like would leave most of the origin to others.
    pub fn is_modest(self, capacity: f64) -> bool {
        self.all < capacity / 3.0 || self.cohort.min(self.route) < capacity / 16.0
    }

    /// The demand of those who share both its cohort and its route, if the two are independent.
    pub fn weight(self) -> f64 {
        self.cohort * self.route / self.all.max(1e-9)
    }
}

impl Shares {
    pub fn new() -> Self {
        let (all, rare_cohorts) = Default::default();
        Self { all, cohorts: Cache::new(FLOWS), rare_cohorts, routes: Cache::new(FLOWS) }
    }

    pub fn len(&self) -> usize {
        self.cohorts.len() + self.routes.len()
    }

    /// Adds a request, and returns the demand over the last `memory` seconds.
    pub fn charge(&mut self, cohort: u64, quote: Quote, memory: f64, now: Moment) -> Demand {
        let add = |sum: &mut Fading| (sum.add(quote.seconds, now, memory) + quote.seconds / 2.0) / memory;

        let (requests, mut own) = self.cohorts.get(&cohort).copied().unwrap_or_default();
        let by_own = add(&mut own);
        self.cohorts.insert(cohort, (requests.saturating_add(1), own));
        let by_cohort = if requests < ESTABLISHED { add(&mut self.rare_cohorts) } else { by_own };

        let mut route = self.routes.get(&quote.route).copied().unwrap_or_default();
        let by_route = add(&mut route);
        self.routes.insert(quote.route, route);

        Demand { all: add(&mut self.all), cohort: by_cohort, route: by_route }
    }
}
