//! What the connections to clients and to origins have in common.

mod adapter;
mod alarm;
mod batch;
pub mod pem;

use std::io;
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

pub use adapter::into_pingora;
pub use alarm::{Alarm, Stall};
pub use batch::Batch;
use bytes::{Buf, BytesMut};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// A TCP, unix or TLS connection.
pub type Socket = Box<dyn Duplex>;

pub trait Duplex: AsyncRead + AsyncWrite + Unpin + Send + Sync {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send + Sync> Duplex for T {}

/// Reads what has come into `ahead`, before anyone asks for it. Zero is the end of the stream.
pub fn read_ahead(socket: &mut Socket, ahead: &mut BytesMut, context: &mut Context) -> Poll<io::Result<usize>> {
    let mut space = [MaybeUninit::uninit(); 4096];
    let mut buffer = ReadBuf::uninit(&mut space);
    ready!(Pin::new(socket).poll_read(context, &mut buffer))?;
    ahead.extend_from_slice(buffer.filled());
    Poll::Ready(Ok(buffer.filled().len()))
}

/// Moves what was read ahead into `buffer`, if there is any.
pub fn hand_on(ahead: &mut BytesMut, buffer: &mut ReadBuf) -> bool {
    if ahead.is_empty() {
        return false;
    }
    let length = ahead.len().min(buffer.remaining());
    buffer.put_slice(&ahead[..length]);
    ahead.advance(length);
    if ahead.is_empty() {
        *ahead = BytesMut::new();
    }
    true
}

/// Finds peers that vanished while a tunnel or an event stream was quiet.
pub fn keepalive() -> socket2::TcpKeepalive {
    let minute = std::time::Duration::from_secs(60);
    socket2::TcpKeepalive::new().with_time(2 * minute).with_interval(minute)
}

/// The one provider for every use of TLS.
#[expect(deprecated, reason = "ring lacks only post-quantum key exchange, and is what Pingora links")]
pub fn crypto() -> std::sync::Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
