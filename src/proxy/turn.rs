//! A paced request's turn, which always goes back.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::clock;
use crate::lookup::cluster::Lease;
use crate::node::Node;
use crate::pacing::{Outcome, Turn};

/// Shared with the timer that ends a turn whose client has stalled.
#[derive(Clone)]
pub struct TurnGuard(Arc<Mutex<Taken>>);

struct Taken {
    node: Arc<Node>,
    turn: Option<Turn>,
    lease: Option<Lease>,
    /// `None` while the request has not reached the origin.
    outcome: Option<Outcome>,
    gap: Option<Duration>,
}

impl TurnGuard {
    pub fn new(node: &Arc<Node>, turn: Turn, lease: Option<Lease>) -> Self {
        Self(Arc::new(Mutex::new(Taken { node: node.clone(), turn: Some(turn), lease, outcome: None, gap: None })))
    }

    /// What the turn is to be charged, as far as is known.
    pub fn note(&self, outcome: Outcome) {
        self.0.lock().outcome = Some(outcome);
    }

    /// Frees the lane and starts the pause, once. Returns the gap that the next request must keep.
    pub fn end(&self) -> Option<Duration> {
        let mut taken = self.0.lock();
        taken.end();
        taken.gap
    }
}

impl Taken {
    fn end(&mut self) {
        let Some(turn) = self.turn.take() else { return };
        let (now, lease) = (clock::now(), self.lease.take());
        let Some(outcome) = self.outcome else { return self.node.pacer.refund(turn, now) };
        let plan = turn.plan;
        self.gap = Some(plan.gap(outcome.took));
        let back_off = self.node.pacer.finish(turn, &outcome, now);
        lease.into_iter().for_each(|lease| lease.finish(now + plan.pace.pause(outcome.took), back_off));
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        self.end();
    }
}
