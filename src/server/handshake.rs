//! What comes before HTTP on a connection: the PROXY protocol and TLS.

use std::io;
use std::net::IpAddr;

use proxy_header::{ParseConfig, ProxyHeader};
use tokio::io::AsyncReadExt;
use tokio_rustls::TlsAcceptor;

use crate::admin::Incident;
use crate::config::Listener;
use crate::identity::is_trusted_peer;
use crate::net::Socket;
use crate::node::Node;

pub struct Opened {
    pub socket: Socket,
    pub peer: Option<IpAddr>,
}

/// Fails with what to count, or with `None` for a client that only left.
pub async fn open(
    mut opened: Opened,
    listener: &Listener,
    tls: &TlsAcceptor,
    node: &Node,
) -> Result<Opened, Option<Incident>> {
    let unless_left = |incident| {
        move |error: io::Error| {
            (!matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset)).then_some(incident)
        }
    };
    if listener.proxy_protocol {
        if !is_trusted_peer(opened.peer, &node.setup().config.trusted_proxies) {
            return Err(Some(Incident::BadProxyHeader));
        }
        let source = proxied_source(&mut opened.socket).await.map_err(unless_left(Incident::BadProxyHeader))?;
        opened.peer = source.or(opened.peer);
    }
    if listener.tls {
        opened.socket = Box::new(tls.accept(opened.socket).await.map_err(unless_left(Incident::TlsFailure))?);
    }
    Ok(opened)
}

/// `None` for the proxy's own health checks.
async fn proxied_source(socket: &mut Socket) -> io::Result<Option<IpAddr>> {
    /// Far above what proxies send, extensions included.
    const LONGEST: usize = 4096;
    let mut received = Vec::with_capacity(LONGEST);
    while received.len() < LONGEST {
        if socket.read_buf(&mut received).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        match ProxyHeader::parse(&received, ParseConfig { include_tlvs: false, ..ParseConfig::default() }) {
            Ok((header, length)) => {
                let source = header.proxied_address().map(|address| address.source.ip());
                put_back(socket, received.split_off(length));
                return Ok(source);
            }
            Err(proxy_header::Error::BufferTooShort) => {}
            Err(error) => return Err(io::Error::other(error)),
        }
    }
    Err(io::ErrorKind::InvalidData.into())
}

/// Makes `bytes` the next that are read.
fn put_back(socket: &mut Socket, bytes: Vec<u8>) {
    let (reading, writing) = tokio::io::split(std::mem::replace(socket, Box::new(tokio::io::empty())));
    *socket = Box::new(tokio::io::join(io::Cursor::new(bytes).chain(reading), writing));
}
