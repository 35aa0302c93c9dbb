//! A thread that serves requests. Each has its own runtime, sockets and pool, so a request never
//! moves between threads.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use pingora_core::apps::{HttpServerApp, HttpServerOptions, ReusedHttpStream, ServerApp};
use pingora_core::protocols::http::ServerSession;
use pingora_core::protocols::http::v2::server::{H2Options, default_h2_options};
use pingora_core::server::ShutdownWatch;
use tokio::io::AsyncWriteExt;
use tokio::sync::oneshot;
use tokio_rustls::TlsAcceptor;

use super::connection::{Connection, HEADER_TIME, IDLE_TIME, MAX_HEADER_BYTES, WRITE_PATIENCE};
use super::handshake::{self, Opened};
use super::listener::Accepting;
use crate::admin::Incident;
use crate::clock;
use crate::config::Listener;
use crate::net::{self, Socket};
use crate::node::Node;
use crate::origin::Pool;
use crate::proxy::{Caller, Engine, Expecting, Proxy};

const MAX_STREAMS: u32 = 128;
/// How much of an upload may be on its way over one HTTP/2 connection.
const UPLOAD_WINDOW: u32 = 1 << 20;
/// Enough for a batch of requests to pass all its steps before the next is taken on.
const TASKS_BETWEEN_POLLS: u32 = 512;
const POOL_SWEEP_INTERVAL: Duration = Duration::from_secs(1);
const FULL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nCache-Control: no-store\r\n\
    Crawlgate-Reason: overload\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";

pub struct Worker {
    shared: Arc<Shared>,
    end: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

/// What all connections of a thread use.
struct Shared {
    proxy: Arc<Proxy>,
    engine: Engine,
    tls: TlsAcceptor,
    /// Each HTTP/2 connection holds a clone.
    http2: Arc<()>,
}

/// One listener on one thread.
struct Door {
    listener: Listener,
    shared: Arc<Shared>,
}

impl Worker {
    pub fn start(
        node: &Arc<Node>,
        sockets: Vec<(socket2::Socket, Listener)>,
        tls: TlsAcceptor,
        threads: usize,
        stopping: ShutdownWatch,
    ) -> Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_current_thread().event_interval(TASKS_BETWEEN_POLLS).enable_all().build()?;
        let pool = Pool::new((node.max_connections / 4 / threads).clamp(1, 1024));
        let proxy = Arc::new(Proxy::new(node, pool, stopping));
        let shared = Arc::new(Shared { engine: Engine::new(proxy.clone()), proxy, tls, http2: Arc::default() });
        for (socket, listener) in sockets {
            let _entered = runtime.enter();
            runtime.spawn(Arc::new(Door { listener, shared: shared.clone() }).accept(Accepting::new(socket)?));
        }
        runtime.spawn(sweep_pool(shared.proxy.clone()));
        let (end, ended) = oneshot::channel();
        let thread = std::thread::Builder::new().name("worker".into()).spawn(move || {
            runtime.block_on(ended).ok();
            runtime.shutdown_background();
        })?;
        Ok(Self { shared, end, thread })
    }

    pub fn has_work(&self) -> bool {
        self.shared.proxy.has_work()
    }

    /// HTTP/2 connections send on after their requests have ended, and then close by themselves.
    pub fn has_http2(&self) -> bool {
        Arc::strong_count(&self.shared.http2) > 1
    }

    /// Cuts whatever it still serves.
    pub fn end(self) {
        drop(self.end);
        self.thread.join().ok();
    }
}

async fn sweep_pool(proxy: Arc<Proxy>) {
    loop {
        tokio::time::sleep(POOL_SWEEP_INTERVAL).await;
        // Tokio would cut the sweep's reads short after 128, and they would pass for quiet.
        tokio::task::unconstrained(async { proxy.pool.sweep(clock::now()) }).await;
    }
}

/// Counts against the limit on connections until it is dropped. An HTTP/2 stream takes one too, as it
/// needs its own connection to the origin.
struct Seat(Arc<Shared>);

impl Seat {
    fn take(shared: &Arc<Shared>) -> Option<Self> {
        let node = &shared.proxy.node;
        let (taken, seat) = (node.connections.fetch_add(1, Relaxed), Self(shared.clone()));
        if taken >= node.max_connections {
            shared.proxy.recorder.count(Incident::TooManyConnections);
            return None;
        }
        Some(seat)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.proxy.node.connections.fetch_sub(1, Relaxed);
    }
}

