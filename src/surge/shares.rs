//! How much of the origin each route and each make of client asks for, so that a flood mostly crowds out itself.

use quick_cache::unsync::Cache;

use super::costs::Quote;
use super::fading::Fading;
use crate::moment::Moment;

/// For each table. A flow that has been pushed out starts again from nothing.
const FLOWS: usize = 2048;

/// By cohort or route. `None` stands for all the rare ones.
type Flows = Cache<Option<u64>, Fading>;

/// A crowd: requests that compete among themselves.
#[derive(Debug)]
pub(super) struct Shares {
    all: Fading,
    cohorts: Flows,
    routes: Flows,
}

/// The workers that it would take to serve a request's crowd, and those of the crowd with its cohort or its route.
#[derive(Clone, Copy, Debug)]
pub(super) struct Demand {
    all: f64,
    cohort: f64,
    route: f64,
}

impl Demand {
    /// Whether serving its whole crowd would leave most of the origin to others, or it is a small part of all that is `asked`.
    /// The latter holds on a node that others have left with little capacity.
    pub fn is_of_small_crowd(self, capacity: f64, asked: f64) -> bool {
        self.all < (capacity / 3.0).max(asked / 16.0)
    }

    /// Whether its cohort or its route is a small part of both the origin and the crowd. A swarm that rotates through
    /// the current browsers gives each about a twentieth.
    pub fn is_minor(self, capacity: f64) -> bool {
        self.cohort.min(self.route) < (capacity / 16.0).min(self.all / 40.0)
    }

    /// The demand of those who share both its cohort and its route, if the two are independent.
    pub fn weight(self) -> f64 {
        self.cohort * self.route / self.all.max(1e-9)
    }
}

impl Shares {
    pub fn new() -> Self {
        Self { all: Fading::default(), cohorts: Cache::new(FLOWS), routes: Cache::new(FLOWS) }
    }

    pub fn len(&self) -> usize {
        self.cohorts.len() + self.routes.len()
    }

    /// Adds a request, and returns the demand over the last `memory` seconds.
    pub fn charge(&mut self, cohort: Option<u64>, quote: Quote, memory: f64, now: Moment) -> Demand {
        let add = |sum: &mut Fading| (sum.add(quote.seconds, now, memory) + quote.seconds / 2.0) / memory;
        let flow = |flows: &mut Flows, key| {
            let mut sum = flows.get(&key).copied().unwrap_or_default();
            let demand = add(&mut sum);
            flows.insert(key, sum);
            demand
        };
        Demand {
            all: add(&mut self.all),
            cohort: flow(&mut self.cohorts, cohort),
            route: flow(&mut self.routes, quote.route),
        }
    }
}
