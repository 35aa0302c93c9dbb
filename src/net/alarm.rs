//! Deadlines that are cheap to move.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::time::Sleep;

use crate::clock;
use crate::moment::Moment;

/// One timer for a deadline that keeps moving away. It is set again only when it rings early, so a
/// busy connection touches the runtime's timers about once a minute, not on every request.
#[derive(Default)]
pub struct Alarm(Option<(Moment, Pin<Box<Sleep>>)>);

impl Alarm {
    pub fn poll(&mut self, context: &mut Context, deadline: Moment) -> Poll<()> {
        if deadline == Moment::NEVER {
            return Poll::Pending;
        }
        let (set_for, sleep) =
            self.0.get_or_insert_with(|| (deadline, Box::pin(tokio::time::sleep_until(clock::deadline(deadline)))));
        if *set_for < deadline {
            ready!(sleep.as_mut().poll(context));
        }
        if *set_for != deadline {
            *set_for = deadline;
            sleep.as_mut().reset(clock::deadline(deadline));
        }
        sleep.as_mut().poll(context)
    }

    /// `progress`, or a time-out if it is still pending at `deadline`.
    pub fn limit<T>(
        &mut self,
        context: &mut Context,
        progress: Poll<io::Result<T>>,
        deadline: Moment,
    ) -> Poll<io::Result<T>> {
        match progress {
            Poll::Pending => self.poll(context, deadline).map(|()| Err(io::ErrorKind::TimedOut.into())),
            done => done,
        }
    }
}

/// Since when one direction of a connection has made no progress.
#[derive(Default)]
pub struct Stall(Option<Moment>);

impl Stall {
    /// When to give up, given the latest attempt.
    pub fn deadline<T>(&mut self, progress: &Poll<T>, patience: Duration) -> Moment {
        self.0 = progress.is_pending().then(|| self.0.unwrap_or_else(clock::now));
        self.0.map_or(Moment::NEVER, |since| since + patience)
    }
}
