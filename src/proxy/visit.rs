//! A request's time at the origin, and what it holds meanwhile.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use pingora_core::protocols::http::ServerSession;
use pingora_core::{Error, ErrorSource, ErrorType, Result, RetryType};

use super::hold::TurnGuard;
use crate::admission::{Answer, Slot};
use crate::clock;
use crate::fingerprint::Fingerprint;
use crate::moment::Moment;
use crate::origin::{Link, Origin, Phase, Pool};
use crate::pacing::Outcome;

/// Dropping it frees the turn and the slot, so neither can leak.
pub struct Visit {
    pub origin: Arc<Origin>,
    pub host: Fingerprint,
    turn: Option<Box<TurnGuard>>,
    slot: Option<Slot>,
    link: Option<Link>,
    /// The connection came from the pool, so the origin may have closed it just then.
    reused: bool,
    started: Moment,
    sent: Option<Moment>,
    report: Report,
}

#[derive(Clone, Copy, Default)]
pub struct Report {
    pub outcome: Option<Outcome>,
    pub pause: Option<Duration>,
}

impl Visit {
    pub fn new(origin: Arc<Origin>, host: Fingerprint, turn: Option<Box<TurnGuard>>, slot: Slot) -> Self {
        let (slot, started) = (Some(slot), clock::now());
        Self { origin, host, turn, slot, link: None, reused: false, started, sent: None, report: Report::default() }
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
        Ok(self.link.insert(link).clone())
    }

    /// The whole request is on its way, so the origin's time starts.
    pub fn sent(&mut self) {
        if let Some(link) = self.link.as_ref().filter(|_| self.report.outcome.is_none()) {
            let now = *self.sent.insert(clock::now());
            link.enter(Phase::Awaiting(now + self.origin.timeout));
            self.slot.iter_mut().for_each(|slot| slot.sent(now));
        }
    }

    /// Never for a POST, which the origin may have acted on.
    pub fn may_retry(&self, session: &ServerSession, error: &Error) -> bool {
        let connection_broke = error.retry == RetryType::ReusedOnly || error.etype == ErrorType::WriteError;
        (self.reused && connection_broke && error.esource == ErrorSource::Upstream && self.report.outcome.is_none())
            && (session.req_header().method.is_idempotent() && !session.retry_buffer_truncated())
    }

    /// The origin has sent its response header, or with `None` has failed to.
    pub fn answered(&mut self, status: Option<u16>, retry_after: Duration) {
        let Some(slot) = self.slot.take() else { return };
        let now = clock::now();
        // An answer in the middle of an upload says nothing of the origin's speed.
        let took = now.since(self.sent.unwrap_or(if self.link.is_some() { now } else { self.started }));
        slot.answered(Answer { status, took }, now);
        self.report.outcome = Some(Outcome { started: self.started, took, status, retry_after });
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
        if let Some(link) = self.link.as_mut().filter(|link| matches!(link.phase(), Phase::Awaiting(_))) {
            let status = link.late_status().await;
            self.answered(status, Duration::ZERO);
        }
    }

    /// Frees the lane, and starts the pause.
    pub fn end_turn(&mut self) {
        if let Some((outcome, turn)) = self.report.outcome.and_then(|outcome| Some((outcome, self.turn.take()?))) {
            self.report.pause = turn.finish(&outcome, clock::now());
        }
    }

    /// A download that outlasts `origin_timeout` is bound by its reader, and must not keep a shared lane.
    pub fn end_turn_if_overdue(&mut self) {
        if self.is_paced() && clock::now().since(self.started) > self.origin.timeout {
            self.end_turn();
        }
    }

    pub fn end(mut self, pool: &Pool, now: Moment) -> Report {
        if self.report.outcome.is_none() && self.link.is_some() {
            // An upload that broke off did reach the origin, and is no fault of the origin's.
            let outcome =
                Outcome { started: self.started, took: Duration::ZERO, status: Some(400), retry_after: Duration::ZERO };
            self.turn.take().and_then(|turn| turn.finish(&outcome, now));
        }
        self.end_turn();
        self.link.into_iter().for_each(|link| pool.give_back(self.origin.id, link, now));
        self.report
    }
}

fn connect_error(error: io::Error) -> Box<Error> {
    let kind =
        if error.kind() == io::ErrorKind::TimedOut { ErrorType::ConnectTimedout } else { ErrorType::ConnectError };
    Error::because(kind, "while connecting", error).into_up()
}
