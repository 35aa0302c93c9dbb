//! The requests in flight, counted without a lock.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

/// Where a request in flight is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Counter {
    Working,
    /// As `Working`, but let past the limit.
    Reserved,
    /// Presumed to cost the origin nothing, as a long poll does.
    Idle,
}

#[derive(Debug, Default)]
pub(super) struct Load {
    working: AtomicU32,
    reserved: AtomicU32,
    idle: AtomicU32,
}

impl Load {
    pub fn working(&self) -> u32 {
        self.working.load(SeqCst)
    }

    pub fn reserved(&self) -> u32 {
        self.reserved.load(SeqCst)
    }

    pub fn idle(&self) -> u32 {
        self.idle.load(SeqCst)
    }

    /// Returns the working requests, with this one.
    pub fn enter(&self, counter: Counter) -> u32 {
        if counter == Counter::Idle {
            self.idle.fetch_add(1, SeqCst);
            return self.working() + 1;
        }
        if counter == Counter::Reserved {
            self.reserved.fetch_add(1, SeqCst);
        }
        self.working.fetch_add(1, SeqCst) + 1
    }

    pub fn leave(&self, counter: Counter) {
        if counter == Counter::Reserved {
            self.reserved.fetch_sub(1, SeqCst);
        }
        if counter == Counter::Idle { &self.idle } else { &self.working }.fetch_sub(1, SeqCst);
    }
}
