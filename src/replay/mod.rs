//! Runs access logs through the proxy's own decisions, on the logs' clock.
//!
//! The first pass reads the lines as they come, and settles those that no budget binds. The others are set aside,
//! and the second pass judges them in order of arrival.

mod agents;
mod census;
mod claims;
mod deferred;
mod input;
mod judge;
mod ledger;
mod log;
pub mod report;
mod routes;
mod sorter;
mod summary;
#[cfg(test)]
mod tests;
mod timeline;

use std::io;

use anyhow::Context;
pub use judge::Assumptions;
pub use log::FORMATS;
pub use summary::Summary;

use self::agents::Agents;
use self::claims::Claims;
use self::deferred::{Deferred, Event};
use self::judge::Judge;
use self::ledger::Ledger;
use self::log::Entry;
use crate::config::Config;
use crate::lookup::verify::Verifier;

const NO_ROOM: &str = "cannot use a temporary file to sort the log; set TMPDIR to a folder with room";

pub struct Replay<'a> {
    agents: Agents<'a>,
    judge: Judge<'a>,
    deferred: Deferred,
    claims: Claims,
    ledger: Ledger,
}

impl<'a> Replay<'a> {
    pub fn new(config: &'a Config, assumptions: &'a Assumptions) -> anyhow::Result<Self> {
        Ok(Self {
            agents: Agents::new(&config.catalogue),
            judge: Judge::new(config, assumptions)?,
            deferred: Deferred::default(),
            claims: Claims::new(assumptions.verify),
            ledger: Ledger::default(),
        })
    }

    fn see(&mut self, entry: &Entry) -> io::Result<()> {
        let agent = self.agents.identify(entry);
        let request = self.judge.request(entry, agent);
        self.ledger.read(&request);
        let Some(outcome) = self.judge.at_once(&request) else {
            self.claims.note(&request);
            return self.deferred.request(entry);
        };
        if request.is_served(&outcome) {
            self.deferred.response(&request)?;
        }
        self.ledger.judged(&request, &outcome)
    }

    /// Checks the claims in the lines read so far.
    pub async fn verify(&mut self, verifier: &Verifier, progress: impl Fn(usize, usize)) {
        self.ledger.summary.gaps.unchecked_claims = self.claims.check(verifier, progress).await;
    }

    pub fn finish(self) -> anyhow::Result<Summary> {
        let Self { mut agents, mut judge, deferred, claims, mut ledger } = self;
        let in_order = deferred.drain(|event| match event {
            Event::Request(entry) => {
                let request = judge.request(&entry, agents.identify(&entry));
                let outcome = judge.in_turn(&request, claims.trust(&request));
                ledger.judged(&request, &outcome)
            }
            Event::Response { host, status } => {
                judge.responded(host, status);
                Ok(())
            }
        });
        let mut summary = in_order.and_then(|()| ledger.close()).context(NO_ROOM)?;
        judge.describe(&mut summary.basis);
        Ok(summary)
    }
}
