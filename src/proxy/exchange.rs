//! What is known of one request, from its header to its record.

use std::sync::Arc;
use std::time::Duration;

use http::HeaderValue;
use pingora_core::protocols::http::ServerSession;
use pingora_core::{Error, Result};

use super::compress::Compressor;
use super::head::{self, Head};
use super::visit::Visit;
use super::{Caller, Proxy};
use crate::admission::Observed;
use crate::clock;
use crate::identity::{Agent, Trust};
use crate::moment::Moment;
use crate::node::Setup;
use crate::pacing::{Plan, Rehearsal};
use crate::policy::{Judgement, Reason, Site, Verdict};
use crate::record::Record;
use crate::robots::Scheme;

pub struct Exchange {
    pub arrived: Moment,
    pub caller: Arc<Caller>,
    pub setup: Arc<Setup>,
    pub site: Arc<Site>,
    pub head: Head,
    pub agent: Agent,
    pub trust: Option<Trust>,
    pub judgement: Judgement,
    pub rule: Option<Arc<str>>,
    pub robots_tag: Option<HeaderValue>,
    pub held: Duration,
    /// In observe mode, the pacing that is not applied.
    pub rehearsal: Option<Box<Plan>>,
    pub visit: Option<Visit>,
    /// Told of each piece of an HTTP/2 upload, and dropped at its end.
    pub upload: Option<tokio::sync::watch::Sender<()>>,
    pub compressor: Option<Box<Compressor>>,
    /// See [`Proxy::has_work`].
    pub work: Option<Arc<()>>,
}

impl Exchange {
    pub fn visit(&mut self) -> Result<&mut Visit> {
        self.visit.as_mut().ok_or_else(|| Error::new_str("the request was not admitted"))
    }

    /// Keeps the graver of two verdicts, or the first of two alike.
    pub fn judge(&mut self, judgement: Judgement) {
        if judgement.verdict > self.judgement.verdict {
            self.judgement = judgement;
        }
    }

    pub fn observe(&mut self, observed: Observed) {
        let verdict = if matches!(observed, Observed::Shed) { Verdict::Refused } else { Verdict::Held };
        self.judge(verdict.because(Reason::Overload));
    }
}

impl Proxy {
    /// Gives back what the request still holds, and records it.
    pub(super) fn conclude(&self, session: &ServerSession, exchange: &mut Exchange) {
        let now = clock::now();
        let report = exchange.visit.take().map(|visit| visit.end(&self.pool, now)).unwrap_or_default();
        let mut pause = report.pause;
        if let (Some(plan), Some(outcome)) = (exchange.rehearsal.take(), &report.outcome) {
            let rehearsal = self.node.pacer.rehearse(&plan, outcome);
            if let Rehearsal::Held(_, wait) = rehearsal {
                exchange.held = wait;
            }
            exchange.judge(rehearsal.into());
            pause = Some(plan.gap(outcome.took));
        }
        let request = session.req_header();
        self.recorder.record(&Record {
            arrived: exchange.arrived,
            ended: now,
            site: &exchange.site,
            client: &exchange.head.client,
            agent: &exchange.agent,
            trust: exchange.trust,
            judgement: exchange.judgement,
            rule: exchange.rule.as_deref(),
            https: exchange.head.scheme == Scheme::Https,
            version: request.version,
            method: &request.method,
            host: head::written_authority(request).unwrap_or_default(),
            target: head::target(request).unwrap_or_default(),
            headers: &request.headers,
            status: session.response_written().map(|response| response.status.as_u16()),
            bytes: session.body_bytes_sent() as u64,
            held: exchange.held,
            origin_time: report.outcome.map(|outcome| outcome.took),
            origin_failed: report.outcome.is_some_and(|outcome| outcome.status.is_none()),
            pause,
        });
    }
}