impl Door {
    async fn accept(self: Arc<Self>, accepting: Accepting) {
        let mut stopped = std::pin::pin!(self.shared.proxy.stopped());
        loop {
            let (socket, peer) = tokio::select! {
                // Connections that are already waiting are served, as closing the socket would reset them.
                biased;
                accepted = accepting.accept() => accepted,
                () = &mut stopped => return,
            };
            match (Seat::take(&self.shared), self.clone()) {
                (Some(seat), door) => drop(tokio::spawn(async move { (door.serve(socket, peer).await, seat).0 })),
                (None, door) => door.turn_away(socket).await,
            }
        }
    }

    async fn turn_away(&self, mut socket: Socket) {
        if !self.listener.tls {
            // A new socket has room for it.
            socket.write_all(FULL).await.ok();
            socket.shutdown().await.ok();
        }
    }

    async fn serve(&self, socket: Socket, peer: Option<IpAddr>) {
        let (accepted, mut opened) = (clock::now(), Opened { socket, peer });
        if self.listener.tls || self.listener.proxy_protocol {
            let handshake = handshake::open(opened, &self.listener, &self.shared.tls, &self.shared.proxy.node);
            opened = match Box::pin(tokio::time::timeout(HEADER_TIME, handshake)).await.unwrap_or(Err(None)) {
                Ok(opened) => opened,
                Err(incident) => {
                    return incident.into_iter().for_each(|incident| self.shared.proxy.recorder.count(incident));
                }
            };
        }
        let caller = Arc::new(Caller::new(opened.peer, self.listener.tls));
        let Shared { proxy, engine, .. } = &*self.shared;
        let mut connection = Connection::new(opened.socket, caller.clone(), accepted, Arc::downgrade(proxy.work()));
        let Ok(()) = connection.tell_version().await else { return };
        let stream = net::into_pingora(connection, caller.is_http2());
        if caller.is_http2() {
            let (_open, mut options) = (self.shared.http2.clone(), HttpServerOptions::default());
            options.h2_idle_timeout = Some(IDLE_TIME);
            Arc::new(Streams { shared: self.shared.clone(), caller, options })
                .process_new(stream, &proxy.stopping)
                .await;
            return;
        }
        let (mut next, mut served) = (Some(ReusedHttpStream::new(stream, None)), 0);
        while let Some(reused) = next {
            caller.expect(Expecting::Header(served));
            served = served.wrapping_add(1);
            next = proxy.serve(engine, &caller, http1_session(reused)).await;
        }
    }
}

fn http1_session(reused: ReusedHttpStream) -> Box<ServerSession> {
    let (stream, settings) = reused.consume();
    let mut session = Box::new(ServerSession::new_http1(stream));
    session.set_pipelining_enabled(true);
    // No timer of Pingora's: the connection keeps the deadlines.
    session.set_keepalive(Some(0));
    settings.into_iter().for_each(|settings| settings.apply_to_session(&mut session));
    session
}

/// The streams of one HTTP/2 connection.
struct Streams {
    shared: Arc<Shared>,
    caller: Arc<Caller>,
    options: HttpServerOptions,
}

#[async_trait]
impl HttpServerApp for Streams {
    async fn process_new_http(
        self: &Arc<Self>,
        mut session: ServerSession,
        _: &ShutdownWatch,
    ) -> Option<ReusedHttpStream> {
        // A stream that the client has reset is closed for HTTP/2, but goes on until the origin answers.
        let within_share = Arc::strong_count(self) <= 2 * MAX_STREAMS as usize;
        let Some(_seat) = within_share.then(|| Seat::take(&self.shared)).flatten() else {
            session.respond_error(503).await.ok();
            return None;
        };
        session.set_write_timeout(Some(WRITE_PATIENCE));
        self.shared.proxy.serve(&self.shared.engine, &self.caller, Box::new(session)).await
    }

    fn h2_options(&self) -> Option<H2Options> {
        let mut options = default_h2_options();
        options.max_concurrent_streams(MAX_STREAMS).max_header_list_size(MAX_HEADER_BYTES as u32);
        options.initial_window_size(UPLOAD_WINDOW / 4).initial_connection_window_size(UPLOAD_WINDOW);
        Some(options)
    }

    fn server_options(&self) -> Option<&HttpServerOptions> {
        Some(&self.options)
    }
}
