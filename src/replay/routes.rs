//! What each route costs.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::judge::Request;
use super::summary::{Cost, Route};
use crate::identity::Class;
use crate::surge::{route_key, route_label};

/// When full, the cheaper half is forgotten.
const MOST: usize = 28_000;
const SHOWN: usize = 20;

#[derive(Default)]
pub struct Routes(HashMap<u64, Route>);

/// Origin time where it is logged, and otherwise requests.
fn rank(Cost { origin_time, requests, .. }: Cost) -> impl Ord + Copy {
    Reverse((origin_time, requests))
}

impl Routes {
    pub fn add(&mut self, request: &Request) {
        if self.0.len() >= MOST {
            let mut routes: Vec<_> = self.0.drain().collect();
            routes.select_nth_unstable_by_key(MOST / 2, |(key, route)| (rank(route.cost), *key));
            self.0.extend(routes.into_iter().take(MOST / 2));
        }
        let target = &request.entry.target;
        let new = || Route { route: route_label(target), ..Route::default() };
        let route = self.0.entry(route_key(target)).or_insert_with(new);
        route.cost += Cost::of(request.entry);
        route.crawler_requests += u64::from(request.agent.category().class() == Class::Crawler);
    }

    pub fn costliest(self) -> Vec<Route> {
        let mut routes: Vec<_> = self.0.into_values().collect();
        routes.sort_unstable_by(|a, b| (rank(a.cost), &a.route).cmp(&(rank(b.cost), &b.route)));
        routes.truncate(SHOWN);
        routes
    }
}
