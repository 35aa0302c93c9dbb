//! One answer with the config's additions: what clients get, and what is enforced.

use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use http::header::{
    CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, ETAG, LOCATION, RETRY_AFTER, VARY, WWW_AUTHENTICATE,
};
use http::{HeaderName, HeaderValue, StatusCode};
use ring::digest::{SHA256, digest};

use super::additions::Settings;
use super::answer::{Answer, Content};
use super::rules::Robots;
use super::text;

type Header = (HeaderName, HeaderValue);

const PLAIN_TEXT: Header = (CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
const CACHEABLE: Header = (CACHE_CONTROL, HeaderValue::from_static("max-age=300"));
const NO_STORE: Header = (CACHE_CONTROL, HeaderValue::from_static("no-store"));
/// Below this, gzip's own bytes and header eat the gain.
const WORTH_COMPRESSING: usize = 256;
const LONGEST_QUOTED_LINE: usize = 500;

#[derive(Debug)]
pub struct Edition {
    answer: Answer,
    rules: Robots,
    /// The text that the rules' line numbers refer to.
    enforced: Bytes,
    plain: Representation,
    gzipped: Option<Representation>,
}

/// A response to `GET /robots.txt`, with every header but Content-Length.
#[derive(Debug)]
pub struct Reply<'a> {
    pub status: u16,
    pub headers: &'a [(HeaderName, HeaderValue)],
    pub body: Bytes,
}

#[derive(Debug)]
struct Representation {
    status: u16,
    headers: Vec<Header>,
    body: Bytes,
    /// With its quotes. Only a file has one.
    etag: Option<HeaderValue>,
}

impl Edition {
    pub fn new(answer: &Answer, settings: &Settings) -> Self {
        let file = match &answer.content {
            Content::File(file) => settings.amend(file),
            _ => settings.amend(&Bytes::new()),
        };
        let plain = match (&answer.redirect, &answer.content) {
            (Some(redirect), _) => {
                Representation::notice(redirect.status, [CACHEABLE, (LOCATION, redirect.location.clone())])
            }
            (None, Content::File(_)) => Representation::file(file.clone(), None),
            (None, Content::Missing { .. } | Content::Html { .. }) if settings.has_additions() => {
                Representation::file(file.clone(), None)
            }
            (None, Content::Missing { status, challenge }) => {
                let challenge = challenge.clone().map(|value| (WWW_AUTHENTICATE, value));
                Representation::notice(*status, [CACHEABLE].into_iter().chain(challenge))
            }
            (None, Content::Html { body, content_type }) => {
                let content_type = content_type.clone().unwrap_or(HeaderValue::from_static("text/html"));
                let headers = vec![NO_STORE, (CONTENT_TYPE, content_type)];
                Representation { status: 200, headers, body: body.clone(), etag: None }
            }
            // Additions alone would tell crawlers that the site's own rules are gone.
            (None, Content::Unavailable | Content::Elsewhere) => {
                Representation::notice(503, [NO_STORE, (RETRY_AFTER, HeaderValue::from_static("10"))])
            }
        };
        let (rules, enforced) = (Robots::parse(&file), text::decode(&file));
        Self { answer: answer.clone(), rules, enforced, gzipped: plain.gzipped(), plain }
    }

    /// What it was made from.
    pub fn answer(&self) -> &Answer {
        &self.answer
    }

    pub fn rules(&self) -> &Robots {
        &self.rules
    }

    /// The text of the line that a ruling names.
    pub fn line_text(&self, line: u32) -> Option<String> {
        let text = text::lines(&self.enforced).nth(line.checked_sub(1)? as usize)?.trim_ascii();
        Some(String::from_utf8_lossy(&text[..text.len().min(LONGEST_QUOTED_LINE)]).into_owned())
    }

    pub fn respond(&self, if_none_match: Option<&[u8]>, gzip: bool) -> Reply<'_> {
        let chosen = self.gzipped.as_ref().filter(|_| gzip).unwrap_or(&self.plain);
        if if_none_match.zip(chosen.etag.as_ref()).is_some_and(|(list, etag)| lists_etag(list, etag.as_bytes())) {
            return Reply { status: 304, headers: &chosen.headers[..Representation::VALIDATING], body: Bytes::new() };
        }
        Reply { status: chosen.status, headers: &chosen.headers, body: chosen.body.clone() }
    }

    /// Whether it disallows `SurveyBot_IgnoreIP` by name.
    pub fn opts_out_of_survey(&self) -> bool {
        self.rules.opts_out_of_survey()
    }

    /// Roughly the bytes that it holds.
    pub fn memory(&self) -> usize {
        let origins = self.answer.body();
        let is_copy = |text: &&Bytes| !origins.as_ptr_range().contains(&text.as_ptr());
        let texts = [Some(&self.enforced), self.gzipped.as_ref().map(|gzipped| &gzipped.body)];
        let copies: usize = texts.into_iter().flatten().filter(is_copy).map(Bytes::len).sum();
        let headers: usize = self.plain.headers.iter().map(|header| size_of_val(header) + header.1.len()).sum();
        size_of::<Self>() + self.rules.memory() + origins.len() + copies + headers
    }
}

impl Representation {
    /// How many of a file's headers, from the first, a 304 repeats.
    const VALIDATING: usize = 3;

    fn file(body: Bytes, encoding: Option<Header>) -> Self {
        let hash = BASE64_URL_SAFE_NO_PAD.encode(&digest(&SHA256, &body).as_ref()[..12]);
        let etag = HeaderValue::try_from(format!("\"{hash}\"")).ok();
        let mut headers = vec![CACHEABLE, (VARY, HeaderValue::from_static("Accept-Encoding"))];
        headers.extend(etag.clone().map(|etag| (ETAG, etag)));
        headers.push(PLAIN_TEXT);
        headers.extend(encoding);
        Self { status: 200, headers, body, etag }
    }

    fn notice(status: u16, headers: impl IntoIterator<Item = Header>) -> Self {
        let reason = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
        let body = format!("{}\n", reason.unwrap_or("No robots.txt")).into();
        Self { status, headers: headers.into_iter().chain([PLAIN_TEXT]).collect(), body, etag: None }
    }

    fn gzipped(&self) -> Option<Self> {
        if self.etag.is_none() || self.body.len() < WORTH_COMPRESSING {
            return None;
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(&self.body).ok()?;
        let body = encoder.finish().ok()?.into_boxed_slice().into();
        Some(Self::file(body, Some((CONTENT_ENCODING, HeaderValue::from_static("gzip")))))
    }
}

fn lists_etag(if_none_match: &[u8], etag: &[u8]) -> bool {
    let mut tags = if_none_match.split(|&byte| byte == b',').map(<[u8]>::trim_ascii);
    tags.any(|tag| tag == b"*" || tag.strip_prefix(b"W/").unwrap_or(tag) == etag)
}
