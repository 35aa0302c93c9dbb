//! Pingora's hooks, which only delegate. In the order of a request:
//!
//! [`head`] reads it, [`intake`] decides, [`hold`] waits, [`reply`] answers for the origin, [`forward`]
//! and [`visit`] take it there, [`response`] adapts what comes back, and [`exchange`] records it.

mod caller;
mod compress;
mod engine;
mod exchange;
mod forward;
mod head;
mod hold;
mod intake;
mod reply;
mod response;
mod visit;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
pub use caller::Caller;
pub use engine::Engine;
use pingora_core::modules::http::HttpModules;
use pingora_core::upstreams::peer::HttpPeer;
use pingora_core::{Error, Result};
use pingora_http::{RequestHeader, ResponseHeader};
use pingora_proxy::{FailToProxy, ProxyHttp, Session};
use tokio::sync::watch;

use self::exchange::Exchange;
use crate::admin::Recorder;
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
}

impl Proxy {
    pub fn new(node: &Arc<Node>, pool: Pool, stopping: watch::Receiver<bool>) -> Self {
        Self { node: node.clone(), recorder: node.monitor.recorder(), pool, stopping, work: Arc::default() }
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

pub struct Hooks(Arc<Proxy>);

#[async_trait]
impl ProxyHttp for Hooks {
    /// `None` until the request has been read as one that a site can serve. Boxed, as Pingora's
    /// futures hold it several times over.
    type CTX = Option<Box<Exchange>>;

    fn new_ctx(&self) -> Self::CTX {
        None
    }

    fn init_downstream_modules(&self, _: &mut HttpModules) {}

    async fn request_filter(&self, session: &mut Session, exchange: &mut Self::CTX) -> Result<bool> {
        self.0.take_in(session, exchange).await
    }

    async fn upstream_peer(&self, session: &mut Session, exchange: &mut Self::CTX) -> Result<Box<HttpPeer>> {
        let exchange = begun(exchange)?;
        let link = exchange.visit()?.connect(&self.0.pool, session).await?;
        Ok(engine::peer(link, &exchange.head))
    }

    async fn upstream_request_filter(
        &self,
        session: &mut Session,
        request: &mut RequestHeader,
        exchange: &mut Self::CTX,
    ) -> Result<()> {
        forward::prepare(request, session.req_header().version, begun(exchange)?)
    }

    async fn request_body_filter(
        &self,
        _: &mut Session,
        _: &mut Option<Bytes>,
        end: bool,
        exchange: &mut Self::CTX,
    ) -> Result<()> {
        if end {
            begun(exchange)?.visit()?.sent();
        }
        Ok(())
    }

    async fn response_filter(
        &self,
        session: &mut Session,
        response: &mut ResponseHeader,
        exchange: &mut Self::CTX,
    ) -> Result<()> {
        self.0.pass_on(session, response, begun(exchange)?)
    }

    fn response_body_filter(
        &self,
        _: &mut Session,
        body: &mut Option<Bytes>,
        end: bool,
        exchange: &mut Self::CTX,
    ) -> Result<Option<Duration>> {
        response::pass_on_body(body, end, begun(exchange)?).map(|()| None)
    }

    fn error_while_proxy(
        &self,
        _: &HttpPeer,
        session: &mut Session,
        mut error: Box<Error>,
        exchange: &mut Self::CTX,
        _: bool,
    ) -> Box<Error> {
        let visit = exchange.as_mut().and_then(|exchange| exchange.visit.as_ref());
        error.set_retry(visit.is_some_and(|visit| visit.may_retry(session, &error)));
        error
    }

    async fn fail_to_proxy(&self, session: &mut Session, error: &Error, exchange: &mut Self::CTX) -> FailToProxy {
        let visit = exchange.as_mut().and_then(|exchange| exchange.visit.as_mut());
        FailToProxy { error_code: self.0.fail(session, error, visit).await, can_reuse_downstream: false }
    }

    /// `fail` reports the origin's faults, and the clients' are none of the operator's business.
    fn suppress_error_log(&self, _: &Session, _: &Self::CTX, _: &Error) -> bool {
        true
    }

    async fn logging(&self, session: &mut Session, _: Option<&Error>, exchange: &mut Self::CTX) {
        if let Some(exchange) = exchange {
            self.0.conclude(session, exchange);
        }
    }
}

fn begun(exchange: &mut Option<Box<Exchange>>) -> Result<&mut Exchange> {
    exchange.as_deref_mut().ok_or_else(|| Error::new_str("the request was not taken in"))
}
