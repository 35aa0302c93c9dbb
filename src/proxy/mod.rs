//! A request's way through the proxy.
//!
//! [`head`] reads it, [`intake`] decides, [`hold`] waits, and [`reply`] answers in the origin's place.
//! Otherwise [`engine`] gives it to Pingora: [`forward`] and [`visit`] take it to the origin, and
//! [`response`] or [`failure`] deals with what comes back. [`exchange`] follows it throughout, and records it.

mod caller;
mod compress;
mod engine;
mod exchange;
mod failure;
mod forward;
mod head;
mod hold;
mod intake;
mod recent_agents;
mod reply;
mod response;
mod turn;
mod visit;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub use caller::{Caller, Expecting};
pub use engine::Engine;
use http::StatusCode;
use parking_lot::Mutex;
use pingora_core::ErrorType;
use pingora_core::apps::{HttpPersistentSettings, ReusedHttpStream};
use pingora_core::protocols::http::ServerSession;
use tokio::sync::watch;

use self::intake::Stop;
use self::recent_agents::RecentAgents;
use self::reply::Reply;
use crate::admin::{Incident, Recorder};
use crate::net::Batch;
use crate::node::Node;
use crate::origin::Pool;

/// One thread's proxy.
pub struct Proxy {
    pub node: Arc<Node>,
    pub recorder: Recorder,
    pub pool: Pool,
    /// True once the process has been asked to stop.
    pub stopping: watch::Receiver<bool>,
    /// Each request that will end by itself holds a clone; tunnels and event streams do not.
    work: Arc<()>,
    agents: Mutex<RecentAgents>,
}

impl Proxy {
    pub fn new(node: &Arc<Node>, pool: Pool, stopping: watch::Receiver<bool>) -> Self {
        Self {
            node: node.clone(),
            recorder: node.monitor.recorder(),
            pool,
            stopping,
            work: Arc::default(),
            agents: Mutex::default(),
        }
    }

    /// Reads and serves one request. Returns the connection if it can carry another.
    pub async fn serve(
        &self,
        engine: &Engine,
        caller: &Arc<Caller>,
        mut session: Box<ServerSession>,
    ) -> Option<ReusedHttpStream> {
        match session.read_request().await {
            Ok(true) if session.is_body_empty() => caller.expect(Expecting::Nothing { close_ends: true }),
            Ok(true) => caller.expect(Expecting::Data),
            Ok(false) => return None,
            Err(error) => {
                Box::pin(self.reject(&mut session, error.etype)).await;
                return None;
            }
        }
        Batch::default().join().await;
        let mut exchange = None;
        match self.take_in(&mut session, caller, &mut exchange).await {
            Ok(()) if Engine::must_watch(&mut session, exchange.as_ref()?) => {
                return Box::pin(engine.forward_watched(session, exchange?)).await;
            }
            Ok(()) => return engine.forward(session, exchange?).await,
            Err(Stop::Reply(reply)) => self.send(&mut session, reply).await,
            Err(Stop::Gone) => session.set_keepalive(None),
        }
        if let Some(mut exchange) = exchange {
            self.conclude(&session, &mut exchange);
        }
        let settings = HttpPersistentSettings::for_session(&session);
        // Boxed, or its 4 KiB would be part of every connection.
        let stream = Box::pin(session.finish()).await.ok()??;
        Some(ReusedHttpStream::from_reusable_stream(stream, settings))
    }

    /// Ends a connection whose header could not be read.
    async fn reject(&self, session: &mut ServerSession, error: ErrorType) {
        if error != ErrorType::ConnectionClosed {
            self.recorder.count(Incident::BadRequest);
        }
        if error == ErrorType::InvalidHTTPHeader {
            session.set_keepalive(None);
            Reply::error(StatusCode::BAD_REQUEST, "The request is malformed.\n").write(session, true).await.ok();
        }
        session.shutdown().await;
    }

    /// Keeps the process from exiting while it is held.
    pub fn work(&self) -> &Arc<()> {
        &self.work
    }

    /// Whether there are requests worth waiting for before the process exits.
    pub fn has_work(&self) -> bool {
        Arc::strong_count(&self.work) > 1
    }

    /// Near the limit, connections are closed after their response, so that idle ones keep nobody out.
    fn wants_connections_closed(&self) -> bool {
        self.stopping.has_changed().unwrap_or(true)
            || self.node.connections.load(Relaxed) > self.node.max_connections / 10 * 9
    }

    pub async fn stopped(&self) {
        self.stopping.clone().wait_for(|&stopping| stopping).await.ok();
    }
}
