//! Runs requests through Pingora's proxy, over connections that are ours on both sides.

use std::sync::{Arc, LazyLock};
use std::{fmt, io};

use async_trait::async_trait;
use pingora_core::Result;
use pingora_core::apps::{HttpServerApp, ReusedHttpStream};
use pingora_core::connectors::L4Connect;
use pingora_core::protocols::http::ServerSession;
use pingora_core::protocols::l4::socket::SocketAddr;
use pingora_core::protocols::l4::stream::Stream;
use pingora_core::protocols::l4::virt::{VirtualSockOpt, VirtualSocket, VirtualSocketStream};
use pingora_core::server::ShutdownWatch;
use pingora_core::server::configuration::ServerConf;
use pingora_core::upstreams::peer::{HttpPeer, HttpUpstreamRequestPolicy};
use pingora_proxy::HttpProxy;

use super::head::Head;
use super::{Caller, Hooks, Proxy};
use crate::origin::Link;

tokio::task_local! {
    /// Pingora's hooks take no argument through which an HTTP/2 stream could name its connection.
    static CALLER: Arc<Caller>;
}

pub struct Engine(Arc<HttpProxy<Hooks>>);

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
        Self(Arc::new(pingora_proxy::http_proxy(&Arc::new(settings), Hooks(proxy))))
    }

    /// Reads and serves one request. Returns the connection if it can carry another.
    pub fn serve<'a>(
        &'a self,
        caller: &Arc<Caller>,
        session: ServerSession,
        stopping: &'a ShutdownWatch,
    ) -> impl Future<Output = Option<ReusedHttpStream>> + 'a {
        CALLER.scope(caller.clone(), self.0.process_new_http(session, stopping))
    }

    /// Ends the connections that are waiting for a request.
    pub async fn close_idle(&self) {
        self.0.http_cleanup().await;
    }
}

pub(super) fn caller() -> Arc<Caller> {
    CALLER.get()
}

/// A peer that Pingora reaches over `link`.
pub(super) fn peer(link: Link, head: &Head) -> Box<HttpPeer> {
    static PEER: LazyLock<HttpPeer> =
        LazyLock::new(|| HttpPeer::new(std::net::SocketAddr::from(([0; 4], 0)), false, String::new()));
    let mut peer = Box::new(PEER.clone());
    peer.options.custom_l4 = Some(Arc::new(link));
    if !head.marks.hop_by_hop {
        // Spares a dozen look-ups of headers that are known not to be there.
        peer.options.http_upstream_request_policy = HttpUpstreamRequestPolicy::preserve();
    }
    peer
}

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
