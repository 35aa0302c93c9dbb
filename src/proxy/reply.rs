//! Every answer that crawlgate gives in the origin's place.

use std::time::Duration;

use bytes::Bytes;
use http::header::{self, HeaderName, HeaderValue};
use http::{HeaderMap, Method, StatusCode};
use pingora_core::Result;
use pingora_core::protocols::http::ServerSession;
use pingora_http::{RequestHeader, ResponseHeader};

use super::Proxy;
use crate::admission::Shed;
use crate::policy::Reason;
use crate::robots::Edition;

const REASON: HeaderName = HeaderName::from_static("crawlgate-reason");
/// Besides its own: Content-Length, Date and Connection.
const ADDED_HEADERS: usize = 3;
/// How long the body of a refused request is read and dropped, to keep its connection.
const DRAIN_TIME: Duration = Duration::from_secs(10);

pub struct Reply {
    header: Box<ResponseHeader>,
    body: Bytes,
}

impl Reply {
    fn new(status: StatusCode, mut headers: HeaderMap, body: Bytes) -> Self {
        if status != StatusCode::NOT_MODIFIED {
            headers.insert(header::CONTENT_LENGTH, body.len().into());
        }
        let (mut parts, ()) = http::Response::new(()).into_parts();
        (parts.status, parts.headers) = (status, headers);
        Self { header: Box::new(parts.into()), body }
    }

    pub fn error(status: StatusCode, text: &'static str) -> Self {
        Self::new(status, plain_headers(), text.into())
    }

    pub fn blocked(reason: Reason) -> Self {
        Self::new(StatusCode::FORBIDDEN, refusal_headers(reason, None), reason.explanation().into())
    }

    pub fn refused(status: StatusCode, reason: Reason, retry_after: Duration) -> Self {
        Self::new(status, refusal_headers(reason, Some(retry_after)), reason.explanation().into())
    }

    pub fn shed(shed: Shed) -> Self {
        let mut headers = refusal_headers(Reason::Overload, Some(shed.retry_after));
        if shed.page.is_some() {
            headers.insert(header::CONTENT_TYPE, const { HeaderValue::from_static("text/html; charset=utf-8") });
        }
        headers.extend(shed.headers);
        Self::new(StatusCode::SERVICE_UNAVAILABLE, headers, shed.page.unwrap_or(Reason::Overload.explanation().into()))
    }

    pub fn robots(edition: &Edition, request: &RequestHeader, gzip: bool) -> Self {
        let reply = edition.respond(request.headers.get(header::IF_NONE_MATCH).map(HeaderValue::as_bytes), gzip);
        let mut headers = HeaderMap::with_capacity(reply.headers.len() + ADDED_HEADERS);
        headers.extend(reply.headers.iter().cloned());
        Self::new(StatusCode::from_u16(reply.status).unwrap_or(StatusCode::BAD_GATEWAY), headers, reply.body)
    }

    pub async fn write(self, session: &mut ServerSession, with_body: bool) -> Result<()> {
        session.write_response_header(self.header).await?;
        if with_body { session.write_response_body(self.body, false).await } else { Ok(()) }
    }
}

fn plain_headers() -> HeaderMap {
    let mut headers = HeaderMap::with_capacity(4 + ADDED_HEADERS);
    headers.insert(header::CONTENT_TYPE, const { HeaderValue::from_static("text/plain; charset=utf-8") });
    headers.insert(header::CACHE_CONTROL, const { HeaderValue::from_static("no-store") });
    headers
}

fn refusal_headers(reason: Reason, retry_after: Option<Duration>) -> HeaderMap {
    let mut headers = plain_headers();
    headers.insert(REASON, HeaderValue::from_static(reason.as_str()));
    if let Some(wait) = retry_after {
        // Rounded up, so that a client that waits exactly this long is not early.
        headers.insert(header::RETRY_AFTER, (wait.as_secs() + u64::from(wait.subsec_nanos() > 0)).max(1).into());
    }
    headers
}

impl Proxy {
    /// Unlike Pingora's own errors, this keeps the connection open.
    pub(super) async fn send(&self, session: &mut ServerSession, reply: Reply) {
        // A client that waits for `100 Continue` will not send the body that would have to be skipped.
        if !session.is_body_done() && session.get_header(header::EXPECT).is_none() {
            session.set_close_on_response_before_downstream_finish(false);
            session.set_total_drain_timeout(Some(DRAIN_TIME));
        }
        if self.wants_connections_closed() {
            session.set_keepalive(None);
        }
        let wants_body = session.req_header().method != Method::HEAD;
        if reply.write(session, wants_body).await.is_err() {
            session.set_keepalive(None);
        }
    }
}
