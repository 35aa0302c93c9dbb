//! The running process: listeners, threads, reloads and draining.
//!
//! Pingora's own server is not used. It retries a taken port for half a minute, sleeps through its grace
//! period even when idle, and has no place for a deadline on a whole header.

mod certificates;
mod connection;
mod handshake;
mod listener;
mod worker;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
pub use certificates::Certificates;
use tokio::runtime::Runtime;
use tokio::sync::watch;

use self::certificates::Resolver;
use self::listener::Bound;
use self::worker::Worker;
use crate::config::{Address, Config, Listener};
use crate::node::{Node, Setup};
use crate::{admin, net};

/// For the listeners, logs, DNS, downloads and the admin listener's clients.
const SPARE_DESCRIPTORS: u64 = 128;
/// More would take gigabytes of memory.
const MAX_DESCRIPTORS: u64 = 1 << 18;
const MAX_ADMIN_CONNECTIONS: usize = 32;
const ORIGIN_LOOKUP_INTERVAL: Duration = Duration::from_secs(15);
/// How long requests may take to finish once the process is asked to stop.
const DRAIN_LIMIT: Duration = Duration::from_secs(60);
/// A request that was on its way gets this long to arrive. Then idle connections, tunnels and event streams are cut.
const LAST_CALL: Duration = Duration::from_millis(200);
const HTTP2_LAST_CALL: Duration = Duration::from_secs(5);

pub struct Server {
    node: Arc<Node>,
    /// Runs the admin listener and everything periodic, apart from the threads that serve requests.
    control: Runtime,
    workers: Vec<Worker>,
    resolver: Arc<Resolver>,
    stopping: watch::Sender<bool>,
    public: Vec<Bound>,
    admin: Option<Bound>,
    fixed: Fixed,
}

/// The settings that only a restart changes.
struct Fixed {
    listeners: Vec<Listener>,
    admin: Option<Address>,
    threads: usize,
}

impl Fixed {
    fn of(config: &Config) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, Into::into);
        let threads = config.file.threads.map_or_else(cores, |count| count.0 as usize);
        Self { listeners: config.listeners.clone(), admin: config.admin.clone(), threads }
    }
}

impl Server {
    /// Returns once every listener is bound.
    pub fn start(config: Config) -> Result<Self> {
        let fixed = Fixed::of(&config);
        let resolver = Arc::new(Resolver::new(Certificates::load(&config.certificates)?));
        let tls = resolver.acceptor()?;
        let mut public = Vec::new();
        for listener in &fixed.listeners {
            public.push(Bound::new(&listener.address, &fixed.listeners, fixed.threads)?);
        }
        let admin = fixed.admin.as_ref().map(|address| Bound::new(address, &[], 1));
        let mut admin = admin.transpose().context("set `admin` to another address, or to `off`")?;

        // Each client may need a connection to the origin besides its own.
        let descriptors = rlimit::increase_nofile_limit(MAX_DESCRIPTORS)?.min(MAX_DESCRIPTORS);
        let spare = SPARE_DESCRIPTORS + (fixed.threads * (4 + public.len())) as u64;
        let max_connections = (descriptors.saturating_sub(spare).max(descriptors / 2) / 2) as usize;

        let control = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("control")
            .enable_all()
            .build()?;
        let entered = control.enter();
        let node = Arc::new(Node::new(config, max_connections)?);
        node.monitor.set_access_log(&node.setup().config.access_log)?;
        let stopping = watch::Sender::new(false);
        let mut workers = Vec::new();
        for _ in 0..fixed.threads {
            let sockets = public.iter_mut().map(Bound::take_socket).zip(fixed.listeners.iter().cloned()).collect();
            workers.push(Worker::start(&node, sockets, tls.clone(), fixed.threads, stopping.subscribe())?);
        }
        if let Some(admin) = &mut admin {
            control.spawn(serve_admin(listener::Accepting::new(admin.take_socket())?, node.clone()));
        }
        control.spawn(admin::watch(node.clone()));
        control.spawn(refresh_origins(node.clone()));
        drop(entered);
        Ok(Self { node, control, workers, resolver, stopping, public, admin, fixed })
    }

    /// With the ports that were chosen where the config says 0.
    pub fn addresses(&self) -> Vec<Address> {
        self.public.iter().map(|bound| bound.address.clone()).collect()
    }

    pub fn admin_address(&self) -> Option<Address> {
        self.admin.as_ref().map(|bound| bound.address.clone())
    }

    pub fn node(&self) -> &Arc<Node> {
        &self.node
    }

    /// Swaps in a config, or on an error changes nothing. Returns the keys whose change needs a restart.
    pub fn reload(&self, config: Config) -> Result<Vec<&'static str>> {
        let _entered = self.control.enter();
        let (fixed, wanted) = (&self.fixed, Fixed::of(&config));
        let certificates = Certificates::load(&config.certificates)?;
        let setup = Setup::new(config, Some(&self.node.setup()))?;
        self.node.monitor.set_access_log(&setup.config.access_log)?;
        self.resolver.replace(certificates);
        self.node.adopt(setup);
        let changes = [
            ("listen", wanted.listeners != fixed.listeners),
            ("admin", wanted.admin != fixed.admin),
            ("threads", wanted.threads != fixed.threads),
        ];
        Ok(changes.into_iter().filter(|(_, changed)| *changed).map(|(key, _)| key).collect())
    }

    /// Takes no more connections, answers held requests, and returns as soon as the others have finished.
    pub fn stop(self) {
        self.stopping.send_replace(true);
        drop(self.public);
        let (asked, mut last_work) = (Instant::now(), Instant::now());
        let last_call = || if self.workers.iter().any(Worker::has_http2) { HTTP2_LAST_CALL } else { LAST_CALL };
        while asked.elapsed() < DRAIN_LIMIT && last_work.elapsed() < last_call() {
            std::thread::sleep(Duration::from_millis(10));
            if self.workers.iter().any(Worker::has_work) {
                last_work = Instant::now();
            }
        }
        self.workers.into_iter().for_each(Worker::end);
        self.node.monitor.flush();
        self.control.shutdown_background();
    }
}

async fn serve_admin(listener: listener::Accepting, node: Arc<Node>) {
    let seats = Arc::new(tokio::sync::Semaphore::new(MAX_ADMIN_CONNECTIONS));
    while let Ok(seat) = seats.clone().acquire_owned().await {
        let (socket, peer) = listener.accept().await;
        let served = admin::serve(net::into_pingora(socket, false), peer, node.clone());
        tokio::spawn(async move { (served.await, seat) });
    }
}

async fn refresh_origins(node: Arc<Node>) {
    loop {
        tokio::time::sleep(ORIGIN_LOOKUP_INTERVAL).await;
        for origin in node.setup().origins().cloned().collect::<Vec<_>>() {
            origin.refresh().await;
        }
    }
}
