//! Waiting for a turn.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Duration;

use http::{StatusCode, header};
use pingora_core::protocols::http::ServerSession;

use super::exchange::Exchange;
use super::intake::Stop;
use super::reply::Reply;
use super::turn::TurnGuard;
use super::{Expecting, Proxy};
use crate::clock;
use crate::lookup::cluster::{Cluster, Lease};
use crate::net::Alarm;
use crate::pacing::{Bound, Pacer, Progress, Refusal, Ticket};
use crate::policy::{Reason, Verdict};

/// What Pingora keeps of a body for sending later.
const BUFFERED_BODY: u64 = 64 * 1024;
const RESTART_TIME: Duration = Duration::from_secs(5);

/// The client has hung up.
pub struct Gone;

/// Leaves the line if it is dropped.
struct Place<'a> {
    pacer: &'a Pacer,
    ticket: Option<Ticket>,
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket.take() {
            self.pacer.leave(ticket, clock::now());
        }
    }
}

impl Proxy {
    pub(super) async fn hold(
        &self,
        session: &mut ServerSession,
        exchange: &mut Exchange,
        ticket: Ticket,
        cluster: Option<Arc<Cluster>>,
    ) -> Result<TurnGuard, Stop> {
        let (since, pacer) = (clock::now(), &self.node.pacer);
        let mut lease = cluster.map(|cluster| Lease::new(&cluster, &ticket.plan, since));
        let (mut place, mut waited_for) = (Place { pacer, ticket: None }, None);
        let turn = wait(pacer, place.ticket.insert(ticket), lease.as_mut(), &mut waited_for);
        let ended = tokio::select! {
            biased;
            ended = unless_gone(session, exchange, turn) => Some(ended),
            () = self.stopped() => None,
        };
        let now = clock::now();
        if let Some(bound) = waited_for {
            exchange.held = now.since(since);
            exchange.judge(Verdict::Held.because(bound));
        }
        let Some(ended) = ended else {
            exchange.judge(Verdict::Refused.because(Reason::Shutdown));
            return Err(Stop::Reply(Reply::refused(StatusCode::SERVICE_UNAVAILABLE, Reason::Shutdown, RESTART_TIME)));
        };
        ended?.map_err(|refusal| exchange.refuse(refusal))?;
        let ticket = place.ticket.take().ok_or(Gone)?;
        Ok(TurnGuard::new(&self.node, pacer.start(ticket, now), lease))
    }
}

/// Returns when this node, and every other, lets the ticket go. Notes what it has had to wait for.
async fn wait(
    pacer: &Pacer,
    ticket: &mut Ticket,
    mut lease: Option<&mut Lease>,
    waited_for: &mut Option<Bound>,
) -> Result<(), Refusal> {
    let mut alarm = Alarm::default();
    loop {
        poll_fn(|context| {
            loop {
                match pacer.poll(ticket, clock::now(), context.waker()) {
                    Progress::Ready => return Poll::Ready(Ok(())),
                    Progress::Refused(refusal) => return Poll::Ready(Err(refusal)),
                    Progress::Wait(until) => {
                        *waited_for = Some(ticket.bound);
                        ready!(alarm.poll(context, until));
                    }
                }
            }
        })
        .await?;
        let Some(lease) = &mut lease else { return Ok(()) };
        let taken = Box::pin(lease.book(ticket.deadline)).await;
        if taken.is_empty() {
            return Ok(());
        }
        taken.iter().for_each(|(key, until)| pacer.postpone(ticket, key, *until, clock::now()));
    }
}

/// Runs `waiting` unless the client hangs up first, which nothing else would notice.
pub async fn unless_gone<T>(
    session: &mut ServerSession,
    exchange: &Exchange,
    waiting: impl Future<Output = T>,
) -> Result<T, Gone> {
    tokio::select! {
        biased;
        () = hang_up(session, exchange) => Err(Gone),
        done = waiting => Ok(done),
    }
}

async fn hang_up(session: &mut ServerSession, exchange: &Exchange) {
    if let Some(closed) = session.watch_h2_stream_close() {
        closed.await.ok();
        return;
    }
    if !session.is_body_done() {
        // A hang-up shows only behind the body, so a large one hides it.
        let length = session.get_header(header::CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse::<u64>().ok());
        if exchange.head.marks.expects || length.is_none_or(|length| length > BUFFERED_BODY) {
            return std::future::pending().await;
        }
        session.enable_retry_buffering();
        while !session.is_body_done() {
            if Box::pin(session.read_request_body()).await.is_err() {
                return;
            }
        }
        exchange.caller.expect(Expecting::Nothing { close_ends: true });
    }
    session.read_body_or_idle(true).await.ok();
}
