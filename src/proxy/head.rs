//! Reads what a request's header says about where it is going and where it comes from.

use http::header::{self, HeaderName, HeaderValue};
use http::{Method, Version};
use pingora_http::RequestHeader;

use super::Caller;
use crate::config::Config;
use crate::identity::{Client, is_trusted_peer};
use crate::robots::{Scheme, is_robots_txt};

pub const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
pub const FORWARDED_PROTO: HeaderName = HeaderName::from_static("x-forwarded-proto");

pub struct Head {
    pub client: Client,
    pub trusted_peer: bool,
    pub scheme: Scheme,
    pub marks: Marks,
}

/// Which kinds of header are there, found in one pass so that most need never be looked up.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub forwarding: bool,
    pub forwarded_proto: bool,
    /// One that only crawlgate may send.
    pub forged: bool,
    /// Any but a plain `Connection`.
    pub hop_by_hop: bool,
    pub connection: bool,
    pub authorization: bool,
    pub signature: bool,
    pub expects: bool,
    /// A transfer coding besides chunked, which Pingora would drop without decoding the body.
    pub coded_body: bool,
}

impl Head {
    pub fn read(request: &RequestHeader, caller: &Caller, config: &Config) -> Self {
        let marks = Marks::of(request, &config.client_ip_header);
        let trusted_peer = is_trusted_peer(caller.peer, &config.trusted_proxies);
        let forwarded = request.headers.get_all(&config.client_ip_header).into_iter().map(HeaderValue::as_bytes);
        let client = Client::resolve(caller.peer, &config.trusted_proxies, forwarded, marks.forwarding);
        let claimed = (trusted_peer && marks.forwarded_proto).then(|| request.headers.get(FORWARDED_PROTO)).flatten();
        let https = claimed
            .map_or(caller.tls, |proto| proto.as_bytes().get(..5).is_some_and(|it| it.eq_ignore_ascii_case(b"https")));
        Self { client, trusted_peer, scheme: if https { Scheme::Https } else { Scheme::Http }, marks }
    }

    /// API clients and webhooks do this, and crawlers do not.
    pub fn acts_for_app(&self, request: &RequestHeader) -> bool {
        self.marks.authorization || !only_reads(request)
    }
}

impl Marks {
    fn of(request: &RequestHeader, client_ip_header: &HeaderName) -> Self {
        let mut marks = Self::default();
        for (name, value) in &request.headers {
            match name.as_str() {
                "connection" => {
                    marks.connection = true;
                    let is = |word: &[u8]| value.as_bytes().eq_ignore_ascii_case(word);
                    marks.hop_by_hop |= !is(b"keep-alive") && !is(b"close");
                }
                "keep-alive"
                | "proxy-connection"
                | "proxy-authenticate"
                | "proxy-authorization"
                | "te"
                | "trailer"
                | "upgrade"
                | "http2-settings" => marks.hop_by_hop = true,
                "transfer-encoding" => {
                    marks.hop_by_hop = true;
                    marks.coded_body |= !value.as_bytes().eq_ignore_ascii_case(b"chunked");
                }
                "authorization" => marks.authorization = true,
                "signature-agent" => marks.signature = true,
                "expect" => marks.expects = true,
                "x-forwarded-proto" => (marks.forwarding, marks.forwarded_proto) = (true, true),
                "cf-connecting-ip" | "true-client-ip" => marks.forwarding = true,
                text => {
                    marks.forwarding |= is_forwarding(text) || name == client_ip_header;
                    marks.forged |= is_forged(text);
                }
            }
        }
        marks
    }
}

/// Whether an origin would take this header for its proxy's word on the client.
pub fn is_forwarding(name: &str) -> bool {
    name.starts_with("x-forwarded-") || matches!(name, "forwarded" | "x-real-ip")
}

/// CGI and its heirs cannot tell `_` from `-`, so those spellings are as good as ours to an origin.
pub fn is_forged(name: &str) -> bool {
    let spelt_like_forwarding = || name.contains('_') && is_forwarding(&name.replace('_', "-"));
    name.starts_with("crawlgate-")
        || name.starts_with("crawlgate_")
        || (name.starts_with('x') && spelt_like_forwarding())
}

fn only_reads(request: &RequestHeader) -> bool {
    request.method == Method::GET || request.method == Method::HEAD
}

pub fn asks_for_robots(request: &RequestHeader) -> bool {
    target(request).is_some_and(is_robots_txt) && only_reads(request)
}

pub fn user_agent(request: &RequestHeader) -> &[u8] {
    request.headers.get(header::USER_AGENT).map_or(b"", HeaderValue::as_bytes)
}

/// The path and query, or `None` if the target is no path, web URL or `*`. Pingora reads any other as
/// `/` and sends it on as it came, which would take it past the rules.
pub fn target(request: &RequestHeader) -> Option<&[u8]> {
    match request.raw_path() {
        path @ ([b'/', ..] | b"*") => Some(path),
        url => absolute_authority(url).and(request.uri.path_and_query()).map(|path| path.as_str().as_bytes()),
    }
}

fn absolute_authority(target: &[u8]) -> Option<&[u8]> {
    use pingora_http::authority::{RawTargetAuthority, is_http_family_scheme, raw_target_authority};
    match raw_target_authority(target) {
        RawTargetAuthority::Absolute { scheme, authority, .. } if is_http_family_scheme(scheme) => Some(authority),
        _ => None,
    }
}

pub fn written_authority(request: &RequestHeader) -> Option<&[u8]> {
    let in_uri = request.uri.authority().map(|authority| authority.as_str().as_bytes());
    let in_header = || request.headers.get(header::HOST).map(HeaderValue::as_bytes);
    in_uri.or_else(in_header).or_else(|| absolute_authority(request.raw_path()))
}

/// The host and port that the request is for, or `None` if they are malformed. Only HTTP/1.0 may leave them out.
pub fn authority(request: &RequestHeader) -> Option<&str> {
    const LONGEST: usize = 253 + ":65535".len();
    let Some(written) = written_authority(request) else {
        return (request.version == Version::HTTP_10).then_some("");
    };
    let authority = str::from_utf8(written).ok().filter(|text| text.len() <= LONGEST)?;
    let (host, port) = authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((authority, ""));
    let (name, marks): (_, &[u8]) = match host.strip_prefix('[') {
        Some(bracketed) => (bracketed.strip_suffix(']')?, b":."),
        None => (host, b"-._~"),
    };
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || marks.contains(&byte));
    (is_name && port.bytes().all(|byte| byte.is_ascii_digit())).then_some(authority)
}
