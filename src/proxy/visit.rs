//! A request's time at the origin, and what it holds meanwhile.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use pingora_core::protocols::http::ServerSession;
use pingora_core::{Error, ErrorSource, ErrorType, Result, RetryType};

use super::turn::TurnGuard;
use crate::admission::{Answer, Slot};
use crate::clock;
use crate::fingerprint::Fingerprint;
use crate::moment::Moment;
use crate::origin::{Link, Origin, Phase, Pool};
use crate::pacing::Outcome;

/// Stands in for the status of a request whose upload broke off, which is no fault of the origin's.
const BROKEN_OFF: u16 = 400;

/// Dropping it frees the turn and the slot, so neither can leak.
pub struct Visit {
    pub origin: Arc<Origin>,
    pub host: Fingerprint,
    pub turn: Option<TurnGuard>,
    slot: Option<Slot>,
    link: Option<Link>,
    /// The connection came from the pool, so the origin may have closed it just then.
    reused: bool,
    started: Moment,
    /// When the last piece of the request so far went to the origin.
    sent: Moment,
    outcome: Option<Outcome>,
}

#[derive(Clone, Copy, Default)]
pub struct Report {
    pub outcome: Option<Outcome>,
    pub pause: Option<Duration>,
}

impl Visit {
    pub fn new(origin: Arc<Origin>, host: Fingerprint, turn: Option<TurnGuard>, slot: Slot) -> Self {
        let (slot, started) = (Some(slot), clock::now());
        Self { origin, host, turn, slot, link: None, reused: false, started, sent: started, outcome: None }
    }

    pub async fn connect(&mut self, pool: &Pool, session: &mut ServerSession) -> Result<Link> {
        let can_retry = session.req_header().method.is_idempotent() && session.is_body_empty();
        let pooled = self.link.take().is_none().then(|| pool.take(self.origin.id, can_retry, self.started)).flatten();
        self.reused = pooled.is_some();
        let link = match pooled {
            Some(link) => link,
            None => Link::new(Box::pin(self.origin.connect()).await.map_err(connect_error)?, self.origin.timeout),
        };
        if session.is_upgrade_req() && session.is_body_empty() {
            link.expect_upgrade();
        }
        self.sent = clock::now();
        self.turn.iter().for_each(|turn| turn.note(self.outcome(Some(BROKEN_OFF), Duration::ZERO, self.sent)));
        Ok(self.link.insert(link).clone())
    }

    /// A piece of the body is on its way. With the `last`, the origin's time-out starts.
    pub fn sent(&mut self, last: bool) {
        self.sent = clock::now();
        if let Some(link) = self.link.as_ref().filter(|_| last && self.outcome.is_none()) {
            link.enter(Phase::Awaiting(self.sent + self.origin.timeout));
            self.slot.iter_mut().for_each(|slot| slot.sent(self.sent));
        }
    }

    fn outcome(&self, status: Option<u16>, retry_after: Duration, now: Moment) -> Outcome {
        Outcome { started: self.started, took: now.since(self.sent), status, retry_after }
    }

    /// Never for a POST, which the origin may have acted on.
    pub fn may_retry(&self, session: &ServerSession, error: &Error) -> bool {
        let connection_broke = error.retry == RetryType::ReusedOnly || error.etype == ErrorType::WriteError;
        (self.reused && connection_broke && error.esource == ErrorSource::Upstream && self.outcome.is_none())
            && (session.req_header().method.is_idempotent() && !session.retry_buffer_truncated())
    }

    /// The origin has sent its response header, or with `None` has failed to.
    pub fn answered(&mut self, status: Option<u16>, retry_after: Duration) {
        let Some(slot) = self.slot.take() else { return };
        let now = clock::now();
        let outcome = *self.outcome.insert(self.outcome(status, retry_after, now));
        slot.answered(Answer { status, took: outcome.took }, now);
        self.turn.iter().for_each(|turn| turn.note(outcome));
    }

    pub fn is_paced(&self) -> bool {
        self.turn.is_some()
    }

    pub fn enter(&self, phase: Phase) {
        self.link.iter().for_each(|link| link.enter(phase));
    }

    pub fn timed_out(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.phase() == Phase::TimedOut)
    }

    /// Waits for the origin to answer a request whose client has gone: it is busy with it until then.
    pub async fn see_through(&mut self) {
        let paced = self.is_paced();
        let Some(link) = &mut self.link else { return };
        let status = match link.phase() {
            Phase::Awaiting(_) => link.late_status().await,
            // It may be working on the page without the body, or a crawler could escape its lane this way.
            Phase::Sending if paced => {
                link.break_off(self.sent + self.origin.timeout).await;
                link.late_status().await.or(Some(BROKEN_OFF))
            }
            _ => return,
        };
        self.answered(status, Duration::ZERO);
    }

    /// Frees the lane, and starts the pause.
    pub fn end_turn(&self) -> Option<Duration> {
        self.turn.as_ref()?.end()
    }

    pub fn end(self, pool: &Pool, now: Moment) -> Report {
        let report = Report { outcome: self.outcome, pause: self.end_turn() };
        self.link.into_iter().for_each(|link| pool.give_back(self.origin.id, link, now));
        report
    }
}

fn connect_error(error: io::Error) -> Box<Error> {
    let kind =
        if error.kind() == io::ErrorKind::TimedOut { ErrorType::ConnectTimedout } else { ErrorType::ConnectError };
    Error::because(kind, "while connecting", error).into_up()
}
