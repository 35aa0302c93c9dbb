//! Turns and pauses: when a paced request may start.
//!
//! A [`Plan`] lists the budgets that a request draws on. The [`Pacer`] starts the request when all of
//! them allow it, and until then keeps it in line.

mod backoff;
mod budget;
mod ledger;
mod line;
mod pacer;
mod plan;
#[cfg(test)]
mod tests;

pub use line::{Progress, Ticket};
pub use pacer::{Arrival, Delay, Outcome, Pacer, PacerStats, Refusal, Rehearsal, Turn};
pub use plan::{Bound, Claim, Holder, Key, Lanes, Limit, Pace, Plan, Rate, Scope, Who};
