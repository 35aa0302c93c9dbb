//! What the connections to clients and to origins have in common.

mod adapter;
mod alarm;
pub mod pem;

pub use adapter::into_pingora;
pub use alarm::{Alarm, Stall};
use tokio::io::{AsyncRead, AsyncWrite};

/// A TCP, unix or TLS connection.
pub type Socket = Box<dyn Duplex>;

pub trait Duplex: AsyncRead + AsyncWrite + Unpin + Send + Sync {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send + Sync> Duplex for T {}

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
