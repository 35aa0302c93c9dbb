//! The way from the workers to the totals.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::time::MissedTickBehavior;

use super::access_log::{AccessLog, Buffer};
use super::tally::{Batch, Incident, Totals};
use crate::clock;
use crate::config::LogTarget;
use crate::node::Node;
use crate::record::Record;

const COLLECT_EVERY: Duration = Duration::from_millis(250);

pub struct Monitor {
    batches: Mutex<Batches>,
    totals: Mutex<Totals>,
    pub(super) access_log: AccessLog,
}

#[derive(Default)]
struct Batches {
    workers: Vec<Arc<Mutex<Batch>>>,
    /// Swapped for a worker's, so that the worker waits for no merge and its tables keep their memory.
    spare: Batch,
}

/// One worker thread's. No other worker takes its locks.
pub struct Recorder {
    batch: Arc<Mutex<Batch>>,
    log: Buffer,
}

impl Default for Monitor {
    fn default() -> Self {
        Self::new()
    }
}

impl Monitor {
    pub fn new() -> Self {
        Self {
            batches: Mutex::default(),
            totals: Mutex::new(Totals::new(clock::now())),
            access_log: Default::default(),
        }
    }

    pub fn recorder(&self) -> Recorder {
        let batch = Arc::<Mutex<Batch>>::default();
        self.batches.lock().workers.push(batch.clone());
        Recorder { batch, log: self.access_log.buffer() }
    }

    /// After an error, the log that was set before goes on.
    pub fn set_access_log(&self, target: &LogTarget) -> anyhow::Result<()> {
        self.access_log.set(target)
    }

    pub fn reloaded(&self, ok: bool) {
        self.totals.lock().reloads.count(ok);
    }

    /// Writes out what is pending, waiting a second at most.
    pub fn flush(&self) {
        drop(self.totals());
        self.access_log.flush();
    }

    /// With every request that has been recorded so far.
    pub(super) fn totals(&self) -> MutexGuard<'_, Totals> {
        let mut totals = self.totals.lock();
        let Batches { workers, spare } = &mut *self.batches.lock();
        let now = clock::now();
        for batch in workers {
            std::mem::swap(&mut *batch.lock(), spare);
            totals.absorb(spare, now);
        }
        for warning in totals.warnings.due(now) {
            tracing::warn!("{}", warning.message);
        }
        totals
    }
}

impl Recorder {
    pub fn record(&self, record: &Record) {
        self.batch.lock().add(record);
        self.log.append(record);
    }

    pub fn count(&self, incident: Incident) {
        self.batch.lock().count(incident);
    }
}

/// Keeps the warnings and the charts current. Never returns.
pub async fn watch(node: Arc<Node>) {
    let mut ticks = tokio::time::interval(COLLECT_EVERY);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        let (mut totals, now) = (node.monitor.totals(), clock::now());
        if totals.history.is_due(now) {
            let setup = node.setup();
            let is_overloaded = totals.origins.shown(&setup).any(|(origin, _)| origin.admission.stats(now).overloaded);
            totals.advance(is_overloaded, now);
        }
    }
}
