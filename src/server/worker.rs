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
use pingora_core::protocols::Stream;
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
use crate::proxy::{Caller, Engine, Proxy};

const MAX_STREAMS: u32 = 128;
/// How much of an upload may be on its way over one HTTP/2 connection.
const UPLOAD_WINDOW: u32 = 1 << 20;
const POOL_SWEEP_INTERVAL: Duration = Duration::from_secs(1);
/// A request that was on its way when the process was asked to stop gets this long to arrive.
const LAST_CALL: Duration = Duration::from_millis(200);
const FULL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nCache-Control: no-store\r\n\
    Crawlgate-Reason: overload\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";

pub struct Worker {
    proxy: Arc<Proxy>,
    end: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

/// What the connections of one listener on one thread share.
struct Door {
    listener: Listener,
    tls: TlsAcceptor,
    proxy: Arc<Proxy>,
    engine: Arc<Engine>,
}

impl Worker {
    pub fn start(
        node: &Arc<Node>,
        sockets: Vec<(socket2::Socket, Listener)>,
        tls: TlsAcceptor,
        threads: usize,
        stopping: ShutdownWatch,
    ) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let pool = Pool::new((node.max_connections / 4 / threads).clamp(1, 1024));
        let proxy = Arc::new(Proxy::new(node, pool, stopping));
        let engine = Arc::new(Engine::new(proxy.clone()));
        for (socket, listener) in sockets {
            let _entered = runtime.enter();
            let door = Door { listener, tls: tls.clone(), proxy: proxy.clone(), engine: engine.clone() };
            runtime.spawn(Arc::new(door).accept(Accepting::new(socket)?));
        }
        runtime.spawn(keep_house(proxy.clone(), engine));
        let (end, ended) = oneshot::channel();
        let thread = std::thread::Builder::new().name("worker".into()).spawn(move || {
            runtime.block_on(ended).ok();
            runtime.shutdown_background();
        })?;
        Ok(Self { proxy, end, thread })
    }

    pub fn has_work(&self) -> bool {
        self.proxy.has_work()
    }

    /// Cuts whatever it still serves.
    pub fn end(self) {
        drop(self.end);
        self.thread.join().ok();
    }
}

async fn keep_house(proxy: Arc<Proxy>, engine: Arc<Engine>) {
    while tokio::time::timeout(POOL_SWEEP_INTERVAL, proxy.stopped()).await.is_err() {
        // Tokio would cut the sweep's reads short after 128, and they would pass for quiet.
        tokio::task::unconstrained(async { proxy.pool.sweep(clock::now()) }).await;
    }
    tokio::time::sleep(LAST_CALL).await;
    engine.close_idle().await;
}

/// Counts as an open connection until it is dropped.
struct Seat(Arc<Door>);

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.proxy.node.connections.fetch_sub(1, Relaxed);
    }
}

impl Door {
    async fn accept(self: Arc<Self>, accepting: Accepting) {
        let mut stopped = std::pin::pin!(self.proxy.stopped());
        loop {
            let (socket, peer) = tokio::select! {
                // Connections that are already waiting are served, as closing the socket would reset them.
                biased;
                accepted = accepting.accept() => accepted,
                () = &mut stopped => return,
            };
            let node = &self.proxy.node;
            let (open, seat) = (node.connections.fetch_add(1, Relaxed), Seat(self.clone()));
            if open < node.max_connections {
                tokio::spawn(async move { seat.0.serve(socket, peer).await });
            } else {
                self.turn_away(socket).await;
            }
        }
    }

    async fn turn_away(&self, mut socket: Socket) {
        self.proxy.recorder.count(Incident::TooManyConnections);
        if !self.listener.tls {
            // A new socket has room for it.
            socket.write_all(FULL).await.ok();
            socket.shutdown().await.ok();
        }
    }

    async fn serve(&self, socket: Socket, peer: Option<IpAddr>) {
        let (accepted, mut opened) = (clock::now(), Opened { socket, peer });
        if self.listener.tls || self.listener.proxy_protocol {
            let handshake = handshake::open(opened, &self.listener, &self.tls, &self.proxy.node);
            opened = match Box::pin(tokio::time::timeout(HEADER_TIME, handshake)).await.unwrap_or(Err(None)) {
                Ok(opened) => opened,
                Err(incident) => return incident.into_iter().for_each(|incident| self.proxy.recorder.count(incident)),
            };
        }
        let caller = Arc::new(Caller::new(opened.peer, self.listener.tls));
        let mut connection = Connection::new(opened.socket, caller.clone(), accepted);
        let Ok(http2) = connection.speaks_http2().await else { return };
        let stream = net::into_pingora(connection, http2);
        if http2 {
            let mut options = HttpServerOptions::default();
            options.h2_idle_timeout = Some(IDLE_TIME);
            let streams = Arc::new(Streams { engine: self.engine.clone(), caller, options });
            streams.process_new(stream, &self.proxy.stopping).await;
        } else {
            self.serve_http1(stream, &caller).await;
        }
    }

    async fn serve_http1(&self, stream: Stream, caller: &Arc<Caller>) {
        let mut next = Some(ReusedHttpStream::new(stream, None));
        while let Some(reused) = next {
            caller.await_header();
            next = self.engine.serve(caller, http1_session(reused), &self.proxy.stopping).await;
        }
        if caller.sent_bad_header() {
            self.proxy.recorder.count(Incident::BadRequest);
        }
    }
}

fn http1_session(reused: ReusedHttpStream) -> ServerSession {
    let (stream, settings) = reused.consume();
    let mut session = ServerSession::new_http1(stream);
    session.set_pipelining_enabled(true);
    // No timer of Pingora's: the connection keeps the deadlines.
    session.set_keepalive(Some(0));
    settings.into_iter().for_each(|settings| settings.apply_to_session(&mut session));
    session
}

/// The streams of one HTTP/2 connection.
struct Streams {
    engine: Arc<Engine>,
    caller: Arc<Caller>,
    options: HttpServerOptions,
}

#[async_trait]
impl HttpServerApp for Streams {
    async fn process_new_http(
        self: &Arc<Self>,
        mut session: ServerSession,
        stopping: &ShutdownWatch,
    ) -> Option<ReusedHttpStream> {
        session.set_write_timeout(Some(WRITE_PATIENCE));
        self.engine.serve(&self.caller, session, stopping).await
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
