//! What comes back from the origin, on its way to the client.

use std::time::Duration;

use bytes::Bytes;
use http::header::{self, HeaderName};
use http::{Method, StatusCode, Version};
use pingora_core::Result;
use pingora_core::protocols::http::ServerSession;
use pingora_http::ResponseHeader;

use super::compress::{self, Compressor};
use super::exchange::Exchange;
use super::{Expecting, Proxy};
use crate::clock;
use crate::moment::Moment;
use crate::origin::Phase;

const KEEP_ALIVE: HeaderName = HeaderName::from_static("keep-alive");
/// How long an ordinary body may pause, unless `origin_timeout` is longer.
const BODY_PATIENCE: Duration = Duration::from_secs(600);

impl Proxy {
    pub(super) fn pass_on(
        &self,
        session: &mut ServerSession,
        response: &mut ResponseHeader,
        exchange: &mut Exchange,
    ) -> Result<()> {
        let old_client = session.req_header().version == Version::HTTP_10;
        let tunnel = response.status == StatusCode::SWITCHING_PROTOCOLS;
        let interim = response.status.is_informational() && !tunnel;
        // A `100 Continue` comes before the body by design, and is no reason to close.
        session.set_close_on_response_before_downstream_finish(!interim);
        if interim {
            session.set_ignore_info_resp(old_client);
            return Ok(());
        }
        let (status, rehearsed) = (response.status.as_u16(), exchange.rehearsal.is_some());
        let half_closed = exchange.caller.has_closed();
        let visit = exchange.visit()?;
        visit
            .answered(Some(status), if rehearsed || visit.is_paced() { retry_after(response) } else { Duration::ZERO });
        self.node.pacer.responded(visit.host, status);

        let has_body = tunnel || has_body(session, response);
        let endless = tunnel || compress::is_event_stream(response);
        visit.enter(match has_body {
            false => Phase::Finished,
            // It may as well have left, and from here on that would go unnoticed.
            true if half_closed => Phase::Receiving(visit.origin.timeout),
            true if endless => Phase::Receiving(Duration::MAX),
            true => Phase::Receiving(BODY_PATIENCE.max(visit.origin.timeout)),
        });
        if endless || !has_body {
            visit.end_turn();
        }
        // A close is otherwise noticed at the next write, which for these may be too late.
        let close_ends = (endless || visit.is_paced()) && !half_closed;
        exchange.caller.let_close_end_request(close_ends);
        if tunnel {
            exchange.caller.expect(Expecting::Data);
        }
        if endless {
            session.set_read_timeout(None);
            exchange.work = None;
        } else if self.wants_connections_closed() {
            session.set_keepalive(None);
        }

        if !endless && compress::is_wanted(session.req_header(), &exchange.agent) {
            if has_body {
                exchange.compressor = Compressor::start(response)?;
            } else if response.status == StatusCode::NOT_MODIFIED {
                compress::mark_as_varying(response)?;
            }
        }
        if let Some(directives) = exchange.robots_tag.take() {
            response.append_header("X-Robots-Tag", directives)?;
        }
        if !tunnel {
            remove_hop_by_hop(response);
            response.set_version(Version::HTTP_11);
        }
        if old_client {
            // Such a client cannot read chunks. The body then ends with the connection.
            response.remove_header(&header::TRANSFER_ENCODING);
        }
        Ok(())
    }
}

pub fn pass_on_body(body: &mut Option<Bytes>, end: bool, exchange: &mut Exchange) -> Result<()> {
    if let Some(compressor) = &mut exchange.compressor {
        *body = Some(compressor.compress(body.as_deref().unwrap_or_default(), end)?);
    }
    let visit = exchange.visit()?;
    if end {
        visit.enter(Phase::Finished);
        visit.end_turn();
    }
    Ok(())
}

/// What `Connection` names is about the origin's connection, not the client's.
fn remove_hop_by_hop(response: &mut ResponseHeader) {
    let Some(connection) = response.headers.get(header::CONNECTION) else { return };
    if connection.as_bytes().eq_ignore_ascii_case(b"keep-alive") {
        response.remove_header(&KEEP_ALIVE);
        return;
    }
    let named = compress::items(&response.headers, header::CONNECTION).filter_map(|name| name.parse().ok());
    let is_framing = |name: &HeaderName| name == header::CONTENT_LENGTH || name == header::TRANSFER_ENCODING;
    for name in named.filter(|name| !is_framing(name)).collect::<Vec<_>>() {
        response.remove_header(&name);
    }
}

fn has_body(session: &ServerSession, response: &ResponseHeader) -> bool {
    session.req_header().method != Method::HEAD
        && !matches!(response.status.as_u16(), 204 | 304)
        && response.headers.get(header::CONTENT_LENGTH).is_none_or(|length| length != "0")
}

/// Retry-After holds seconds or a date.
fn retry_after(response: &ResponseHeader) -> Duration {
    let wait = |text: &str| {
        text.trim().parse().map(Duration::from_secs).ok().or_else(|| {
            let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
            Some(Moment::from_secs(date.as_second().try_into().ok()?).since(clock::wall()))
        })
    };
    response.headers.get(header::RETRY_AFTER).and_then(|value| wait(value.to_str().ok()?)).unwrap_or_default()
}
