//! The connection that a request came over.

use std::net::IpAddr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use http::HeaderValue;

/// Shared between the connection, which enforces the limits on headers, and its requests.
#[derive(Default)]
pub struct Caller {
    /// `None` on a unix socket.
    pub peer: Option<IpAddr>,
    pub tls: bool,
    peer_text: OnceLock<HeaderValue>,
    headers_read: AtomicU32,
    /// A request is being served, so no header is awaited.
    serving: AtomicBool,
    has_body: AtomicBool,
}

impl Caller {
    pub fn new(peer: Option<IpAddr>, tls: bool) -> Self {
        Self { peer: peer.map(|ip| ip.to_canonical()), tls, ..Self::default() }
    }

    pub fn peer_text(&self) -> Option<&HeaderValue> {
        let peer = self.peer?;
        Some(self.peer_text.get_or_init(|| peer.to_string().try_into().expect("an address is plain text")))
    }

    pub fn await_header(&self) {
        self.serving.store(false, Relaxed);
    }

    pub(super) fn header_read(&self, has_body: bool) {
        self.headers_read.store(self.headers_read.load(Relaxed).wrapping_add(1), Relaxed);
        self.serving.store(true, Relaxed);
        self.has_body.store(has_body, Relaxed);
    }

    /// How many headers came before the one that is awaited, if one is.
    pub fn awaited_header(&self) -> Option<u32> {
        (!self.serving.load(Relaxed)).then(|| self.headers_read.load(Relaxed))
    }

    /// Whether the client may still be sending.
    pub fn may_be_sending(&self) -> bool {
        !self.serving.load(Relaxed) || self.has_body.load(Relaxed)
    }
}
