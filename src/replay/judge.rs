//! Puts a logged request to the policy and the pacer, with stand-ins for the facts that a log lacks.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use bytes::Bytes;
use foldhash::HashMap;

use super::log::{Entry, Method};
use super::summary::Basis;
use crate::config::Config;
use crate::fingerprint::Fingerprint;
use crate::identity::{Agent, Client, Trust};
use crate::pacing::{self, Pacer, Plan, Rehearsal};
use crate::policy::{Course, Facts, Judgement, Reason, Site, Verdict, host_name};
use crate::robots::{Robots, SURVEY_BOT, Settings};

/// What the operator says besides the config.
#[derive(Default)]
pub struct Assumptions {
    /// The host of the lines that name none.
    pub host: Option<String>,
    /// The robots.txt of every site.
    pub robots: Option<Bytes>,
    /// Claims will be checked.
    pub verify: bool,
}

pub struct Judge<'a> {
    config: &'a Config,
    assumptions: &'a Assumptions,
    default_host: &'a str,
    /// By the address of the settings, which most sites share.
    robots: HashMap<*const Settings, Robots>,
    pacer: Pacer,
}

pub struct Request<'a> {
    pub entry: &'a Entry<'a>,
    pub agent: &'a Agent,
    pub client: Client,
    pub host: Cow<'a, str>,
    /// `None` where the config does not serve the host.
    pub site: Option<&'a Arc<Site>>,
}

/// What would have become of a request.
pub struct Outcome {
    pub judgement: Judgement,
    pub trust: Option<Trust>,
    pub held: Duration,
    /// It passed, but a finer time might have shown a hold of under a second.
    pub too_close_to_call: bool,
}

impl<'a> Judge<'a> {
    pub fn new(config: &'a Config, assumptions: &'a Assumptions) -> anyhow::Result<Self> {
        let first_site = config.sites.all().first().filter(|_| config.sites.find("").is_none());
        let default_host = assumptions.host.as_deref().or(first_site.map(|site| &*site.label)).unwrap_or_default();
        ensure!(config.sites.find(&host_name(default_host)).is_some(), "the config has no site for `{default_host}`");
        Ok(Self { config, assumptions, default_host, robots: HashMap::default(), pacer: Pacer::new(0) })
    }

    pub fn request<'r>(&self, entry: &'r Entry, agent: &'r Agent) -> Request<'r>
    where
        'a: 'r,
    {
        let forwarded = Some(&*entry.forwarded).filter(|header| !header.is_empty());
        let client =
            Client::resolve(Some(entry.peer), &self.config.trusted_proxies, forwarded.into_iter(), forwarded.is_some());
        let host = host_name(str::from_utf8(&entry.host).ok().filter(|it| !it.is_empty()).unwrap_or(self.default_host));
        let site = self.config.sites.find(&host).map(|(site, _)| site);
        Request { entry, agent, client, host, site }
    }

    /// The outcome, unless it depends on a claim or on the requests before it.
    pub fn at_once(&mut self, request: &Request) -> Option<Outcome> {
        if request.agent.name().is_some() {
            return None;
        }
        self.decide(request, None).err().map(|judgement| Outcome::of(judgement, None))
    }

    /// Requests must come in order of arrival.
    pub fn in_turn(&mut self, request: &Request, trust: Option<Trust>) -> Outcome {
        let outcome = match self.decide(request, trust) {
            Ok(plan) => self.pace(&plan, request.entry, trust),
            Err(judgement) => Outcome::of(judgement, trust),
        };
        if request.is_served(&outcome) {
            self.responded(&request.host, request.entry.status);
        }
        outcome
    }

    pub fn responded(&self, host: &str, status: u16) {
        self.pacer.responded(Fingerprint::of(host), status);
    }

    /// The plan that paces it, or else its judgement.
    fn decide(&mut self, request: &Request, trust: Option<Trust>) -> Result<Plan, Judgement> {
        let Request { entry, agent, client, host, site } = request;
        let site = site.filter(|_| !entry.target.is_empty()).ok_or(Judgement::PASSED)?;
        if entry.method != Method::Other && crate::robots::is_robots_txt(&entry.target) {
            return Err(Verdict::Passed.because(Reason::RobotsTxt));
        }
        let user_agent = entry.user_agent.as_deref().unwrap_or_default();
        let facts = Facts { client, agent, trust, user_agent, host: Fingerprint::of(host), target: &entry.target };
        let screening = site.screen(&facts);
        let robots = screening.needs_robots(&facts).then(|| match self.robots_of(site) {
            file if agent.name() == Some(SURVEY_BOT) && file.opts_out_of_survey() => Robots::opted_out(),
            file => file,
        });
        match screening.decide(&facts, robots).course {
            Course::Pace(plan) => Ok(plan),
            Course::Exempt | Course::Pass => Err(Judgement::PASSED),
            Course::Block(reason) => Err(Verdict::Blocked.because(reason)),
        }
    }

    fn robots_of(&mut self, site: &Site) -> &Robots {
        self.robots.entry(Arc::as_ptr(&site.robots)).or_insert_with(|| {
            let file = self.assumptions.robots.clone().or_else(|| site.robots.file.clone());
            Settings { file, ..Settings::clone(&site.robots) }.offline()
        })
    }

    fn pace(&self, plan: &Plan, entry: &Entry, trust: Option<Trust>) -> Outcome {
        // A proxy's own 429 says nothing of the origin's health.
        let status = Some(if entry.reached_origin { entry.status } else { 0 });
        let took = entry.took.unwrap_or_default();
        let at_origin = pacing::Outcome { started: entry.arrived, took, status, retry_after: Duration::ZERO };
        match self.pacer.rehearse(plan, &at_origin) {
            // Its turn came within the second that the log gives, so it may have arrived just in time.
            Rehearsal::Held(_, wait) if entry.coarse && wait < Duration::from_secs(1) => {
                Outcome { too_close_to_call: true, ..Outcome::of(Judgement::PASSED, trust) }
            }
            rehearsal @ Rehearsal::Held(_, held) => Outcome { held, ..Outcome::of(rehearsal.into(), trust) },
            rehearsal => Outcome::of(rehearsal.into(), trust),
        }
    }

    pub fn describe(&self, basis: &mut Basis) {
        let (sites, Assumptions { host, robots, verify }) = (self.config.sites.all(), self.assumptions);
        basis.has_robots = robots.is_some() || sites.iter().any(|site| site.robots.file.is_some());
        basis.verified |= verify;
        basis.guessed_site = sites.first().filter(|_| host.is_none() && sites.len() > 1).map(|it| it.label.to_string());
    }
}

impl Outcome {
    fn of(judgement: Judgement, trust: Option<Trust>) -> Self {
        Self { judgement, trust, held: Duration::ZERO, too_close_to_call: false }
    }

    pub fn is_turned_away(&self) -> bool {
        matches!(self.judgement.verdict, Verdict::Refused | Verdict::Blocked)
    }
}

impl Request<'_> {
    /// Whether the origin would still have given it the response in the log.
    pub fn is_served(&self, outcome: &Outcome) -> bool {
        let is_asked = !outcome.is_turned_away() && outcome.judgement.reason != Reason::RobotsTxt;
        is_asked && self.entry.reached_origin && self.entry.status != 0
    }
}
