//! Adds requests up into a [`Summary`].

use std::cmp::Reverse;
use std::io;

use foldhash::HashMap;

use super::census::Census;
use super::judge::{Outcome, Request};
use super::routes::Routes;
use super::summary::{Cost, CrawlerRow, Summary, Tally};
use super::timeline::Series;
use crate::fingerprint::Fingerprint;
use crate::identity::{Agent, Category};
use crate::policy::Verdict;

/// Past this many rows, new unlisted names share one.
const MOST_ROWS: usize = 10_000;
const OTHER_NAMES: &str = "(other names)";

#[derive(Default)]
pub struct Ledger {
    pub summary: Summary,
    /// By name, and whether it is catalogued.
    places: HashMap<(Fingerprint, bool), Place>,
    routes: Routes,
    census: Census,
}

struct Place {
    row: usize,
    minute: u64,
    requests_in_minute: u64,
}

impl Ledger {
    /// Counts what is known as soon as a line is read.
    pub fn read(&mut self, request: &Request) {
        let (entry, gaps) = (request.entry, &mut self.summary.gaps);
        gaps.no_user_agent += u64::from(entry.user_agent.is_none());
        gaps.no_origin_time += u64::from(entry.took.is_none() && entry.reached_origin);
        gaps.no_host += u64::from(entry.host.is_empty());
        gaps.no_site += u64::from(request.site.is_none());
        gaps.no_path += u64::from(entry.target.is_empty());
        gaps.address_in_doubt += u64::from(request.client.doubt.is_some());
        self.summary.basis.verified |= entry.finding.is_some();
        self.summary.timeline.add(entry.arrived, Series::Class(request.agent.category().class()));
        if !entry.target.is_empty() {
            self.routes.add(request);
        }
    }

    /// Crawlers' requests must come in order of arrival.
    pub fn judged(&mut self, request: &Request, outcome: &Outcome) -> io::Result<()> {
        let (entry, summary) = (request.entry, &mut self.summary);
        summary.total.add(entry, outcome);
        summary.categories.entry(request.agent.category()).or_default().add(entry, outcome);
        if outcome.judgement.verdict != Verdict::Passed {
            *summary.reasons.entry(outcome.judgement.reason).or_default() += 1;
        }
        if outcome.is_turned_away() {
            summary.spared += Cost::of(entry);
        }
        match request.agent.name() {
            Some(name) => self.crawled(name, request, outcome),
            None if matches!(request.agent, Agent::Browser) => self.census.visit(request),
            None => Ok(()),
        }
    }

    fn crawled(&mut self, name: &str, request: &Request, outcome: &Outcome) -> io::Result<()> {
        let (entry, rows) = (request.entry, &mut self.summary.crawlers);
        let catalogued = matches!(request.agent, Agent::Listed(_));
        let has_room =
            catalogued || rows.len() < MOST_ROWS || self.places.contains_key(&(Fingerprint::of(name), false));
        let (name, category) = if has_room { (name, request.agent.category()) } else { (OTHER_NAMES, Category::Other) };
        let place = self.places.entry((Fingerprint::of(name), catalogued)).or_insert_with(|| {
            rows.push(empty_row(name, category, catalogued));
            Place { row: rows.len() - 1, minute: 0, requests_in_minute: 0 }
        });
        let minute = entry.arrived.as_secs() / 60;
        place.requests_in_minute = if place.minute == minute { place.requests_in_minute + 1 } else { 1 };
        place.minute = minute;

        let row = &mut rows[place.row];
        row.tally.add(entry, outcome);
        row.peak_per_minute = row.peak_per_minute.max(place.requests_in_minute);
        outcome.trust.into_iter().for_each(|trust| *row.trust.entry(trust).or_default() += 1);
        self.summary.timeline.add(entry.arrived, Series::Verdict(outcome.judgement.verdict));
        self.census.crawl(place.row, request)
    }

    pub fn close(self) -> io::Result<Summary> {
        let mut summary = Summary { routes: self.routes.costliest(), ..self.summary };
        self.census.report(&mut summary)?;
        summary.swarm.share = summary.swarm.requests as f64 / summary.swarm.browser_requests.max(1) as f64;
        summary.crawlers.sort_by_cached_key(|row| (Reverse(row.tally.cost.requests), row.name.clone()));
        Ok(summary)
    }
}

fn empty_row(name: &str, category: Category, catalogued: bool) -> CrawlerRow {
    CrawlerRow {
        name: name.into(),
        category,
        catalogued,
        tally: Tally::default(),
        trust: Default::default(),
        addresses: 0,
        peak_per_minute: 0,
        repeated_downloads: 0,
        repeated_bytes: 0,
    }
}
