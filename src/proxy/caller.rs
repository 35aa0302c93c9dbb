//! The connection that a request came over.

use std::net::IpAddr;
use std::sync::OnceLock;

use http::HeaderValue;
use parking_lot::Mutex;

/// Shared between the connection, which does the reading, and its requests, which know what it is for.
pub struct Caller {
    /// `None` on a unix socket.
    pub peer: Option<IpAddr>,
    pub tls: bool,
    http2: OnceLock<bool>,
    peer_text: OnceLock<HeaderValue>,
    state: Mutex<State>,
}

struct State {
    expecting: Expecting,
    has_closed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expecting {
    /// A request's header, after so many others.
    Header(u32),
    /// A body, a tunnel's bytes, or HTTP/2's frames.
    Data,
    /// The request is complete, so what comes belongs to the next. A client that closes its side may
    /// still want its answer; `close_ends` says whether it is taken to have left.
    Nothing { close_ends: bool },
}

impl Caller {
    pub fn new(peer: Option<IpAddr>, tls: bool) -> Self {
        let state = Mutex::new(State { expecting: Expecting::Header(0), has_closed: false });
        Self { peer: peer.map(|ip| ip.to_canonical()), tls, http2: OnceLock::new(), peer_text: OnceLock::new(), state }
    }

    pub fn peer_text(&self) -> Option<&HeaderValue> {
        let peer = self.peer?;
        Some(self.peer_text.get_or_init(|| peer.to_string().try_into().expect("an address is plain text")))
    }

    pub fn set_http2(&self, http2: bool) {
        self.http2.set(http2).ok();
    }

    pub fn is_http2(&self) -> bool {
        self.http2.get() == Some(&true)
    }

    pub fn expecting(&self) -> Expecting {
        self.state.lock().expecting
    }

    pub fn expect(&self, what: Expecting) {
        self.state.lock().expecting = if self.is_http2() { Expecting::Data } else { what };
    }

    /// Changes what a close means, unless a body is still coming.
    pub fn let_close_end_request(&self, ends: bool) {
        if let Expecting::Nothing { close_ends } = &mut self.state.lock().expecting {
            *close_ends = ends;
        }
    }

    pub fn note_close(&self) {
        self.state.lock().has_closed = true;
    }

    /// Whether the client has closed its sending side.
    pub fn has_closed(&self) -> bool {
        self.state.lock().has_closed
    }
}
