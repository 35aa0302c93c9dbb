//! What the gate is told about a request, and what it says in return.

use std::time::Duration;

use super::load::{Counter, Load};
use super::queue::Place;
use crate::moment::Moment;

/// The kinds of client that are treated apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A browser asking for a page: the only request that can be shown the waiting page.
    Page,
    /// Page assets, API calls, requests with a body, tools, fetchers and verified search crawlers.
    Service,
    /// Any other declared crawler.
    Crawler,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Page, Self::Service, Self::Crawler];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Page => "page",
            Self::Service => "service",
            Self::Crawler => "crawler",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub kind: Kind,
    pub host: &'a str,
    /// Path and query.
    pub target: &'a [u8],
    /// The same for all clients of one make: a hash of the User-Agent.
    pub cohort: u64,
    /// The same for all requests of one client: a hash of its address and User-Agent.
    pub visitor: u64,
    /// The number of the valid pass that it shows, which then stands in for `visitor`.
    pub pass: Option<u64>,
    /// False in observe mode: it goes at once, and its grant says what would have happened.
    pub enforce: bool,
    /// Counts as load, but is never held.
    pub exempt: bool,
}

impl Request<'_> {
    pub(super) fn client(&self) -> u64 {
        self.pass.unwrap_or(self.visitor)
    }
}

#[derive(Debug)]
pub enum Entry {
    Granted(Grant),
    Queued(Place),
    Refused(Refusal),
}

/// What enforcing would have done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observed {
    Queued,
    Shed,
}

/// Leave to go to the origin. It must be handed back to the gate that gave it.
#[derive(Debug)]
#[must_use]
pub struct Grant {
    pub(super) claim: Claim,
    pub(super) counter: Counter,
    pub(super) uploading: bool,
    /// The requests in flight when it was sent, itself included.
    pub(super) load: u32,
    /// The idle requests that were open then.
    pub(super) idle: u32,
    pub(super) sent: Moment,
    pub(super) observed: Option<Observed>,
}

impl Grant {
    pub(super) fn new(claim: Claim, counter: Counter, load: &Load, now: Moment) -> Self {
        Self {
            claim,
            counter,
            uploading: false,
            load: load.enter(counter),
            idle: load.idle(),
            sent: now,
            observed: None,
        }
    }

    pub fn observed(&self) -> Option<Observed> {
        self.observed
    }
}

/// What is remembered of a request while it waits or is at the origin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub kind: Kind,
    pub route: u64,
    pub client: u64,
    /// How much its response time counts.
    pub weight: f64,
    /// It may be a long poll.
    pub lingers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub kind: Kind,
    /// Zero the first time that a page is refused, and longer each time after.
    pub come_back_in: Duration,
}

#[derive(Clone, Copy, Debug)]
pub struct Answer {
    /// `None` if the request failed or timed out.
    pub status: Option<u16>,
    /// From the request sent to the response header.
    pub took: Duration,
}

impl Answer {
    /// Whether a full origin, or a server in front of it, could have given this answer. 429 is about one client.
    pub(super) fn failed(self) -> bool {
        matches!(self.status, None | Some(502..=504 | 508))
    }
}
