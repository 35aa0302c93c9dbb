//! Binding and accepting.

use std::fs::Permissions;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use socket2::{Domain, SockAddr, Type};
use tokio::net::{TcpListener, UnixListener};

use crate::config::{Address, Listener};
use crate::net::{self, Socket};

const BACKLOG: i32 = 4096;

/// An address, and a listening socket for each thread.
pub struct Bound {
    pub address: Address,
    sockets: Vec<socket2::Socket>,
}

impl Bound {
    /// `others` are all the addresses that will be listened on.
    pub fn new(address: &Address, others: &[Listener], threads: usize) -> Result<Self> {
        let bound = match address {
            Address::Tcp(address) => bind_tcp(*address, others, threads),
            Address::Unix(path) => bind_unix(path, threads),
        };
        bound.with_context(|| format!("cannot listen on {address}"))
    }

    pub fn take_socket(&mut self) -> socket2::Socket {
        self.sockets.pop().expect("there is one for each thread")
    }
}

impl Drop for Bound {
    fn drop(&mut self) {
        if let Address::Unix(path) = &self.address {
            std::fs::remove_file(path).ok();
        }
    }
}

fn bind_tcp(mut address: SocketAddr, others: &[Listener], threads: usize) -> io::Result<Bound> {
    let port = address.port();
    let has_ipv4_twin =
        others.iter().any(|it| matches!(it.address, Address::Tcp(SocketAddr::V4(twin)) if twin.port() == port));
    let mut sockets = Vec::new();
    for index in 0..threads {
        let socket = socket2::Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        socket.set_reuse_address(true)?;
        if address.is_ipv6() {
            socket.set_only_v6(has_ipv4_twin)?;
        }
        // The first is bound unshared, so that a port that another crawlgate has is an error.
        socket.set_reuse_port(index > 0)?;
        socket.bind(&address.into())?;
        socket.set_reuse_port(threads > 1)?;
        // Accepted connections inherit these, which saves system calls on each.
        socket.set_tcp_nodelay(true)?;
        socket.set_tcp_keepalive(&net::keepalive())?;
        socket.listen(BACKLOG)?;
        address = socket.local_addr()?.as_socket().unwrap_or(address);
        sockets.push(socket);
    }
    Ok(Bound { address: Address::Tcp(address), sockets })
}

fn bind_unix(path: &Path, threads: usize) -> io::Result<Bound> {
    // Only a socket that a dead process left behind is replaced.
    let is_socket = path.symlink_metadata().is_ok_and(|file| file.file_type().is_socket());
    let is_dead =
        || std::os::unix::net::UnixStream::connect(path).is_err_and(|it| it.kind() == io::ErrorKind::ConnectionRefused);
    if is_socket && is_dead() {
        std::fs::remove_file(path)?;
    }
    let socket = socket2::Socket::new(Domain::UNIX, Type::STREAM, None)?;
    socket.bind(&SockAddr::unix(path)?)?;
    // Whoever can connect is a trusted proxy.
    std::fs::set_permissions(path, Permissions::from_mode(0o660))?;
    socket.listen(BACKLOG)?;
    let sockets = (0..threads).map(|_| socket.try_clone()).collect::<io::Result<_>>()?;
    Ok(Bound { address: Address::Unix(path.into()), sockets })
}

/// A listening socket on the current runtime.
pub enum Accepting {
    Tcp(TcpListener),
    Unix(UnixListener),
}

impl Accepting {
    pub fn new(socket: socket2::Socket) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        match socket.local_addr()?.is_unix() {
            true => UnixListener::from_std(socket.into()).map(Self::Unix),
            false => TcpListener::from_std(socket.into()).map(Self::Tcp),
        }
    }

    /// The peer is `None` on a unix socket.
    pub async fn accept(&self) -> (Socket, Option<IpAddr>) {
        loop {
            let accepted = match self {
                Self::Tcp(it) => {
                    it.accept().await.map(|(stream, peer)| (Box::new(stream) as Socket, Some(peer.ip().to_canonical())))
                }
                Self::Unix(it) => it.accept().await.map(|(stream, _)| (Box::new(stream) as Socket, None)),
            };
            match accepted {
                Ok(accepted) => return accepted,
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                // Out of descriptors or memory. Trying again at once would spin.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }
}
