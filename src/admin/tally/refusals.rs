//! A sample of the latest requests that were turned away.

use std::collections::VecDeque;
use std::net::IpAddr;

use http::header::USER_AGENT;
use serde::Serialize;

use crate::admin::excerpt;
use crate::identity::Category;
use crate::policy::{Mode, Reason, Verdict};
use crate::record::Record;

const MAX_KEPT: usize = 50;
/// So that one busy crawler does not hide all the others.
const MAX_ALIKE: usize = 3;
const LONGEST_TEXT: usize = 200;

#[derive(Serialize)]
pub struct Refusal {
    time: u64,
    client: IpAddr,
    crawler: Option<String>,
    category: Category,
    user_agent: String,
    host: String,
    target: String,
    verdict: Verdict,
    reason: Reason,
    rule: Option<String>,
    mode: Mode,
}

/// The newest first.
#[derive(Default)]
pub struct Refusals(pub VecDeque<Refusal>);

impl Refusal {
    pub(super) fn of(record: &Record) -> Self {
        let text = |bytes| excerpt(bytes, LONGEST_TEXT).into_owned();
        Self {
            time: record.ended.as_secs(),
            client: record.client.ip,
            crawler: record.agent.name().map(Into::into),
            category: record.agent.category(),
            user_agent: record.headers.get(USER_AGENT).map(|agent| text(agent.as_bytes())).unwrap_or_default(),
            host: text(record.host),
            target: text(record.target),
            verdict: record.judgement.verdict,
            reason: record.judgement.reason,
            rule: record.rule.map(Into::into),
            mode: record.site.mode,
        }
    }

    fn is_like(&self, other: &Self) -> bool {
        (&self.crawler, self.category, self.reason) == (&other.crawler, other.category, other.reason)
    }
}

impl Refusals {
    pub(super) fn add(&mut self, refusal: Refusal) {
        let mut alike = 1;
        self.0.retain(|earlier| {
            alike += usize::from(earlier.is_like(&refusal));
            alike <= MAX_ALIKE || !earlier.is_like(&refusal)
        });
        self.0.push_front(refusal);
        self.0.truncate(MAX_KEPT);
    }
}
