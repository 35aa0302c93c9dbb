//! A connection to an origin, shared between Pingora, which speaks HTTP over it, and the request.
//!
//! Through its share the request gets what Pingora's own connections lack: a deadline that covers only
//! the response header, and the origin's answer after the client has hung up.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use bytes::BytesMut;
use http::StatusCode;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};

use crate::clock;
use crate::moment::Moment;
use crate::net::{self, Alarm, Batch, Socket, Stall};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Sending,
    /// The response header is due by then.
    Awaiting(Moment),
    /// The body may pause this long.
    Receiving(Duration),
    /// The whole response has been read.
    Finished,
    /// And Pingora has found that the connection can take another request.
    Reusable,
    TimedOut,
}

#[derive(Clone)]
pub struct Link(Arc<Mutex<Wire>>);

struct Wire {
    socket: Socket,
    opened: Moment,
    phase: Phase,
    write_patience: Duration,
    flushes_before_reading: u8,
    /// Of this request's response, once its first line has come.
    status: Option<u16>,
    /// Read while a write was blocked, and not yet handed on.
    read_ahead: BytesMut,
    batch: Batch,
    alarm: Alarm,
    reading: Stall,
    writing: Stall,
}

impl Link {
    pub fn new(socket: Socket, write_patience: Duration) -> Self {
        let (status, read_ahead, batch, alarm, reading, writing) = Default::default();
        let (opened, phase) = (clock::now(), Phase::Sending);
        let wire = Wire {
            socket,
            opened,
            phase,
            write_patience,
            flushes_before_reading: 0,
            status,
            read_ahead,
            batch,
            alarm,
            reading,
            writing,
        };
        Self(Arc::new(Mutex::new(wire)))
    }

    pub fn phase(&self) -> Phase {
        self.0.lock().phase
    }

    pub fn enter(&self, phase: Phase) {
        let mut wire = self.0.lock();
        wire.phase = phase;
        if phase == Phase::Sending {
            wire.status = None;
        }
    }

    pub fn opened(&self) -> Moment {
        self.0.lock().opened
    }

    /// Pingora takes the end of the handshake request for the end of the tunnel if it reads the 101
    /// first. It flushes after the header and again at that end, so reading waits for both.
    pub fn expect_upgrade(&self) {
        self.0.lock().flushes_before_reading = 2;
    }

    /// Whether the origin has neither closed this idle connection nor sent anything on it.
    pub fn is_quiet(&self) -> bool {
        let mut context = Context::from_waker(Waker::noop());
        Pin::new(&mut self.0.lock().socket).poll_read(&mut context, &mut ReadBuf::new(&mut [0])).is_pending()
    }

    /// Tells the origin that no more of the request is coming, and gives it until `deadline` to answer.
    pub async fn break_off(&self, deadline: Moment) {
        self.enter(Phase::Awaiting(deadline));
        let close = |context: &mut Context| {
            let wire = &mut *self.0.lock();
            let progress = Pin::new(&mut wire.socket).poll_shutdown(context);
            wire.limit(context, progress, deadline)
        };
        std::future::poll_fn(close).await.ok();
    }

    /// Waits for the status of a response that Pingora has given up on, and may already have read.
    pub async fn late_status(&mut self) -> Option<u16> {
        let mut scrap = vec![0; 1024];
        while self.0.lock().status.is_none() && self.read(&mut scrap).await.ok()? > 0 {}
        self.0.lock().status
    }
}

/// The first status in these bytes that is not an interim one.
fn final_status(received: &[u8]) -> Option<u16> {
    let status = |line: &[u8]| StatusCode::from_bytes(line.strip_prefix(b"HTTP/1.")?.get(2..5)?).ok();
    let is_final = |status: &StatusCode| !status.is_informational() || *status == StatusCode::SWITCHING_PROTOCOLS;
    let lines = std::iter::once(0).chain(memchr::memchr_iter(b'\n', received).map(|end| end + 1));
    lines.filter_map(|start| status(&received[start..])).find(is_final).map(|status| status.as_u16())
}

impl Wire {
    fn poll_socket(&mut self, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        if net::hand_on(&mut self.read_ahead, buffer) {
            return Poll::Ready(Ok(()));
        }
        let before = buffer.filled().len();
        match ready!(Pin::new(&mut self.socket).poll_read(context, buffer)) {
            // Many servers close TLS without notice. HTTP's own framing shows whether anything is missing.
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Poll::Ready(Err(error)),
            _ => self.status = self.status.or_else(|| final_status(&buffer.filled()[before..])),
        }
        Poll::Ready(Ok(()))
    }

    /// Whether the origin has stopped reading an upload because it has refused it. Pingora reads
    /// nothing while it writes, and would wait out the time-out.
    fn has_refused(&mut self, context: &mut Context) -> bool {
        if self.status.is_none() && self.read_ahead.is_empty() {
            let _pending = net::read_ahead(&mut self.socket, &mut self.read_ahead, context);
            self.status = final_status(&self.read_ahead);
        }
        self.status.is_some_and(|status| status >= 300)
    }

    fn limit<T>(
        &mut self,
        context: &mut Context,
        progress: Poll<io::Result<T>>,
        deadline: Moment,
    ) -> Poll<io::Result<T>> {
        let pending = progress.is_pending();
        let result = ready!(self.alarm.limit(context, progress, deadline));
        if pending {
            self.phase = Phase::TimedOut;
        }
        Poll::Ready(result)
    }

    fn limit_write<T>(&mut self, context: &mut Context, progress: Poll<io::Result<T>>) -> Poll<io::Result<T>> {
        let deadline = self.writing.deadline(&progress, self.write_patience);
        self.limit(context, progress, deadline)
    }
}

impl AsyncRead for Link {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let wire = &mut *self.0.lock();
        match wire.phase {
            // Pingora reads past a response only to test a connection that it means to keep. The end of
            // the stream makes it let go, and leaves the connection to our cheaper pool.
            Phase::Finished | Phase::Reusable => {
                wire.phase = Phase::Reusable;
                return Poll::Ready(Ok(()));
            }
            Phase::TimedOut => return Poll::Ready(Err(io::ErrorKind::TimedOut.into())),
            _ if wire.flushes_before_reading > 0 => return Poll::Pending,
            _ => {}
        }
        let progress = wire.poll_socket(context, buffer);
        let deadline = match wire.phase {
            Phase::Awaiting(deadline) => deadline,
            Phase::Receiving(patience) => wire.reading.deadline(&progress, patience),
            _ => Moment::NEVER,
        };
        wire.limit(context, progress, deadline)
    }
}

impl AsyncWrite for Link {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context, data: &[u8]) -> Poll<io::Result<usize>> {
        let wire = &mut *self.0.lock();
        ready!(wire.batch.poll(context));
        let progress = Pin::new(&mut wire.socket).poll_write(context, data);
        if progress.is_pending() && wire.has_refused(context) {
            return Poll::Ready(Err(io::ErrorKind::BrokenPipe.into()));
        }
        wire.limit_write(context, progress)
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        let wire = &mut *self.0.lock();
        let progress = Pin::new(&mut wire.socket).poll_flush(context);
        wire.flushes_before_reading = wire.flushes_before_reading.saturating_sub(progress.is_ready().into());
        wire.limit_write(context, progress)
    }

    /// The socket closes with the last share, which saves a system call.
    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
