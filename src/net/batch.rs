//! Doing like work together.

use std::task::{Context, Poll};

/// Lets the thread's other ready requests reach the same step first. Their system calls then come back
/// to back, and so does their parsing, which keeps each in the processor's caches and wakes the peer
/// less often. With nothing else to do, it costs one more poll and no delay.
#[derive(Default)]
pub struct Batch {
    has_yielded: bool,
}

impl Batch {
    pub fn poll(&mut self, context: &mut Context) -> Poll<()> {
        self.has_yielded = !self.has_yielded;
        if self.has_yielded {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        Poll::Ready(())
    }

    pub async fn join(mut self) {
        std::future::poll_fn(|context| self.poll(context)).await;
    }
}
