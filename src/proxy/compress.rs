//! gzip for text that goes to crawlers. Pingora's own also takes on archives and partial content, and
//! holds back a page that the origin sends bit by bit.

use std::io::Write;

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use http::StatusCode;
use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use pingora_core::{ErrorType, OrErr, Result};
use pingora_http::{RequestHeader, ResponseHeader};

use crate::identity::{Agent, Class};

/// Most of the saving, for a third of the default's CPU time.
const LEVEL: u32 = 3;

/// The items of a comma-separated header.
pub fn items(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    headers
        .get_all(name)
        .into_iter()
        .filter_map(|line| line.to_str().ok())
        .flat_map(|line| line.split(','))
        .map(str::trim)
}

pub fn is_wanted(request: &RequestHeader, agent: &Agent) -> bool {
    let accepts_gzip = |item: &str| {
        let (coding, weight) = item.split_once(';').unwrap_or((item, ""));
        let refused = weight.split_once('=').is_some_and(|(_, weight)| weight.trim().parse() == Ok(0.0));
        coding.trim().eq_ignore_ascii_case("gzip") && !refused
    };
    agent.category().class() == Class::Crawler && items(&request.headers, header::ACCEPT_ENCODING).any(accepts_gzip)
}

pub fn is_event_stream(response: &ResponseHeader) -> bool {
    const TYPE: &[u8] = b"text/event-stream";
    let start = response.headers.get(header::CONTENT_TYPE).and_then(|value| value.as_bytes().get(..TYPE.len()));
    start.is_some_and(|start| start.eq_ignore_ascii_case(TYPE))
}

fn is_text(headers: &HeaderMap) -> bool {
    items(headers, header::CONTENT_TYPE).take(1).any(|value| {
        let media = value.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        media.starts_with("text/") || ["/xml", "+xml", "json", "javascript"].iter().any(|end| media.ends_with(end))
    })
}

/// Tells caches that other clients may get other bytes.
pub fn mark_as_varying(response: &mut ResponseHeader) -> Result<()> {
    let headers = &response.headers;
    let varies = items(headers, header::VARY).any(|name| name == "*" || name.eq_ignore_ascii_case("accept-encoding"));
    // A strong tag promises the same bytes.
    if let Some(tag) = headers.get(header::ETAG).map(HeaderValue::as_bytes).filter(|tag| tag.starts_with(b"\"")) {
        response.insert_header("ETag", [b"W/", tag].concat())?;
    }
    if !varies {
        response.append_header("Vary", "Accept-Encoding")?;
    }
    Ok(())
}

pub struct Compressor {
    encoder: GzEncoder<Vec<u8>>,
    /// The origin gave no length, so it may be sending the page as it makes it.
    streaming: bool,
}

impl Compressor {
    /// Rewrites the header, if this is a response to compress.
    pub fn start(response: &mut ResponseHeader) -> Result<Option<Box<Self>>> {
        let headers = &response.headers;
        if !is_text(headers)
            || response.status == StatusCode::PARTIAL_CONTENT
            || items(headers, header::CONTENT_ENCODING).any(|coding| !coding.eq_ignore_ascii_case("identity"))
            || items(headers, header::CACHE_CONTROL).any(|directive| directive.eq_ignore_ascii_case("no-transform"))
        {
            return Ok(None);
        }
        mark_as_varying(response)?;
        let streaming = response.remove_header(&header::CONTENT_LENGTH).is_none();
        response.remove_header(&header::ACCEPT_RANGES);
        response.insert_header(header::CONTENT_ENCODING, "gzip")?;
        response.insert_header(header::TRANSFER_ENCODING, "chunked")?;
        Ok(Some(Box::new(Self { encoder: GzEncoder::new(Vec::new(), Compression::new(LEVEL)), streaming })))
    }

    pub fn compress(&mut self, data: &[u8], end: bool) -> Result<Bytes> {
        let written = self.encoder.write_all(data).and_then(|()| match (end, self.streaming) {
            (true, _) => self.encoder.try_finish(),
            (false, true) => self.encoder.flush(),
            (false, false) => Ok(()),
        });
        written.or_err(ErrorType::InternalError, "while compressing")?;
        Ok(std::mem::take(self.encoder.get_mut()).into())
    }
}
