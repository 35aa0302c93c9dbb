//! Overload control as the proxy sees it: the clock, the waiting and the HTTP round a [`Gate`].

mod applicant;
mod pass;
mod shed;
mod slot;
mod waiting;

use std::sync::Arc;

pub use applicant::Applicant;
pub use pass::PassKey;
pub use shed::Shed;
pub use slot::Slot;
pub use waiting::Waiting;

use self::shed::Notice;
use crate::moment::Moment;
pub use crate::surge::{Answer, Observed, RouteCost, SurgeStats};
use crate::surge::{Change, Entry, Gate};

pub enum Arrival {
    Admitted(Slot),
    Queued(Waiting),
    Shed(Shed),
}

/// Decides who goes to one origin server.
pub struct Admission {
    gate: Gate,
    /// Random, so that no client can aim at another's history.
    hasher: foldhash::fast::RandomState,
}

impl Admission {
    pub fn new(origin_label: &str) -> Self {
        let origin = origin_label.to_owned();
        Self { gate: Gate::new(move |change| log(&origin, change)), hasher: Default::default() }
    }

    pub fn arrive(self: &Arc<Self>, applicant: &Applicant, now: Moment) -> Arrival {
        // A signature is checked only when it can matter.
        let pass = self.gate.is_overloaded().then(|| applicant.pass(now)).flatten();
        let notice = || Notice::new(applicant, pass.is_some());
        match self.gate.arrive(&applicant.describe(&self.hasher, pass), now) {
            Entry::Granted(grant) => Arrival::Admitted(Slot::new(self.clone(), grant)),
            Entry::Queued(place) => Arrival::Queued(Waiting::new(self.clone(), place, notice())),
            Entry::Refused(refusal) => Arrival::Shed(notice().shed(refusal, now)),
        }
    }

    pub fn stats(&self, now: Moment) -> SurgeStats {
        self.gate.stats(now)
    }

    /// The routes that have taken the most origin time, costliest first.
    pub fn costliest_routes(&self, count: usize) -> Vec<RouteCost> {
        self.gate.costliest_routes(count)
    }
}

fn log(origin: &str, change: Change) {
    match change {
        Change::Started { present, capacity } => tracing::warn!(
            "overload started at {origin}: {present:.0} requests are open and it handles about {capacity:.0} at a time; \
             people go first"
        ),
        Change::Ended { lasted, shed } => {
            tracing::info!("overload ended at {origin} after {} s; {shed} requests found no room", lasted.as_secs());
        }
    }
}
