//! The JSON lines of Caddy, Traefik and crawlgate. Their keys differ, so one pass reads whichever it is.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::time::{rfc_3339, since_epoch};
use super::{Entry, Method, Text, address, duration, stand_in};
use crate::identity::{Category, Trust};

/// Borrowed from the line unless it has escapes.
#[derive(Default, Deserialize)]
struct Str<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
#[serde(untagged)]
enum Quantity<'a> {
    Number(f64),
    Text(#[serde(borrow)] Str<'a>),
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Line<'a> {
    // Caddy's.
    logger: Option<Str<'a>>,
    request: Option<CaddyRequest<'a>>,
    ts: Option<Quantity<'a>>,
    duration: Option<Quantity<'a>>,
    // crawlgate's, and Traefik's that mean the same.
    time: Str<'a>,
    #[serde(alias = "ClientHost")]
    client: Str<'a>,
    #[serde(alias = "RequestMethod")]
    method: Str<'a>,
    #[serde(alias = "RequestHost")]
    host: Str<'a>,
    #[serde(alias = "RequestPath")]
    target: Option<Str<'a>>,
    #[serde(alias = "DownstreamStatus")]
    status: u16,
    #[serde(alias = "DownstreamContentSize", alias = "size")]
    bytes: u64,
    #[serde(alias = "request_User-Agent")]
    user_agent: Option<Str<'a>>,
    origin_time: Option<f64>,
    crawler: Option<Str<'a>>,
    category: Option<Str<'a>>,
    trust: Option<Trust>,
    verdict: Option<IgnoredAny>,
    // Traefik's.
    #[serde(rename = "StartUTC")]
    start_utc: Option<Str<'a>>,
    #[serde(rename = "StartLocal")]
    start_local: Option<Str<'a>>,
    #[serde(rename = "ClientAddr")]
    client_address: Str<'a>,
    #[serde(rename = "OriginDuration")]
    origin_nanos: Option<f64>,
    #[serde(rename = "Duration")]
    total_nanos: Option<f64>,
    #[serde(rename = "request_Authorization")]
    authorization: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct CaddyRequest<'a> {
    #[serde(alias = "remote_addr")]
    remote_ip: Str<'a>,
    client_ip: Str<'a>,
    method: Str<'a>,
    host: Str<'a>,
    uri: Str<'a>,
    headers: Option<CaddyHeaders<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct CaddyHeaders<'a> {
    #[serde(rename = "User-Agent")]
    user_agent: Vec<Str<'a>>,
    #[serde(rename = "X-Forwarded-For")]
    forwarded: Vec<Str<'a>>,
    #[serde(rename = "Authorization")]
    authorization: Option<IgnoredAny>,
}

pub fn parse(line: &[u8]) -> Option<Entry<'_>> {
    let mut line: Line = serde_json::from_str(str::from_utf8(line).ok()?).ok()?;
    match line.request.take() {
        Some(request) => caddy(line, request),
        None if line.verdict.is_some() => crawlgate(line),
        None => traefik(line),
    }
}

fn caddy<'a>(line: Line<'a>, request: CaddyRequest<'a>) -> Option<Entry<'a>> {
    // Caddy's error and debug lines have the request too, which its access log gives again.
    if line.logger.is_some_and(|logger| !logger.0.starts_with("http.log.access")) {
        return None;
    }
    let ended = match line.ts? {
        Quantity::Number(number) => since_epoch(number)?,
        Quantity::Text(Str(text)) => rfc_3339(&text)?,
    };
    let took = match line.duration {
        Some(Quantity::Number(seconds)) => duration(seconds),
        Some(Quantity::Text(Str(text))) => humantime::parse_duration(&text).ok(),
        None => None,
    };
    let (remote, client) = (request.remote_ip.0.as_bytes(), request.client_ip.0.as_bytes());
    let has_headers = request.headers.is_some();
    let CaddyHeaders { user_agent, mut forwarded, authorization } = request.headers.unwrap_or_default();
    // Where the two differ, Caddy has already read the header.
    let is_resolved = !client.is_empty() && client != remote;
    Some(Entry {
        arrived: ended.moment.earlier_by(took.unwrap_or_default()),
        coarse: ended.coarse,
        peer: address(if is_resolved { client } else { remote }).unwrap_or_else(|| stand_in(remote)),
        forwarded: forwarded.pop().filter(|_| !is_resolved).unwrap_or_default().into(),
        host: request.host.into(),
        target: request.uri.into(),
        method: Method::of(request.method.0.as_bytes()),
        user_agent: has_headers.then(|| user_agent.into_iter().next().unwrap_or_default().into()),
        authorized: authorization.is_some(),
        status: line.status,
        bytes: line.bytes,
        took,
        reached_origin: true,
        finding: None,
    })
}

fn crawlgate(mut line: Line) -> Option<Entry> {
    Some(Entry {
        took: line.origin_time.and_then(duration),
        reached_origin: line.origin_time.is_some(),
        // Authorization is not logged, but it shows where it made a bot a tool.
        authorized: line.category.as_ref().is_some_and(|category| category.0 == Category::Tool.as_str()),
        finding: line.crawler.take().map(|name| name.0).zip(line.trust),
        user_agent: Some(line.user_agent.take().unwrap_or_default().into()),
        ..common(line)?
    })
}

fn traefik(mut line: Line) -> Option<Entry> {
    // Behind a proxy that Traefik trusts, ClientHost is all of X-Forwarded-For.
    let forwarded = if line.client.0.contains(',') { std::mem::take(&mut line.client) } else { Str::default() };
    if line.client.0.is_empty() {
        line.client = std::mem::take(&mut line.client_address);
    }
    if let Some(start) = line.start_utc.take().or(line.start_local.take()) {
        line.time = start;
    }
    Some(Entry {
        forwarded: forwarded.into(),
        authorized: line.authorization.is_some(),
        took: line.origin_nanos.or(line.total_nanos).and_then(|nanos| duration(nanos / 1e9)),
        reached_origin: line.origin_nanos != Some(0.0),
        ..common(line)?
    })
}

fn common(line: Line) -> Option<Entry> {
    let (stamp, client) = (rfc_3339(&line.time.0)?, Some(line.client.0.as_bytes()).filter(|it| !it.is_empty())?);
    Some(Entry {
        arrived: stamp.moment,
        coarse: stamp.coarse,
        peer: address(client).unwrap_or_else(|| stand_in(client)),
        forwarded: Text::default(),
        host: line.host.into(),
        target: line.target?.into(),
        method: Method::of(line.method.0.as_bytes()),
        user_agent: line.user_agent.map(Text::from),
        authorized: false,
        status: line.status,
        bytes: line.bytes,
        took: None,
        reached_origin: true,
        finding: None,
    })
}

impl<'a> From<Str<'a>> for Text<'a> {
    fn from(Str(text): Str<'a>) -> Self {
        match text {
            Cow::Borrowed(text) => text.as_bytes().into(),
            Cow::Owned(text) => text.into_bytes().into(),
        }
    }
}
