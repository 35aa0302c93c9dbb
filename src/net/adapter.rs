//! Lets Pingora speak HTTP over a connection of ours.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::{fmt, io};

use async_trait::async_trait;
use pingora_core::protocols::raw_connect::ProxyDigest;
use pingora_core::protocols::{
    ALPN, GetProxyDigest, GetSocketDigest, GetTimingDigest, Peek, Shutdown, SocketDigest, Ssl, Stream, TimingDigest,
    UniqueID, UniqueIDType,
};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};

use super::Duplex;

pub fn into_pingora(connection: impl Duplex + 'static, http2: bool) -> Stream {
    Box::new(Adapter { connection, http2 })
}

struct Adapter<T> {
    connection: T,
    http2: bool,
}

impl<T: Duplex> AsyncRead for Adapter<T> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.connection).poll_read(context, buffer)
    }
}

impl<T: Duplex> AsyncWrite for Adapter<T> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, data: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.connection).poll_write(context, data)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.connection).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.connection).poll_shutdown(context)
    }
}

#[async_trait]
impl<T: Duplex> Shutdown for Adapter<T> {
    async fn shutdown(&mut self) {
        self.connection.shutdown().await.ok();
    }
}

impl<T> Ssl for Adapter<T> {
    fn selected_alpn_proto(&self) -> Option<ALPN> {
        self.http2.then_some(ALPN::H2)
    }
}

impl<T> UniqueID for Adapter<T> {
    /// No descriptor, so Pingora's own pool never hands it out.
    fn id(&self) -> UniqueIDType {
        -1
    }
}

impl<T> GetTimingDigest for Adapter<T> {
    fn get_timing_digest(&self) -> Vec<Option<TimingDigest>> {
        Vec::new()
    }
}

impl<T> GetProxyDigest for Adapter<T> {
    fn get_proxy_digest(&self) -> Option<Arc<ProxyDigest>> {
        None
    }
}

impl<T> GetSocketDigest for Adapter<T> {
    fn get_socket_digest(&self) -> Option<Arc<SocketDigest>> {
        None
    }
}

impl<T> Peek for Adapter<T> {}

impl<T> fmt::Debug for Adapter<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("connection")
    }
}
