//! A request's way from its header to an answer of ours, or to the origin's door.

use std::sync::Arc;
use std::time::Duration;

use http::{Method, StatusCode};
use pingora_core::protocols::http::ServerSession;
use pingora_http::RequestHeader;

use super::exchange::Exchange;
use super::head::{self, Head};
use super::hold::{Gone, unless_gone};
use super::reply::Reply;
use super::turn::TurnGuard;
use super::visit::Visit;
use super::{Caller, Proxy, compress};
use crate::admin::Incident;
use crate::admission::{Applicant, Arrival, Slot};
use crate::clock;
use crate::fingerprint::Fingerprint;
use crate::identity::{Agent, Trust};
use crate::origin::Origin;
use crate::pacing::{self, Plan};
use crate::policy::{Course, Facts, Judgement, Mode, Reason, Verdict};
use crate::robots::Scheme;

/// Why a request does not go to the origin.
pub enum Stop {
    Reply(Reply),
    Gone,
}

impl From<Gone> for Stop {
    fn from(Gone: Gone) -> Self {
        Self::Gone
    }
}

/// A request that has been through the policy.
struct Assessed {
    course: Course,
    origin: Arc<Origin>,
    host: Fingerprint,
}

impl Proxy {
    /// Succeeds if the request is to go to the origin. Fills `slot` once it is known to be for a site.
    pub(super) async fn take_in(
        &self,
        session: &mut ServerSession,
        caller: &Arc<Caller>,
        slot: &mut Option<Box<Exchange>>,
    ) -> Result<(), Stop> {
        let (exchange, assessed) = self.assess(session.req_header(), caller, slot).await.map_err(Stop::Reply)?;
        self.admit(session, exchange, assessed).await
    }

