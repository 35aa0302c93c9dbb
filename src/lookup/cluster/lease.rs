//! One request's hold on the shared budgets.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use foldhash::HashMap;
use redis::ScriptInvocation;

use super::{Cluster, SETTLE, TAKE};
use crate::clock;
use crate::moment::Moment;
use crate::pacing::{Claim, Key, Limit, Plan, Scope, Who};

/// How long a dead node keeps its turn.
const LEASE: Duration = Duration::from_secs(15);
const RENEW_AFTER: Duration = Duration::from_secs(4);
/// How often a node asks while another's request is at the origin: a little under `min_delay`, so that it
/// learns of the pause before that is over, but within these bounds.
const ASK_AGAIN: RangeInclusive<Duration> = Duration::from_millis(20)..=Duration::from_millis(90);
/// How long the request that has waited longest keeps that rank without asking again.
const GRACE: Duration = Duration::from_millis(150);
/// A visitor's page ends a back-off, but does not reach Redis. So other nodes are bound by only this much of one.
const SHARED_BACK_OFF: Duration = Duration::from_secs(60);
/// Endings kept while Redis is away. Past this, leases are left to run out.
const MAX_UNSENT: usize = 4096;

/// Gives the turn back when it is dropped: with the pause if [`Self::finish`] set one, and else unspent.
pub struct Lease {
    cluster: Arc<Cluster>,
    id: u64,
    plan: Plan,
    since: Moment,
    /// Redis has booked it, or may yet.
    booked: bool,
    ending: Change,
}

/// What Redis has still to be told about this node's leases.
#[derive(Default)]
pub(super) struct Register {
    /// With the time of the last renewal.
    live: HashMap<u64, (Plan, Moment)>,
    unsent: Vec<(u64, Plan, Change)>,
}

#[derive(Clone, Copy)]
enum Change {
    Renew,
    Finish { free_at: Moment, back_off: Option<Moment> },
    Refund,
}

impl Lease {
    pub fn new(cluster: &Arc<Cluster>, plan: &Plan, now: Moment) -> Self {
        let id = cluster.next_lease.fetch_add(1, Relaxed);
        Self { cluster: cluster.clone(), id, plan: *plan, since: now, booked: false, ending: Change::Refund }
    }

    /// Tries to book the turn of a request that may wait until `deadline`. Returns the budgets that are
    /// taken, each with when to ask again; none once it is booked for all nodes or, with Redis away, for this one.
    pub async fn book(&mut self, deadline: Moment) -> Vec<(Key, Moment)> {
        let now = clock::now();
        let mut script = TAKE.arg(self.id);
        script.arg(&[LEASE, now.since(self.since), deadline.since(now), GRACE].map(micros));
        for Claim { key, limit } in shared_claims(&self.plan) {
            script.key(key_name(&key)).arg(&match limit {
                Limit::Spacing { step, slack } => [micros(step), micros(slack), 0],
                Limit::Lanes { width, .. } => [0, 0, width.into()],
                Limit::Order => [0; 3],
            });
        }
        // Set first, as this future may be dropped, and a stalled Redis runs the script when it wakes.
        self.booked = self.cluster.is_connected();
        let waits: Vec<i64> = self.cluster.call(&script).await.unwrap_or_default();
        let now = clock::now();
        if waits.is_empty() {
            // Also when alone, so that the other nodes learn of a slow page once Redis is back.
            self.cluster.leases.lock().live.insert(self.id, (self.plan, now));
            return Vec::new();
        }
        self.booked = false;
        let unknown = (self.plan.pace.min_delay * 9 / 10).clamp(*ASK_AGAIN.start(), *ASK_AGAIN.end());
        let taken = shared_claims(&self.plan).zip(waits).filter(|(_, wait)| *wait != 0);
        taken
            .map(|(claim, wait)| (claim.key, now + u64::try_from(wait).map_or(unknown, Duration::from_micros)))
            .collect()
    }

