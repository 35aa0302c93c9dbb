//! Pingora's proxy, and its hooks, which only delegate.
//!
//! Only a request that goes to the origin comes here: Pingora's future for one takes 13 KiB, which
//! would be most of the cost of a refusal, a held request or an idle connection.

use std::any::Any;
use std::future::pending;
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{fmt, io};

use async_trait::async_trait;
use bytes::Bytes;
use pingora_core::apps::{HttpServerApp, ReusedHttpStream};
use pingora_core::connectors::L4Connect;
use pingora_core::modules::http::HttpModules;
use pingora_core::protocols::http::ServerSession;
use pingora_core::protocols::l4::socket::SocketAddr;
use pingora_core::protocols::l4::stream::Stream;
use pingora_core::protocols::l4::virt::{VirtualSockOpt, VirtualSocket, VirtualSocketStream};
use pingora_core::server::ShutdownWatch;
use pingora_core::server::configuration::ServerConf;
use pingora_core::upstreams::peer::{HttpPeer, HttpUpstreamRequestPolicy};
use pingora_core::{Error, Result};
use pingora_http::{RequestHeader, ResponseHeader};
use pingora_proxy::{FailToProxy, HttpProxy, ProxyHttp, Session};

use tokio::sync::watch;

use super::exchange::Exchange;
use super::turn::TurnGuard;
use super::{Proxy, forward, response};
use crate::net;
use crate::origin::Link;

/// What Pingora allows on HTTP/1.
const UPLOAD_PATIENCE: Duration = Duration::from_secs(60);
/// Lets an origin that does not answer time out first, so that its pause is charged.
const LANE_GRACE: Duration = Duration::from_secs(1);

pub struct Engine {
    pingora: Arc<HttpProxy<Hooks>>,
    stopping: ShutdownWatch,
}

struct Hooks(Arc<Proxy>);

type Admitted = (Box<ServerSession>, Box<Exchange>);

impl Engine {
    pub fn new(proxy: Arc<Proxy>) -> Self {
        let settings = ServerConf {
            // One on a pooled connection, and one on a new one.
            max_retries: 2,
            upstream_keepalive_pool_size: 1,
            // TLS to origins is ours. Without a file, Pingora loads the system's CAs twice a thread.
            ca_file: Some("/dev/null".into()),
            ..ServerConf::default()
        };
        let stopping = proxy.stopping.clone();
        Self { pingora: Arc::new(pingora_proxy::http_proxy(&Arc::new(settings), Hooks(proxy))), stopping }
    }

    /// Pingora starts by reading a request, and this one has been read. So it gets an empty one that
    /// carries the real one as its context, and [`Hooks::on_connection_reuse`] swaps them.
    pub(super) fn forward(
        &self,
        session: Box<ServerSession>,
        exchange: Box<Exchange>,
    ) -> impl Future<Output = Option<ReusedHttpStream>> {
        let mut carrier = ServerSession::new_http1(net::into_pingora(tokio::io::empty(), false));
        carrier.set_pipelined_prefix("GET / HTTP/1.1\r\n\r\n".into());
        carrier.set_connection_user_context(Some(Box::<Admitted>::new((session, exchange))));
        self.pingora.process_new_http(carrier, &self.stopping)
    }

    pub(super) fn must_watch(session: &mut ServerSession, exchange: &Exchange) -> bool {
        exchange.visit.as_ref().is_some_and(|visit| visit.turn.is_some()) || is_http2_upload(session)
    }

    /// As [`Self::forward`], with timers for a client that stalls.
    pub(super) async fn forward_watched(
        &self,
        mut session: Box<ServerSession>,
        mut exchange: Box<Exchange>,
    ) -> Option<ReusedHttpStream> {
        let timeout = exchange.setup.config.origin_timeout;
        let turn = exchange.visit().ok()?.turn.clone();
        // A slow upload or download must not keep a lane that other addresses share.
        let free_lane = async {
            tokio::time::sleep(timeout + LANE_GRACE).await;
            turn.as_ref().and_then(TurnGuard::end);
            pending().await
        };
        let progress =
            is_http2_upload(&mut session).then(|| exchange.upload.insert(watch::Sender::new(())).subscribe());
        tokio::select! {
            biased;
            reused = self.forward(session, exchange) => reused,
            () = stall(progress, UPLOAD_PATIENCE.max(timeout)) => None,
            () = free_lane => None,
        }
    }
}

