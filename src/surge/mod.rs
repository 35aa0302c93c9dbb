//! What the origin can take, and who goes next when it is full.
//!
//! A [`Gate`] stands before one origin. It compares each answer with its route's unloaded time (`costs`) and sums
//! them up beat by beat (`pulse`). While the origin is calm it only watches for a flood (`watch`). In an overload it
//! keeps one limit on the requests in flight (`limit`), sorts requests into lanes by who sends them (`visitors`) and
//! by how much their like asks for (`shares`), and keeps the queue on this side (`queue`).

mod costs;
mod fading;
mod gate;
mod idlers;
mod limit;
mod load;
mod pulse;
mod queue;
mod request;
mod route;
mod shares;
mod state;
mod stats;
mod visitors;
mod watch;

pub use gate::{Entry, Gate};
pub use queue::Place;
pub use request::{Answer, Grant, Kind, Observed, Refusal, Request};
pub use route::{route_key, route_label};
pub use stats::{Change, RouteCost, SurgeStats};
