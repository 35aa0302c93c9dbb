//! The requests that wait for room, in the order in which they go.

use std::collections::BTreeMap;
use std::task::Waker;

use foldhash::HashMap;

use super::request::{Claim, Grant, Refusal};
use crate::moment::Moment;

/// Earlier lanes go first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lane {
    /// Has been served before, and asks for no more than a person does.
    Regular,
    /// A service request, or a page on its second try, whose like ask for little.
    Modest,
    /// The same, where their like ask for much.
    Bulk,
    /// A page on its first try.
    Stranger,
    Crawler,
}

impl Lane {
    pub const ALL: [Self; 5] = [Self::Regular, Self::Modest, Self::Bulk, Self::Stranger, Self::Crawler];
}

/// A place in the queue. It must be polled until it is decided, or else given up.
#[derive(Debug)]
#[must_use]
pub struct Place {
    pub(super) lane: Lane,
    pub(super) rank: Rank,
}

/// The order within a lane: by weight in powers of two, then by turn, which is unique.
pub(super) type Rank = (i32, i64);

#[derive(Debug)]
pub(super) struct Waiter {
    pub claim: Claim,
    pub since: Moment,
    pub waker: Option<Waker>,
}

#[derive(Debug, Default)]
pub(super) struct Queue {
    lanes: [BTreeMap<Rank, Waiter>; 5],
    /// Outcomes that have yet to be collected, by turn.
    decided: HashMap<i64, Result<Grant, Refusal>>,
    turns: i64,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.lanes.iter().map(BTreeMap::len).sum()
    }

    pub fn len_of(&self, lane: Lane) -> usize {
        self.lanes[lane as usize].len()
    }

    pub fn has_any_up_to(&self, lane: Lane) -> bool {
        self.lanes.iter().take(lane as usize + 1).any(|lane| !lane.is_empty())
    }

    /// With `newest_first`, some are served promptly where not all can be served, instead of all too late.
    pub fn push(&mut self, lane: Lane, weight: f64, newest_first: bool, waiter: Waiter) -> Place {
        self.turns += 1;
        let rank = (weight.max(1e-6).log2().floor() as i32, if newest_first { -self.turns } else { self.turns });
        self.lanes[lane as usize].insert(rank, waiter);
        Place { lane, rank }
    }

    pub fn pop_first(&mut self, lane: Lane) -> Option<(Rank, Waiter)> {
        self.lanes[lane as usize].pop_first()
    }

    pub fn pop_last(&mut self, lane: Lane) -> Option<(Rank, Waiter)> {
        self.lanes[lane as usize].pop_last()
    }

    pub fn get_mut(&mut self, place: &Place) -> Option<&mut Waiter> {
        self.lanes[place.lane as usize].get_mut(&place.rank)
    }

    pub fn remove(&mut self, place: &Place) -> Option<Waiter> {
        self.lanes[place.lane as usize].remove(&place.rank)
    }

    pub fn decide(&mut self, (_, turn): Rank, waiter: Waiter, outcome: Result<Grant, Refusal>) {
        self.decided.insert(turn, outcome);
        if let Some(waker) = waiter.waker {
            waker.wake();
        }
    }

    pub fn collect(&mut self, place: &Place) -> Option<Result<Grant, Refusal>> {
        self.decided.remove(&place.rank.1)
    }
}
