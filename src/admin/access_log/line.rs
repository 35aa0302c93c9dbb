//! One line of the access log.

use std::borrow::Cow;
use std::net::IpAddr;
use std::time::Duration;

use http::header::{REFERER, USER_AGENT};
use http::{HeaderName, Version};
use serde::{Serialize, Serializer};

use crate::admin::excerpt;
use crate::identity::{Category, Trust};
use crate::moment::Moment;
use crate::policy::{Mode, Reason, Verdict};
use crate::record::Record;

const LONGEST_TARGET: usize = 8192;
const LONGEST_HEADER: usize = 1024;
/// What nginx logs for a client that left before its answer.
const CLIENT_LEFT: u16 = 499;

#[derive(Serialize)]
struct Line<'a> {
    #[serde(serialize_with = "rfc_3339")]
    time: Moment,
    client: IpAddr,
    method: &'a str,
    scheme: &'a str,
    host: Cow<'a, str>,
    target: Cow<'a, str>,
    protocol: &'a str,
    status: u16,
    bytes: u64,
    duration: f64,
    held: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin_time: Option<f64>,
    site: &'a str,
    category: Category,
    #[serde(skip_serializing_if = "Option::is_none")]
    crawler: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trust: Option<Trust>,
    verdict: Verdict,
    reason: Reason,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mode: Option<Mode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    referer: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user_agent: Option<Cow<'a, str>>,
}

pub fn write(record: &Record, lines: &mut Vec<u8>) {
    let header = |name: HeaderName| record.headers.get(name).map(|value| excerpt(value.as_bytes(), LONGEST_HEADER));
    let line = Line {
        time: record.arrived,
        client: record.client.ip,
        method: record.method.as_str(),
        scheme: if record.https { "https" } else { "http" },
        host: excerpt(record.host, LONGEST_HEADER),
        target: excerpt(record.target, LONGEST_TARGET),
        protocol: match record.version {
            Version::HTTP_2 => "HTTP/2.0",
            Version::HTTP_10 => "HTTP/1.0",
            _ => "HTTP/1.1",
        },
        status: record.status.unwrap_or(CLIENT_LEFT),
        bytes: record.bytes,
        duration: seconds(record.ended.since(record.arrived)),
        held: seconds(record.held),
        origin_time: record.origin_time.map(seconds),
        site: &record.site.label,
        category: record.agent.category(),
        crawler: record.agent.name(),
        trust: record.trust,
        verdict: record.judgement.verdict,
        reason: record.judgement.reason,
        rule: record.rule,
        mode: Some(record.site.mode).filter(|&mode| mode == Mode::Observe),
        referer: header(REFERER),
        user_agent: header(USER_AGENT),
    };
    // Memory takes any write.
    serde_json::to_writer(&mut *lines, &line).ok();
    lines.push(b'\n');
}

fn seconds(span: Duration) -> f64 {
    (span.as_secs_f64() * 1e6).round() / 1e6
}

fn rfc_3339<S: Serializer>(time: &Moment, serializer: S) -> Result<S::Ok, S::Error> {
    let time = jiff::Timestamp::from_nanosecond(time.as_nanos().into()).unwrap_or_default();
    serializer.collect_str(&format_args!("{time:.3}"))
}
