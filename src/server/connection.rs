//! A client's connection as Pingora sees it: with the limits that Pingora lacks, and with a response's
//! header and body joined into one write.

use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::{Buf, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};

use crate::clock;
use crate::moment::Moment;
use crate::net::{Alarm, Socket, Stall};
use crate::proxy::Caller;

/// For a whole header: from its first byte, or from the connection's start for the first one.
pub const HEADER_TIME: Duration = Duration::from_secs(30);
pub const MAX_HEADER_BYTES: usize = 64 * 1024;
/// Above the minute after which most load balancers drop an idle connection, so that they close first.
pub const IDLE_TIME: Duration = Duration::from_secs(75);
/// How long a client may read nothing of a response.
pub const WRITE_PATIENCE: Duration = Duration::from_secs(60);
/// Closing on unread bytes resets a connection, and can take the response with it.
const LINGER: Duration = Duration::from_secs(2);
/// Smaller writes are gathered. Copying larger ones would cost more than the system call saved.
const GATHER_BYTES: usize = 8 * 1024;

const MALFORMED: &str = "HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
const TOO_SLOW: &str = "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
const TOO_LARGE: &str =
    "HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";

pub struct Connection {
    socket: Socket,
    caller: Arc<Caller>,
    http2: bool,
    /// Read to tell the version, and not yet handed on.
    unread: BytesMut,
    unsent: Vec<u8>,
    header: HeaderWatch,
    alarm: Alarm,
    writing: Stall,
    lingers_until: Option<Moment>,
}

/// The header that is being waited for.
struct HeaderWatch {
    /// See [`Caller::awaited_header`].
    number: u32,
    bytes: usize,
    deadline: Moment,
}

impl Connection {
    pub fn new(socket: Socket, caller: Arc<Caller>, accepted: Moment) -> Self {
        let (unread, unsent, alarm, writing) = Default::default();
        let header = HeaderWatch { number: 0, bytes: 0, deadline: accepted + HEADER_TIME };
        Self { socket, caller, http2: false, unread, unsent, header, alarm, writing, lingers_until: None }
    }

    /// Waits for the first bytes, and says whether they are HTTP/2's. That also serves clients that use
    /// it without TLS, and a silent connection costs no more than this.
    pub async fn speaks_http2(&mut self) -> io::Result<bool> {
        const PREFACE: &[u8] = b"PRI * HTTP/2";
        while PREFACE.starts_with(&self.unread) && self.unread.len() < PREFACE.len() {
            self.unread.reserve(2048);
            let read = poll_fn(|context| {
                let progress = std::pin::pin!(self.socket.read_buf(&mut self.unread)).poll(context);
                self.alarm.limit(context, progress, self.header.deadline)
            });
            if read.await? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        self.http2 = self.unread.starts_with(PREFACE);
        Ok(self.http2)
    }

    fn poll_socket(&mut self, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        if self.unread.is_empty() {
            return Pin::new(&mut self.socket).poll_read(context, buffer);
        }
        let length = self.unread.len().min(buffer.remaining());
        buffer.put_slice(&self.unread[..length]);
        self.unread.advance(length);
        if self.unread.is_empty() {
            self.unread = BytesMut::new();
        }
        Poll::Ready(Ok(()))
    }

    fn poll_header(&mut self, number: u32, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        if self.header.number != number {
            self.header = HeaderWatch { number, bytes: 0, deadline: clock::now() + IDLE_TIME };
        }
        // Pingora asks for more only while the header is incomplete.
        if self.header.bytes >= MAX_HEADER_BYTES && !self.http2 {
            return self.reject(context, TOO_LARGE);
        }
        let before = buffer.filled().len();
        let progress = self.poll_socket(context, buffer);
        if progress.is_ready() {
            if self.header.bytes == 0 && number > 0 {
                self.header.deadline = clock::now() + HEADER_TIME;
            }
            let received = &buffer.filled()[before..];
            if self.header.bytes == 0 && has_space_in_target(received) {
                buffer.set_filled(before);
                return self.reject(context, MALFORMED);
            }
            self.header.bytes += received.len();
            return progress;
        }
        ready!(self.alarm.poll(context, self.header.deadline));
        self.reject(context, if self.header.bytes == 0 || self.http2 { "" } else { TOO_SLOW })
    }

    /// Answers a header that Pingora is not to finish reading.
    fn reject(&mut self, context: &mut Context, response: &str) -> Poll<io::Result<()>> {
        self.unsent.extend_from_slice(response.as_bytes());
        let _pending = Pin::new(self).poll_flush(context)?;
        Poll::Ready(Err(io::ErrorKind::InvalidData.into()))
    }

    fn limit_write<T>(&mut self, context: &mut Context, progress: Poll<io::Result<T>>) -> Poll<io::Result<T>> {
        let deadline = self.writing.deadline(&progress, WRITE_PATIENCE);
        self.alarm.limit(context, progress, deadline)
    }

    /// Sends what has been gathered, with as much of `more` as goes along. Returns how much that was.
    fn poll_send(&mut self, context: &mut Context, more: &[u8]) -> Poll<io::Result<usize>> {
        while !(self.unsent.is_empty() && more.is_empty()) {
            let socket = Pin::new(&mut self.socket);
            let progress = match (&self.unsent[..], more) {
                (only, []) | ([], only) => socket.poll_write(context, only),
                (first, second) => socket.poll_write_vectored(context, &[IoSlice::new(first), IoSlice::new(second)]),
            };
            match ready!(self.limit_write(context, progress))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                sent if sent < self.unsent.len() => drop(self.unsent.drain(..sent)),
                // Freed, so that an idle connection holds no buffer.
                sent => match sent - std::mem::take(&mut self.unsent).len() {
                    0 => {}
                    of_more => return Poll::Ready(Ok(of_more)),
                },
            }
        }
        Poll::Ready(Ok(0))
    }