    pub fn finish(mut self, free_at: Moment, back_off: Option<Moment>) {
        self.ending = Change::Finish { free_at, back_off };
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let renewed = self.cluster.leases.lock().live.remove(&self.id).is_some() && self.cluster.is_connected();
        if let (true, Ok(runtime)) = (self.booked || renewed, tokio::runtime::Handle::try_current()) {
            let (cluster, id, plan, change) = (self.cluster.clone(), self.id, self.plan, self.ending);
            runtime.spawn(async move { cluster.end(id, plan, change).await });
        }
    }
}

impl Cluster {
    async fn end(&self, id: u64, plan: Plan, change: Change) {
        if self.call::<()>(&settlement(id, &plan, change)).await.is_none() {
            let unsent = &mut self.leases.lock().unsent;
            if unsent.len() < MAX_UNSENT {
                unsent.push((id, plan, change));
            }
        }
    }

    /// Renews the leases of slow pages, and sends the endings that Redis missed.
    pub(super) async fn catch_up(&self) {
        let now = clock::now();
        let (mut due, unsent) = (Vec::new(), std::mem::take(&mut self.leases.lock().unsent));
        for (&id, (plan, renewed)) in &mut self.leases.lock().live {
            if now.since(*renewed) >= RENEW_AFTER {
                *renewed = now;
                due.push((id, *plan));
            }
        }
        let renewals = due.into_iter().map(|(id, plan)| async move {
            self.call::<()>(&settlement(id, &plan, Change::Renew)).await;
            // If its ending overtook the renewal, the lease has just been brought back.
            if !self.leases.lock().live.contains_key(&id) {
                self.end(id, plan, Change::Finish { free_at: now, back_off: None }).await;
            }
        });
        futures_util::future::join_all(renewals).await;
        futures_util::future::join_all(unsent.into_iter().map(|(id, plan, change)| self.end(id, plan, change))).await;
    }
}

fn settlement(id: u64, plan: &Plan, change: Change) -> ScriptInvocation<'static> {
    let mut script = SETTLE.arg(id);
    for claim @ Claim { key, limit } in shared_claims(plan) {
        let (operation, span) = match (change, limit) {
            (Change::Renew, _) => ("renew", LEASE),
            (Change::Refund, Limit::Spacing { step, .. }) => ("refund", step),
            (Change::Finish { back_off: Some(until), .. }, _) if claim.backs_off() => {
                ("pause", until.since(clock::now()).min(SHARED_BACK_OFF))
            }
            (Change::Finish { free_at, .. }, Limit::Lanes { own_pauses, .. }) => {
                (if own_pauses { "rest" } else { "pause" }, free_at.since(clock::now()))
            }
            _ => ("pause", Duration::ZERO),
        };
        script.key(key_name(&key)).arg(operation).arg(micros(span));
    }
    script
}

fn shared_claims(plan: &Plan) -> impl Iterator<Item = Claim> + use<> {
    plan.claims().into_iter().filter(|claim| claim.limit.binds() || claim.backs_off())
}

/// Only fixed words and hexadecimal digits, whatever a client sent.
fn key_name(key: &Key) -> String {
    let who = match key.who {
        Who::Address(high, low) => format!("address:{high:x}-{low:x}"),
        Who::Verified(name) => format!("verified:{name}"),
        Who::Claimants(name) => format!("claimants:{name}"),
        Who::Unlisted(name) => format!("unlisted:{name}"),
    };
    match key.scope {
        Scope::Rule(rule) => format!("crawlgate:{who}:rule:{rule}"),
        Scope::Host(host) | Scope::Line { of: host, .. } => format!("crawlgate:{who}:host:{host}"),
        Scope::Paths(paths) => format!("crawlgate:{who}:paths:{paths}"),
        Scope::Origin(origin) => format!("crawlgate:{who}:origin:{origin}"),
    }
}

fn micros(span: Duration) -> u64 {
    span.as_micros() as u64
}
