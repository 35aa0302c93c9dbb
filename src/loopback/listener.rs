//! A TCP or unix listener with a thread per connection.

use std::io;
use std::net::{Shutdown, SocketAddr};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use socket2::{SockAddr, Socket, Type};

use super::Stream;

const BACKLOG: i32 = 4096;
/// Keeps the loop from spinning while the process is out of descriptors.
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(10);

/// Dropping it closes the port and cuts every connection, as a killed server would.
pub struct Listener {
    address: SockAddr,
    stopping: Arc<AtomicBool>,
    acceptor: Option<JoinHandle<()>>,
}

impl Listener {
    /// Calls `serve` for each connection. Its error is that connection's end and nothing more.
    pub fn start<F>(address: impl Into<SockAddr>, serve: F) -> io::Result<Self>
    where
        F: Fn(Box<dyn Stream>) -> io::Result<()> + Send + Sync + 'static,
    {
        let address = address.into();
        let socket = Socket::new(address.domain(), Type::STREAM, None)?;
        socket.set_reuse_address(true)?;
        if !address.is_unix() {
            socket.set_tcp_nodelay(true)?;
        }
        socket.bind(&address)?;
        socket.listen(BACKLOG)?;
        let address = socket.local_addr()?;
        let stopping = Arc::new(AtomicBool::new(false));
        let flag = stopping.clone();
        let acceptor = thread::Builder::new().spawn(move || accept(&socket, &flag, Arc::new(serve)))?;
        Ok(Self { address, stopping, acceptor: Some(acceptor) })
    }

    /// The bound address, unless it is a unix socket.
    pub fn address(&self) -> Option<SocketAddr> {
        self.address.as_socket()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::SeqCst);
        let woken =
            Socket::new(self.address.domain(), Type::STREAM, None).and_then(|waker| waker.connect(&self.address));
        if let (Ok(()), Some(acceptor)) = (woken, self.acceptor.take()) {
            let _ = acceptor.join();
        }
    }
}

fn accept<F>(socket: &Socket, stopping: &AtomicBool, serve: Arc<F>)
where
    F: Fn(Box<dyn Stream>) -> io::Result<()> + Send + Sync + 'static,
{
    let mut open: Vec<Weak<Socket>> = Vec::new();
    while !stopping.load(Ordering::SeqCst) {
        let Ok((peer, _)) = socket.accept() else {
            thread::sleep(PAUSE_AFTER_FAILED_ACCEPT);
            continue;
        };
        let (peer, serve) = (Arc::new(peer), serve.clone());
        open.retain(|peer| peer.strong_count() > 0);
        open.push(Arc::downgrade(&peer));
        let _ = thread::Builder::new().spawn(move || serve(Box::new(Shared(peer))));
    }
    for peer in open.iter().filter_map(Weak::upgrade) {
        let _ = peer.shutdown(Shutdown::Both);
    }
}

/// A connection that the acceptor can still cut.
struct Shared(Arc<Socket>);

impl io::Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self.0).read(buffer)
    }
}

impl io::Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
