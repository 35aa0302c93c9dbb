//! What the origin can take, and who goes next when it is full.
//!
//! A [`Gate`] stands before one origin. It compares each answer with its route's unloaded time (`costs`) and sums
//! them up beat by beat (`pulse`). While the origin is calm it only watches for a flood (`watch`, `peak`). In an overload it
//! keeps one limit on the requests in flight (`limit`), and the queue on this side (`queue`). Requests are sorted
//! into lanes (`triage`) by who sends them (`visitors`) and by how much their like ask for (`shares`).

mod costs;
mod dips;
mod fading;
mod gate;
mod idlers;
mod limit;
mod load;
mod mode;
mod peak;
mod pulse;
mod queue;
mod request;
mod route;
mod shares;
mod state;
mod stats;
mod tally;
mod triage;
mod visitors;
mod watch;

pub use gate::Gate;
pub use queue::Place;
pub use request::{Answer, Entry, Grant, Kind, Observed, Refusal, Request};
pub use route::{route_key, route_label};
pub use stats::{Change, RouteCost, SurgeStats};
