//! How each origin server has answered.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use serde::Serialize;

use super::Histogram;
use crate::fingerprint::Fingerprint;
use crate::node::Setup;
use crate::origin::Origin;
use crate::record::Record;

/// This many origins are shown from the start, and the rest once they have been asked.
const ALWAYS_SHOWN: usize = 50;
const DOWN_AFTER_FAILURES: u64 = 3;
/// One request in this many.
const ERRORS_TOLERATED: u64 = 10;

#[derive(Clone, Default)]
pub struct Exchanges {
    /// Of the requests that were answered.
    pub latency: Histogram,
    /// Answers with a 5xx status.
    pub errors: u64,
    /// No connection, or no answer.
    pub failures: u64,
}

/// From the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Health {
    Down,
    Overloaded,
    Failing,
    Healthy,
    Idle,
}

#[derive(Default)]
pub struct OriginTotals {
    pub all: Exchanges,
    /// This window and the one before it.
    windows: [Exchanges; 2],
    failures_in_a_row: u64,
}

#[derive(Default)]
pub struct Origins(HashMap<Fingerprint, Box<OriginTotals>>);

impl Exchanges {
    pub(super) fn count(&mut self, record: &Record) {
        match record.origin_time {
            Some(took) if !record.origin_failed => {
                self.latency.observe(took);
                self.errors += u64::from(record.status >= Some(500));
            }
            _ => self.failures += 1,
        }
    }

    fn add(&mut self, more: &Self) {
        self.latency.add(&more.latency);
        self.errors += more.errors;
        self.failures += more.failures;
    }

    pub fn requests(&self) -> u64 {
        self.latency.count() + self.failures
    }
}

impl OriginTotals {
    pub(super) fn add(&mut self, more: &Exchanges) {
        self.all.add(more);
        self.windows[0].add(more);
        self.failures_in_a_row = if more.latency.count() > 0 { 0 } else { self.failures_in_a_row + more.failures };
    }

    pub fn recent(&self) -> Exchanges {
        let mut recent = self.windows[0].clone();
        recent.add(&self.windows[1]);
        recent
    }

    pub fn health(&self, is_overloaded: bool) -> Health {
        let recent = self.recent();
        if self.failures_in_a_row >= DOWN_AFTER_FAILURES {
            Health::Down
        } else if is_overloaded {
            Health::Overloaded
        } else if (recent.errors + recent.failures) * ERRORS_TOLERATED > recent.requests() {
            Health::Failing
        } else if recent.requests() > 0 {
            Health::Healthy
        } else {
            Health::Idle
        }
    }
}

impl Origins {
    pub(super) fn add(&mut self, origin: Fingerprint, exchanges: &Exchanges) {
        self.0.entry(origin).or_default().add(exchanges);
    }

    pub(super) fn open_window(&mut self) {
        self.0.values_mut().for_each(|totals| totals.windows[1] = std::mem::take(&mut totals.windows[0]));
    }

    /// In the order of the config.
    pub fn shown<'a>(&'a self, setup: &'a Setup) -> impl Iterator<Item = (&'a Arc<Origin>, &'a OriginTotals)> {
        static UNASKED: LazyLock<OriginTotals> = LazyLock::new(OriginTotals::default);
        setup.origins().enumerate().filter_map(|(index, origin)| match self.0.get(&origin.id) {
            Some(totals) => Some((origin, &**totals)),
            None => (index < ALWAYS_SHOWN).then(|| (origin, &*UNASKED)),
        })
    }
}