    fn poll_linger(&mut self, context: &mut Context, until: Moment) -> Poll<io::Result<()>> {
        let mut scrap = [0; 4096];
        while clock::now() < until {
            let mut buffer = ReadBuf::new(&mut scrap);
            let progress = Pin::new(&mut self.socket).poll_read(context, &mut buffer);
            ready!(self.alarm.limit(context, progress, until))?;
            if buffer.filled().is_empty() {
                break;
            }
        }
        Poll::Ready(Ok(()))
    }
}

/// Pingora would escape the space, and send the origin a target that the client never wrote.
fn has_space_in_target(header: &[u8]) -> bool {
    let line = &header[..memchr::memchr(b'\r', header).unwrap_or(0)];
    let start = line.strip_suffix(b" HTTP/1.1").or(line.strip_suffix(b" HTTP/1.0"));
    start.is_some_and(|start| memchr::memchr_iter(b' ', start).nth(1).is_some())
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        // Pingora reads whenever it has nothing to write, so nothing gathered waits for a slow origin.
        if !self.unsent.is_empty() {
            let _pending = self.as_mut().poll_flush(context)?;
        }
        match self.caller.awaited_header() {
            Some(number) => self.poll_header(number, context, buffer),
            None => self.poll_socket(context, buffer),
        }
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, data: &[u8]) -> Poll<io::Result<usize>> {
        if self.unsent.len() + data.len() > GATHER_BYTES {
            return self.poll_send(context, data);
        }
        if self.unsent.capacity() == 0 {
            self.unsent.reserve(data.len().max(2048));
        }
        self.unsent.extend_from_slice(data);
        Poll::Ready(Ok(data.len()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        ready!(self.poll_send(context, &[]))?;
        let progress = Pin::new(&mut self.socket).poll_flush(context);
        self.limit_write(context, progress)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        if let Some(until) = self.lingers_until {
            return self.poll_linger(context, until);
        }
        ready!(self.as_mut().poll_flush(context))?;
        let lingers = self.caller.may_be_sending() && !self.http2;
        // Otherwise closing the socket says as much, and saves a system call.
        if lingers || self.caller.tls {
            let progress = Pin::new(&mut self.socket).poll_shutdown(context);
            ready!(self.limit_write(context, progress))?;
        }
        if !lingers {
            return Poll::Ready(Ok(()));
        }
        let until = *self.lingers_until.insert(clock::now() + LINGER);
        self.poll_linger(context, until)
    }
}
