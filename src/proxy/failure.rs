//! A request that went wrong on its way to or from the origin.

use std::num::NonZeroU32;
use std::sync::LazyLock;
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use http::StatusCode;
use pingora_core::protocols::http::ServerSession;
use pingora_core::{Error, ErrorSource, ErrorType};

use super::Proxy;
use super::reply::Reply;
use super::visit::Visit;
use crate::admin::Incident;

impl Proxy {
    /// Answers the client if it is still there and has had no answer yet.
    pub(super) async fn fail(&self, session: &mut ServerSession, error: &Error, visit: &mut Visit) {
        let answer = if error.esource == ErrorSource::Downstream {
            let answer = match error.etype {
                ErrorType::ReadTimedout => Some((StatusCode::REQUEST_TIMEOUT, "The request's body took too long.\n")),
                ErrorType::InvalidHTTPHeader | ErrorType::Custom(_) => {
                    Some((StatusCode::BAD_REQUEST, "The request is malformed.\n"))
                }
                _ => None,
            };
            answer.inspect(|_| self.recorder.count(Incident::BadRequest))
        } else {
            visit.answered(None, Duration::ZERO);
            warn(visit, error);
            Some(match visit.timed_out() || error.etype == ErrorType::ConnectTimedout {
                true => (StatusCode::GATEWAY_TIMEOUT, "The site took too long to answer.\n"),
                false => (StatusCode::BAD_GATEWAY, "The site is not answering.\n"),
            })
        };
        let begun = session.response_written().is_some_and(|it| it.status.as_u16() > 199 || session.was_upgraded());
        let Some((status, text)) = answer.filter(|_| !begun) else {
            tokio::select! {
                () = visit.see_through() => {}
                () = self.stopped() => {}
            }
            return;
        };
        session.set_keepalive(None);
        self.send(session, Reply::error(status, text)).await;
        if session.finish_body().await.is_ok() && !session.is_http2() {
            session.shutdown().await;
        }
    }
}

fn warn(visit: &Visit, error: &Error) {
    static BUDGET: LazyLock<DefaultDirectRateLimiter> =
        LazyLock::new(|| RateLimiter::direct(Quota::per_minute(const { NonZeroU32::new(6).unwrap() })));
    if BUDGET.check().is_ok() {
        // Pingora's context may quote the request or the response.
        let cause = error.root_cause().downcast_ref::<std::io::Error>().map(ToString::to_string);
        tracing::warn!("the origin {} failed: {}", visit.origin.url, cause.as_deref().unwrap_or(error.etype.as_str()));
    }
}
