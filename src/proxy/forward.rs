//! The request as the origin gets it.

use http::header::{self, HeaderName, HeaderValue};
use http::{HeaderMap, Version};
use pingora_core::Result;
use pingora_core::protocols::http::ServerSession;
use pingora_http::RequestHeader;

use super::Expecting;
use super::exchange::Exchange;
use super::head::{self, FORWARDED_FOR};

/// Runs after Pingora has removed what `Connection` names, so a client cannot remove these that way.
pub fn prepare(request: &mut RequestHeader, version: Version, exchange: &mut Exchange) -> Result<()> {
    let head::Head { marks, trusted_peer, scheme, .. } = exchange.head;
    if marks.connection && !marks.hop_by_hop {
        request.remove_header(&header::CONNECTION);
    }
    if marks.forged || (marks.forwarding && !trusted_peer) {
        let client_ip_header = &exchange.setup.config.client_ip_header;
        let is_unearned = |name: &&HeaderName| {
            head::is_forged(name.as_str())
                || !trusted_peer && (head::is_forwarding(name.as_str()) || *name == client_ip_header)
        };
        for name in request.headers.keys().filter(is_unearned).cloned().collect::<Vec<_>>() {
            request.remove_header(&name);
        }
    }
    if let Some(chain) = joined(&request.headers, &FORWARDED_FOR, b", ", exchange.caller.peer_text()) {
        request.insert_header("X-Forwarded-For", chain)?;
    }
    if !(trusted_peer && marks.forwarded_proto) {
        request.insert_header("X-Forwarded-Proto", HeaderValue::from_static(scheme.as_str()))?;
    }
    request.insert_header("Crawlgate-Category", HeaderValue::from_static(exchange.agent.category().as_str()))?;
    if let (Some(name), Some(trust)) = (exchange.agent.name(), exchange.trust) {
        request.insert_header("Crawlgate-Crawler", name)?;
        request.insert_header("Crawlgate-Trust", HeaderValue::from_static(trust.as_str()))?;
    }
    // HTTP/2 may split cookies, and an HTTP/1 origin would read only one piece.
    if let Some(cookies) =
        (version == Version::HTTP_2).then(|| joined(&request.headers, &header::COOKIE, b"; ", None)).flatten()
    {
        request.insert_header(header::COOKIE, cookies)?;
    }
    if version == Version::HTTP_10 && head::written_authority(request).is_none() {
        request.insert_header(header::HOST, exchange.visit()?.origin.url.authority())?;
    }
    Ok(())
}

/// A piece of the body, or with `end` the last, is on its way.
pub fn note_body(session: &ServerSession, end: bool, exchange: &mut Exchange) -> Result<()> {
    if end && !session.was_upgraded() {
        exchange.upload = None;
        if exchange.caller.expecting() == Expecting::Data {
            exchange.caller.expect(Expecting::Nothing { close_ends: false });
        }
    }
    exchange.visit()?.sent(end);
    exchange.upload.iter().for_each(|progress| progress.send_replace(()));
    Ok(())
}

/// All lines of a header, and then `last`, as one.
fn joined(headers: &HeaderMap, name: &HeaderName, separator: &[u8], last: Option<&HeaderValue>) -> Option<HeaderValue> {
    let mut values = headers.get_all(name).into_iter().chain(last).filter(|value| !value.is_empty()).peekable();
    let first = values.next()?;
    if values.peek().is_none() {
        return Some(first.clone());
    }
    let mut line = smallvec::SmallVec::<[u8; 128]>::from_slice(first.as_bytes());
    for value in values {
        line.extend_from_slice(separator);
        line.extend_from_slice(value.as_bytes());
    }
    HeaderValue::from_bytes(&line).ok()
}
