//! What operators see.

use std::time::Duration;

use super::request::Kind;

#[derive(Clone, Debug)]
pub struct SurgeStats {
    pub overloaded: bool,
    /// Overloads since the start.
    pub overloads: u64,
    /// The requests that may be in flight. While the origin is calm, this binds only a sudden crowd of strangers.
    pub limit: u32,
    pub in_flight: u32,
    /// Long polls and the like, which are not in `in_flight`.
    pub idle: u32,
    pub queued: usize,
    /// Requests shed since the start, or in observe mode those that would have been.
    pub shed: [(Kind, u64); 3],
    pub routes: usize,
    pub visitors: usize,
    /// The cohorts and routes whose demand is tracked.
    pub flows: usize,
}

#[derive(Clone, Debug)]
pub struct RouteCost {
    /// Host and route, in printable ASCII.
    pub route: String,
    /// Good answers since the route entered the table. Some are missed while several threads answer at once.
    pub requests: u64,
    pub origin_seconds: f64,
    pub unloaded: Duration,
}

/// The start or end of an overload.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    /// The requests at the origin or waiting for it, and the workers that it seems to have.
    Started {
        present: f64,
        capacity: f64,
    },
    Ended {
        lasted: Duration,
        shed: u64,
    },
}
