//! What an origin's response to `GET /robots.txt` amounts to.

use std::io::Read;

use bytes::Bytes;
use flate2::read::GzDecoder;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE, LOCATION, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderValue};
use memchr::memmem;

use super::rules::Robots;
use super::site::Site;
use super::text;

/// How much of a file is kept and served. The largest real ones are under 1 MiB.
pub const FETCH_LIMIT: usize = 4 * 1024 * 1024;
pub const MAX_HOPS: usize = 5;

/// One response of the origin.
#[derive(Clone, Debug)]
pub struct Fetched {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// The body was longer than the limit.
    pub truncated: bool,
}

/// The result of one fetch, with its redirects followed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Answer {
    /// The first redirect, which clients get in place of the content.
    pub redirect: Option<Redirect>,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Redirect {
    pub status: u16,
    pub location: HeaderValue,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    File(Bytes),
    /// A 4xx, and for a 401 how to log in.
    Missing {
        status: u16,
        challenge: Option<HeaderValue>,
    },
    /// Behind a redirect that is not followed.
    Elsewhere,
    Html {
        body: Bytes,
        content_type: Option<HeaderValue>,
    },
    /// 429, 5xx or no usable answer.
    Unavailable,
}

/// One step of a fetch.
pub enum Hop {
    Last(Content),
    /// With the site to ask next, if it leads to a `/robots.txt`.
    Redirect(Redirect, Option<Site>),
}

impl From<Content> for Answer {
    fn from(content: Content) -> Self {
        Self { redirect: None, content }
    }
}

impl Answer {
    pub fn is_failure(&self) -> bool {
        matches!(self.content, Content::Html { .. } | Content::Unavailable)
    }

    pub(super) fn body(&self) -> &[u8] {
        match &self.content {
            Content::File(body) | Content::Html { body, .. } => body,
            Content::Missing { .. } | Content::Elsewhere | Content::Unavailable => &[],
        }
    }
}

impl Hop {
    pub fn read(site: &Site, fetched: Option<Fetched>) -> Self {
        let Some(fetched) = fetched else { return Self::Last(Content::Unavailable) };
        // A copy, as the value would keep the connection's whole read buffer alive.
        let header = |name| HeaderValue::from_bytes(fetched.headers.get(name)?.as_bytes()).ok();
        Self::Last(match (fetched.status, header(LOCATION)) {
            (200..=299, _) => match body(&fetched) {
                Some(body) if is_html(&body) => Content::Html { body, content_type: header(CONTENT_TYPE) },
                Some(body) => Content::File(body),
                None => Content::Unavailable,
            },
            (status @ (300..=303 | 307 | 308), Some(location)) => {
                let next = location.to_str().ok().and_then(|location| site.redirected_to(location));
                return Self::Redirect(Redirect { status, location }, next);
            }
            (status @ 400..=499, _) if status != 429 => {
                Content::Missing { status, challenge: header(WWW_AUTHENTICATE) }
            }
            _ => Content::Unavailable,
        })
    }
}

/// Some origins compress unasked. A body that was cut off loses its unfinished line.
fn body(fetched: &Fetched) -> Option<Bytes> {
    let encoding = fetched.headers.get(CONTENT_ENCODING).map(|value| value.as_bytes().to_ascii_lowercase());
    let mut inflated = Vec::new();
    let (body, truncated) = match encoding.as_deref() {
        Some(b"gzip" | b"x-gzip") => {
            GzDecoder::new(&fetched.body[..]).take(FETCH_LIMIT as u64 + 1).read_to_end(&mut inflated).ok()?;
            (&inflated[..], inflated.len() > FETCH_LIMIT)
        }
        Some(b"br" | b"zstd" | b"deflate") => return None,
        _ => (&fetched.body[..], fetched.truncated),
    };
    Some(Bytes::copy_from_slice(if truncated { text::head(body, body.len().saturating_sub(1)) } else { body }))
}

/// Judged by the bytes, as many servers label real files `text/html`.
pub fn is_html(body: &Bytes) -> bool {
    let text = text::decode(body);
    let start = text.trim_ascii_start();
    let start = start[..start.len().min(1024)].to_ascii_lowercase();
    let has_tag = |tag: &str| memmem::find(&start, tag.as_bytes()).is_some();
    let is_page = !start.starts_with(b"#") && ["<!doctype html", "<html", "<head", "<body"].into_iter().any(has_tag);
    match (start.starts_with(b"<"), is_page) {
        (true, true) => true,
        (false, false) => false,
        // A real file may follow a script's warning, or come before a page that a host appends.
        _ => Robots::parse(body).rule_count() == 0,
    }
}
