//! Everything that has been counted since the start.

use std::mem::take;
use std::time::Duration;

use super::batch::{Batch, Overall};
use super::crawlers::Visits;
use super::history::History;
use super::origins::Origins;
use super::refusals::Refusals;
use super::series::SeriesTable;
use crate::admin::warnings::Warnings;
use crate::identity::{Agent, Category, Trust};
use crate::moment::Moment;
use crate::policy::Mode;

/// "Recent" figures cover the window that is open and the one before it.
const WINDOW: Duration = Duration::from_secs(30);

pub struct Totals {
    pub started: Moment,
    pub series: SeriesTable,
    pub overall: Overall,
    pub origins: Origins,
    pub crawlers: Visits,
    pub refusals: Refusals,
    pub history: History,
    pub warnings: Warnings,
    pub reloads: Reloads,
    /// When the open window began, and the one before it.
    windows: [Moment; 2],
}

#[derive(Default)]
pub struct Reloads {
    pub succeeded: u64,
    pub failed: u64,
    pub last_failed: bool,
}

impl Reloads {
    pub fn count(&mut self, ok: bool) {
        *if ok { &mut self.succeeded } else { &mut self.failed } += 1;
        self.last_failed = !ok;
    }
}

impl Totals {
    pub fn new(now: Moment) -> Self {
        Self {
            started: now,
            series: Default::default(),
            overall: Default::default(),
            origins: Default::default(),
            crawlers: Default::default(),
            refusals: Default::default(),
            history: History::new(now),
            warnings: Default::default(),
            reloads: Default::default(),
            windows: [now; 2],
        }
    }

    /// Leaves the batch empty.
    pub fn absorb(&mut self, batch: &mut Batch, now: Moment) {
        for (key, series) in batch.series.drain() {
            self.series.add(key, &series);
            self.history.current.count(key.category, key.judgement, &series.usage);
            if let (Agent::Listed(crawler), Category::Search, Some(Trust::Verified), Mode::Enforce) =
                (&series.agent, key.category, key.trust, series.site.mode)
            {
                self.warnings.search_engine_judged(&crawler.name, &series.site.label, key.judgement, now);
            }
        }
        batch.origins.drain().for_each(|(origin, exchanges)| self.origins.add(origin, &exchanges));
        batch.refusals.drain(..).for_each(|refusal| self.refusals.add(refusal));
        self.crawlers.absorb(&mut batch.visits);
        self.warnings.absorb(take(&mut batch.doubts), now);
        let overall = take(&mut batch.overall);
        self.history.current.visitor_latency.add(&overall.visitor_latency);
        self.overall.add(&overall);
    }

    /// Adds a sample to the history, and lets the recent figures move on.
    pub fn advance(&mut self, is_overloaded: bool, now: Moment) {
        self.history.close_sample(is_overloaded, now);
        if now.since(self.windows[0]) >= WINDOW {
            self.windows = [now, self.windows[0]];
            self.origins.open_window();
            self.crawlers.open_window();
        }
    }

    /// The time that the recent figures cover; at least a second, so that it can be divided by.
    pub fn recent_span(&self, now: Moment) -> Duration {
        now.since(self.windows[1]).max(Duration::from_secs(1))
    }
}
