//! An origin of limited size. It finishes work whose client has gone.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::scenario::WhenFull;

pub struct Origin {
    pub workers: usize,
    when_full: WhenFull,
    /// Nanoseconds of work that a request running since the start would have had.
    progress: f64,
    at: f64,
    pub stalled_until: f64,
    /// By the `progress` at which each is done.
    running: BinaryHeap<Reverse<(u64, usize)>>,
    queue: VecDeque<(usize, f64)>,
}

impl Origin {
    pub fn new(workers: usize, when_full: WhenFull, at: f64) -> Self {
        let (running, queue) = Default::default();
        Self { workers, when_full, progress: 0.0, at, stalled_until: at, running, queue }
    }

    /// Returns false for a 503.
    pub fn accept(&mut self, request: usize, work: f64) -> bool {
        if self.when_full == WhenFull::Answers503 && self.running.len() >= self.workers {
            return false;
        }
        self.queue.push_back((request, work));
        self.start_queued();
        true
    }

    pub fn next_finish(&self) -> f64 {
        let Some(Reverse((end, _))) = self.running.peek() else { return f64::INFINITY };
        self.at.max(self.stalled_until) + (*end as f64 - self.progress).max(0.0) / self.speed()
    }

    /// `now` must not be past `next_finish`.
    pub fn advance(&mut self, now: f64) {
        self.progress += (now - self.at.max(self.stalled_until)).max(0.0) * self.speed();
        self.at = now;
    }

    pub fn finish(&mut self) -> usize {
        let Reverse((_, request)) = self.running.pop().unwrap();
        self.start_queued();
        request
    }

    fn speed(&self) -> f64 {
        let is_shared = self.when_full == WhenFull::SlowsDown && self.running.len() > self.workers;
        1e9 * if is_shared { self.workers as f64 / self.running.len() as f64 } else { 1.0 }
    }

    fn start_queued(&mut self) {
        while (self.running.len() < self.workers || self.when_full == WhenFull::SlowsDown)
            && let Some((request, work)) = self.queue.pop_front()
        {
            self.running.push(Reverse(((self.progress + work * 1e9) as u64, request)));
        }
    }
}
