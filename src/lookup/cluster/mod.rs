//! Budgets shared between nodes, through Redis.
//!
//! The local pacer decides first. Only a request that it would start asks Redis, which checks and books
//! the same claims for all nodes in one step. While Redis is away, the local decision stands.

mod lease;
mod supervisor;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use arc_swap::{ArcSwap, ArcSwapOption, Guard};
pub use lease::Lease;
use parking_lot::Mutex;
use redis::aio::MultiplexedConnection;
use redis::{FromRedisValue, Script, ScriptInvocation};

use crate::admission::PassKey;
use crate::config::RedisUrl;

/// The longest that a crawler waits for Redis, before this node goes on alone.
const PATIENCE: Duration = Duration::from_millis(500);

static TAKE: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("take.lua")));
static SETTLE: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("settle.lua")));

pub struct Cluster {
    connection: ArcSwapOption<MultiplexedConnection>,
    pass_key: ArcSwap<PassKey>,
    /// Why the connection was given up.
    fault: Mutex<Option<String>>,
    leases: Mutex<lease::Register>,
    /// Starts at random, so that no two nodes name a lease alike.
    next_lease: AtomicU64,
    calls: AtomicU64,
    outages: AtomicU64,
}

#[derive(Clone, Copy, Debug)]
pub struct ClusterStats {
    /// False while this node paces alone.
    pub connected: bool,
    /// Round trips made for requests.
    pub calls: u64,
    pub outages: u64,
}

impl Cluster {
    /// Connects in the background, for as long as the result is kept.
    pub fn join(url: &RedisUrl) -> anyhow::Result<Arc<Self>> {
        let client = redis::Client::open(url.0.expose())?;
        let secret: [u8; 32] = ring::rand::generate(&ring::rand::SystemRandom::new())
            .map_err(|_| anyhow::anyhow!("the system has no random numbers"))?
            .expose();
        let cluster = Arc::new(Self {
            connection: ArcSwapOption::empty(),
            pass_key: ArcSwap::from_pointee(PassKey::new(&secret)),
            fault: Mutex::default(),
            leases: Mutex::default(),
            next_lease: AtomicU64::new(fastrand::u64(..)),
            calls: AtomicU64::new(0),
            outages: AtomicU64::new(0),
        });
        tokio::spawn(supervisor::run(Arc::downgrade(&cluster), client, secret.into()));
        Ok(cluster)
    }

    pub fn is_connected(&self) -> bool {
        self.connection.load().is_some()
    }

    pub fn pass_key(&self) -> Guard<Arc<PassKey>> {
        self.pass_key.load()
    }

    pub fn stats(&self) -> ClusterStats {
        let (calls, outages) = (self.calls.load(Relaxed), self.outages.load(Relaxed));
        ClusterStats { connected: self.is_connected(), calls, outages }
    }

    /// `None` if Redis is away, or has just been found to be.
    async fn call<T: FromRedisValue>(&self, script: &ScriptInvocation<'_>) -> Option<T> {
        let mut connection = MultiplexedConnection::clone(&*self.connection.load_full()?);
        self.calls.fetch_add(1, Relaxed);
        script.invoke_async(&mut connection).await.inspect_err(|error| self.lose(error)).ok()
    }

    fn lose(&self, error: &redis::RedisError) {
        *self.fault.lock() = Some(error.to_string());
        self.connection.store(None);
    }
}