    async fn assess<'e>(
        &self,
        request: &RequestHeader,
        caller: &Arc<Caller>,
        slot: &'e mut Option<Box<Exchange>>,
    ) -> Result<(&'e mut Exchange, Assessed), Reply> {
        let setup = self.node.setup();
        if request.method == Method::CONNECT {
            return Err(Reply::error(StatusCode::METHOD_NOT_ALLOWED, "This is no forward proxy.\n"));
        }
        let (Some(target), Some(authority)) = (head::target(request), head::authority(request)) else {
            self.recorder.count(Incident::BadRequest);
            return Err(Reply::error(StatusCode::BAD_REQUEST, "The request's target or Host is malformed.\n"));
        };
        let head = Head::read(request, caller, &setup.config);
        if head.marks.coded_body {
            return Err(Reply::error(StatusCode::NOT_IMPLEMENTED, "The only transfer coding understood is chunked.\n"));
        }
        let Some(destination) = setup.destination(head.scheme, authority) else {
            self.recorder.count(Incident::UnknownHost);
            return Err(Reply::error(StatusCode::MISDIRECTED_REQUEST, "No site is served here under this name.\n"));
        };
        let user_agent = head::user_agent(request);
        let agent = self.agents.lock().identify(&setup.config.catalogue, user_agent, head.acts_for_app(request));
        let exchange = slot.insert(Box::new(Exchange {
            arrived: clock::now(),
            caller: caller.clone(),
            setup: setup.clone(),
            site: destination.site.clone(),
            head,
            trust: agent.name().map(|_| Trust::Unverified),
            agent,
            judgement: Judgement::PASSED,
            rule: None,
            robots_tag: None,
            held: Duration::ZERO,
            rehearsal: None,
            visit: None,
            upload: None,
            compressor: None,
            work: Some(self.work.clone()),
        }));
        let client = exchange.head.client;
        if head::asks_for_robots(request) {
            // Everyone gets it, so it waits for no check.
            if let Agent::Listed(crawler) = &exchange.agent {
                exchange.trust = setup.verifier.known(crawler, &client).map(|it| it.trust).or(exchange.trust);
            }
            exchange.judgement = Verdict::Passed.because(Reason::RobotsTxt);
            let edition = self.node.edition(&destination.robots).await;
            return Err(Reply::robots(&edition, request, compress::is_wanted(request, &exchange.agent)));
        }
        let signer = match exchange.head.marks.signature {
            true => {
                Box::pin(setup.verifier.signer(request, exchange.head.scheme.as_str(), authority, &exchange.agent))
                    .await
            }
            false => None,
        };
        if let Some(signer) = signer {
            (exchange.agent, exchange.trust) = (Agent::Listed(signer), Some(Trust::Verified));
        } else if let Some(finding) = setup.verify(&exchange.agent, &client).await {
            exchange.trust = Some(finding.trust);
        }
        let (agent, trust, host) = (&exchange.agent, exchange.trust, destination.host);
        let facts = Facts { client: &client, agent, trust, user_agent, host, target };
        let assessment = self.node.assess(&destination, &facts).await;
        exchange.rule = assessment.screening.deciding_rule().map(|rule| rule.label.clone());
        exchange.robots_tag = assessment.decision.robots_tag;
        Ok((exchange, Assessed { course: assessment.decision.course, origin: destination.origin.clone(), host }))
    }

    async fn admit(
        &self,
        session: &mut ServerSession,
        exchange: &mut Exchange,
        assessed: Assessed,
    ) -> Result<(), Stop> {
        let Assessed { course, origin, host } = assessed;
        let enforce = exchange.site.mode == Mode::Enforce;
        let mut turn = None;
        match course {
            Course::Exempt | Course::Pass => {}
            Course::Block(reason) => {
                exchange.judge(Verdict::Blocked.because(reason));
                if enforce {
                    return Err(Stop::Reply(Reply::blocked(reason)));
                }
            }
            Course::Pace(plan) if enforce => turn = Some(self.take_turn(session, exchange, &plan).await?),
            Course::Pace(plan) => exchange.rehearsal = Some(Box::new(plan)),
        }
        let slot = self.take_slot(session, exchange, &origin, course == Course::Exempt).await?;
        exchange.visit = Some(Visit::new(origin, host, turn, slot));
        Ok(())
    }

    async fn take_turn(
        &self,
        session: &mut ServerSession,
        exchange: &mut Exchange,
        plan: &Plan,
    ) -> Result<TurnGuard, Stop> {
        let now = clock::now();
        // Browsers and tools that a rule paces never wait on Redis.
        let cluster = exchange.setup.cluster.clone().filter(|_| exchange.agent.name().is_some());
        let arrival = match cluster {
            Some(_) => self.node.pacer.join(plan, now).map_or_else(pacing::Arrival::Refused, pacing::Arrival::Hold),
            None => self.node.pacer.arrive(plan, now),
        };
        match arrival {
            pacing::Arrival::Go(turn) => Ok(TurnGuard::new(&self.node, turn, None)),
            pacing::Arrival::Hold(ticket) => Box::pin(self.hold(session, exchange, ticket, cluster)).await,
            pacing::Arrival::Refused(refusal) => Err(exchange.refuse(refusal)),
        }
    }

    async fn take_slot(
        &self,
        session: &mut ServerSession,
        exchange: &mut Exchange,
        origin: &Origin,
        exempt: bool,
    ) -> Result<Slot, Stop> {
        let (now, has_body) = (clock::now(), !session.is_body_empty());
        let request = session.req_header();
        let arrival = exchange.setup.with_pass_key(&exchange.site, |key| {
            let applicant = Applicant {
                request,
                host: head::authority(request).unwrap_or_default(),
                https: exchange.head.scheme == Scheme::Https,
                has_body,
                client: &exchange.head.client,
                agent: &exchange.agent,
                trust: exchange.trust,
                key,
                enforce: exchange.site.mode == Mode::Enforce,
                exempt: exempt || !exchange.site.surge,
            };
            origin.admission.arrive(&applicant, now)
        });
        let admitted = match arrival {
            Arrival::Admitted(slot) => Ok(slot),
            Arrival::Shed(shed) => Err(shed),
            Arrival::Queued(waiting) => {
                exchange.judge(Verdict::Held.because(Reason::Overload));
                let admitted = Box::pin(unless_gone(session, exchange, waiting.turn())).await;
                exchange.held += clock::now().since(now);
                admitted?
            }
        };
        let mut slot = admitted.map_err(|shed| {
            exchange.judge(Verdict::Refused.because(Reason::Overload));
            Stop::Reply(Reply::shed(shed))
        })?;
        slot.observed().into_iter().for_each(|observed| exchange.observe(observed));
        if has_body {
            slot.uploading();
        }
        Ok(slot)
    }
}

impl Exchange {
    pub(super) fn refuse(&mut self, refusal: pacing::Refusal) -> Stop {
        self.judge(Verdict::Refused.because(refusal.bound));
        Stop::Reply(Reply::refused(StatusCode::TOO_MANY_REQUESTS, refusal.bound.into(), refusal.retry_after))
    }
}
