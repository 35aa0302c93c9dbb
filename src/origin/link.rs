//! A connection to an origin, shared between Pingora, which speaks HTTP over it, and the request.
//!
//! Through its share the request gets what Pingora's own connections lack: a deadline that covers only
//! the response header, and the origin's answer after the client has hung up.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};

use crate::clock;
use crate::moment::Moment;
use crate::net::{Alarm, Socket, Stall};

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
    alarm: Alarm,
    reading: Stall,
    writing: Stall,
}

impl Link {
    pub fn new(socket: Socket, write_patience: Duration) -> Self {
        let (alarm, reading, writing) = Default::default();
        let (opened, phase) = (clock::now(), Phase::Sending);
        let wire = Wire { socket, opened, phase, write_patience, flushes_before_reading: 0, alarm, reading, writing };
        Self(Arc::new(Mutex::new(wire)))
    }

    pub fn phase(&self) -> Phase {
        self.0.lock().phase
    }

    pub fn enter(&self, phase: Phase) {
        self.0.lock().phase = phase;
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

    /// Waits for the status of a response that Pingora has given up on.
    pub async fn late_status(&mut self) -> Option<u16> {
        let mut start = *b"HTTP/1.1 200";
        self.read_exact(&mut start).await.ok()?;
        http::StatusCode::from_bytes(start.strip_prefix(b"HTTP/1.")?.get(2..)?).ok().map(|status| status.as_u16())
    }
}

impl Wire {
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
        let progress = match Pin::new(&mut wire.socket).poll_read(context, buffer) {
            // Many servers close TLS without notice. HTTP's own framing shows whether anything is missing.
            Poll::Ready(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof => Poll::Ready(Ok(())),
            progress => progress,
        };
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
        let progress = Pin::new(&mut wire.socket).poll_write(context, data);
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
