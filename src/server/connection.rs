//! A client's connection as Pingora sees it: with the limits that Pingora lacks, and with a response's
//! header and body joined into one write.

use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::BytesMut;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::clock;
use crate::moment::Moment;
use crate::net::{self, Alarm, Batch, Socket, Stall};
use crate::proxy::{Caller, Expecting};

/// For a whole header: from its first byte, or from the connection's start for the first one.
pub const HEADER_TIME: Duration = Duration::from_secs(30);
pub const MAX_HEADER_BYTES: usize = 64 * 1024;
/// Above the minute after which most load balancers drop an idle connection, so that they close first.
pub const IDLE_TIME: Duration = Duration::from_secs(75);
/// How long a client may read nothing of a response.
pub const WRITE_PATIENCE: Duration = Duration::from_secs(60);
/// A byte from the client to a closed socket resets the connection, and takes with it what has not been
/// delivered. Where that could matter, reading goes on until the client closes or falls silent.
const LINGER_SILENCE: Duration = Duration::from_secs(5);
const LINGER_LIMIT: Duration = Duration::from_secs(30);
/// What a new connection delivers in its first round trip.
const DELIVERED_AT_ONCE: usize = 14 * 1024;
/// Smaller writes are gathered. Copying larger ones would cost more than the system call saved.
const GATHER_BYTES: usize = 8 * 1024;

const MALFORMED: &str = "HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
const TOO_SLOW: &str = "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
const TOO_LARGE: &str =
    "HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";

pub struct Connection {
    socket: Socket,
    caller: Arc<Caller>,
    /// Read to tell the version or to notice a hang-up, and not yet handed on.
    unread: BytesMut,
    unsent: Vec<u8>,
    sent: usize,
    batch: Batch,
    header: HeaderWatch,
    alarm: Alarm,
    writing: Stall,
    work: Weak<()>,
    linger: Option<Linger>,
}

struct Linger {
    until: Moment,
    reading: Stall,
    _work: Option<Arc<()>>,
}

/// The header that is being waited for.
struct HeaderWatch {
    number: u32,
    bytes: usize,
    /// Set only once there is waiting to do, which spares most requests a look at the clock.
    deadline: Option<Moment>,
}

impl HeaderWatch {
    fn deadline(&mut self) -> Moment {
        *self.deadline.get_or_insert_with(|| clock::now() + if self.bytes == 0 { IDLE_TIME } else { HEADER_TIME })
    }
}

impl Connection {
    /// `work` is held while the end of a response may still be on its way.
    pub fn new(socket: Socket, caller: Arc<Caller>, accepted: Moment, work: Weak<()>) -> Self {
        let (unread, unsent, batch, alarm, writing) = Default::default();
        let header = HeaderWatch { number: 0, bytes: 0, deadline: Some(accepted + HEADER_TIME) };
        Self { socket, caller, unread, unsent, sent: 0, batch, header, alarm, writing, work, linger: None }
    }

