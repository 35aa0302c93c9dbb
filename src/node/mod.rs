//! The state of one running crawlgate: what lasts as long as the process, and the [`Setup`] that a reload swaps.

mod assess;
mod setup;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use arc_swap::ArcSwap;
pub use assess::{Assessment, Destination};
pub use setup::Setup;

use crate::admin::Monitor;
use crate::config::Config;
use crate::lookup::robots::Store;
use crate::pacing::Pacer;

const MAX_HELD: usize = 10_000;

pub struct Node {
    setup: ArcSwap<Setup>,
    pub pacer: Pacer,
    pub robots: Store,
    pub monitor: Monitor,
    /// Open connections from clients.
    pub connections: AtomicUsize,
    pub max_connections: usize,
}

impl Node {
    /// Needs a Tokio runtime, on which it starts the downloads and the connection to Redis that the config asks for.
    pub fn new(config: Config, max_connections: usize) -> anyhow::Result<Self> {
        Ok(Self {
            setup: ArcSwap::from_pointee(Setup::new(config, None)?),
            // Held crawlers never take more than half the connections from visitors.
            pacer: Pacer::new(MAX_HELD.min(max_connections / 2)),
            robots: Store::new(),
            monitor: Monitor::new(),
            connections: AtomicUsize::new(0),
            max_connections,
        })
    }

    pub fn setup(&self) -> Arc<Setup> {
        self.setup.load_full()
    }

    /// Requests that have begun keep the setup that they began with.
    pub fn adopt(&self, setup: Setup) {
        self.setup.store(Arc::new(setup));
        self.robots.reloaded();
    }
}