/// Pingora times out a stalled upload only on HTTP/1.
fn is_http2_upload(session: &mut ServerSession) -> bool {
    session.is_http2() && !session.is_body_empty()
}

/// Ends if `progress` is silent for this long while its sender lives.
async fn stall(progress: Option<watch::Receiver<()>>, patience: Duration) {
    let Some(mut progress) = progress else { return pending().await };
    while let Ok(changed) = tokio::time::timeout(patience, progress.changed()).await {
        if changed.is_err() {
            return pending().await;
        }
    }
}

fn begun(exchange: &mut Option<Box<Exchange>>) -> Result<&mut Exchange> {
    exchange.as_deref_mut().ok_or_else(|| Error::new_str("the request was not taken in"))
}

#[async_trait]
impl ProxyHttp for Hooks {
    type CTX = Option<Box<Exchange>>;

    fn new_ctx(&self) -> Self::CTX {
        None
    }

    fn init_downstream_modules(&self, _: &mut HttpModules) {}

    fn on_connection_reuse(
        &self,
        session: &mut Session,
        exchange: &mut Self::CTX,
        carried: Box<dyn Any + Send + Sync>,
    ) {
        if let Ok(admitted) = carried.downcast::<Admitted>() {
            (session.downstream_session, *exchange) = (admitted.0, Some(admitted.1));
        }
    }

    async fn upstream_peer(&self, session: &mut Session, exchange: &mut Self::CTX) -> Result<Box<HttpPeer>> {
        static PEER: LazyLock<HttpPeer> =
            LazyLock::new(|| HttpPeer::new(std::net::SocketAddr::from(([0; 4], 0)), false, String::new()));
        let exchange = begun(exchange)?;
        exchange.caller.let_close_end_request(false);
        let link = exchange.visit()?.connect(&self.0.pool, session).await?;
        let mut peer = Box::new(PEER.clone());
        peer.options.custom_l4 = Some(Arc::new(link));
        if !exchange.head.marks.hop_by_hop {
            // Spares a dozen look-ups of headers that are known not to be there.
            peer.options.http_upstream_request_policy = HttpUpstreamRequestPolicy::preserve();
        }
        Ok(peer)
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
        session: &mut Session,
        _: &mut Option<Bytes>,
        end: bool,
        exchange: &mut Self::CTX,
    ) -> Result<()> {
        forward::note_body(session, end, begun(exchange)?)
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
        let visit = exchange.as_ref().and_then(|exchange| exchange.visit.as_ref());
        error.set_retry(visit.is_some_and(|visit| visit.may_retry(session, &error)));
        error
    }

    async fn fail_to_proxy(&self, session: &mut Session, error: &Error, exchange: &mut Self::CTX) -> FailToProxy {
        if let Ok(visit) = begun(exchange).and_then(Exchange::visit) {
            self.0.fail(session, error, visit).await;
        }
        FailToProxy { error_code: 0, can_reuse_downstream: false }
    }

    async fn logging(&self, session: &mut Session, _: Option<&Error>, exchange: &mut Self::CTX) {
        if let Some(exchange) = exchange {
            self.0.conclude(session, exchange);
        }
    }
}

/// Pingora takes our connection to the origin for a new one of its own.
#[async_trait]
impl L4Connect for Link {
    async fn connect(&self, _: &SocketAddr) -> Result<Stream> {
        Ok(VirtualSocketStream::new(Box::new(self.clone())).into())
    }
}

impl VirtualSocket for Link {
    /// They were set when it was opened.
    fn set_socket_option(&self, _: VirtualSockOpt) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("origin")
    }
}