    /// Waits for the first bytes, and notes whether they are HTTP/2's. That also serves clients that use
    /// it without TLS, and a silent connection costs no more than this.
    pub async fn tell_version(&mut self) -> io::Result<()> {
        const PREFACE: &[u8] = b"PRI * HTTP/2";
        while PREFACE.starts_with(&self.unread) && self.unread.len() < PREFACE.len() {
            let read = poll_fn(|context| {
                let progress = net::read_ahead(&mut self.socket, &mut self.unread, context);
                self.alarm.limit(context, progress, self.header.deadline())
            });
            if read.await? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        self.caller.set_http2(self.unread.starts_with(PREFACE));
        Ok(())
    }

    fn poll_socket(&mut self, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        if net::hand_on(&mut self.unread, buffer) {
            return Poll::Ready(Ok(()));
        }
        Pin::new(&mut self.socket).poll_read(context, buffer)
    }

    /// Ends only when the client has left. Pingora would stop looking at the first byte of a pipelined
    /// request, and would take any close for a hang-up.
    fn poll_hang_up(&mut self, context: &mut Context, close_ends: bool) -> Poll<io::Result<()>> {
        while self.unread.len() < MAX_HEADER_BYTES {
            if ready!(net::read_ahead(&mut self.socket, &mut self.unread, context))? == 0 {
                self.caller.note_close();
                return if close_ends { Poll::Ready(Ok(())) } else { Poll::Pending };
            }
        }
        Poll::Pending
    }

    fn poll_header(&mut self, number: u32, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        if self.header.number != number {
            self.header = HeaderWatch { number, bytes: 0, deadline: None };
        }
        // Pingora asks for more only while the header is incomplete.
        if self.header.bytes >= MAX_HEADER_BYTES && !self.caller.is_http2() {
            return self.reject(context, TOO_LARGE);
        }
        let before = buffer.filled().len();
        let progress = self.poll_socket(context, buffer);
        if progress.is_ready() {
            if self.header.bytes == 0 && number > 0 {
                self.header.deadline = None;
            }
            let received = &buffer.filled()[before..];
            if self.header.bytes == 0 && has_space_in_target(received) {
                buffer.set_filled(before);
                return self.reject(context, MALFORMED);
            }
            self.header.bytes += received.len();
            return progress;
        }
        ready!(self.alarm.poll(context, self.header.deadline()));
        self.reject(context, if self.header.bytes == 0 || self.caller.is_http2() { "" } else { TOO_SLOW })
    }

    /// Answers a header that Pingora is not to finish reading.
    fn reject(&mut self, context: &mut Context, response: &str) -> Poll<io::Result<()>> {
        self.unsent.extend_from_slice(response.as_bytes());
        let _pending = self.poll_send(context, &[])?;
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
            let sent = ready!(self.limit_write(context, progress))?;
            self.sent = self.sent.saturating_add(sent);
            match sent {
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

    fn poll_linger(&mut self, context: &mut Context) -> Poll<io::Result<()>> {
        while let Some(linger) = self.linger.as_mut().filter(|linger| clock::now() < linger.until) {
            self.unread.clear();
            let progress = net::read_ahead(&mut self.socket, &mut self.unread, context);
            let deadline = linger.reading.deadline(&progress, LINGER_SILENCE);
            if ready!(self.alarm.limit(context, progress, deadline))? == 0 {
                break;
            }
        }
        Poll::Ready(Ok(()))
    }
}

/// Pingora would escape it, and send the origin a target that the client never wrote.
fn has_space_in_target(header: &[u8]) -> bool {
    let line = header[..memchr::memchr(b'\n', header).unwrap_or(0)].trim_ascii_end();
    let start = line.strip_suffix(b" HTTP/1.1").or(line.strip_suffix(b" HTTP/1.0"));
    start.is_some_and(|start| memchr::memchr2_iter(b' ', b'\t', start).nth(1).is_some())
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        // Pingora reads whenever it has nothing to write, so nothing gathered waits for a slow origin.
        if !self.unsent.is_empty() {
            let _pending = self.as_mut().poll_flush(context)?;
        }
        match self.caller.expecting() {
            Expecting::Header(number) => self.poll_header(number, context, buffer),
            Expecting::Data => self.poll_socket(context, buffer),
            Expecting::Nothing { close_ends } => self.poll_hang_up(context, close_ends),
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
        if !self.unsent.is_empty() {
            ready!(self.batch.poll(context));
        }
        ready!(self.poll_send(context, &[]))?;
        let progress = Pin::new(&mut self.socket).poll_flush(context);
        self.limit_write(context, progress)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        if self.linger.is_none() {
            ready!(self.as_mut().poll_flush(context))?;
            let undelivered = self.sent > DELIVERED_AT_ONCE;
            let may_send = !matches!(self.caller.expecting(), Expecting::Nothing { .. }) || !self.unread.is_empty();
            // Otherwise closing the socket says as much, and saves a system call.
            if undelivered || may_send || self.caller.tls {
                let progress = Pin::new(&mut self.socket).poll_shutdown(context);
                ready!(self.limit_write(context, progress))?;
            }
            let work = self.work.upgrade().filter(|_| undelivered);
            let linger = || Linger { until: clock::now() + LINGER_LIMIT, reading: Stall::default(), _work: work };
            self.linger = (undelivered || may_send).then(linger);
        }
        self.poll_linger(context)
    }
}
