//! Tells a burst that is over from a flood that goes on, without waiting for the origin to answer.

use super::fading::Fading;
use crate::moment::Moment;

/// Among fewer requests than this, a lull may be chance.
const FEWEST: f64 = 12.0;

/// The requests that have had to wait since the queue was last empty.
#[derive(Debug, Default)]
pub(super) struct Peak {
    began: Moment,
    count: f64,
    latest: Fading,
}

impl Peak {
    pub fn join(&mut self, is_first: bool, now: Moment) {
        if is_first {
            *self = Self { began: now, ..Self::default() };
        }
        self.count += 1.0;
        self.latest.add(1.0, now, self.memory(now));
    }

    /// They have all but stopped coming, for a tenth of a second or about as long as they came.
    pub fn is_over(&self, now: Moment) -> bool {
        let (lasted, memory) = (now.since(self.began).as_secs_f64(), self.memory(now));
        self.count >= FEWEST && self.latest.get(now, memory) / memory < self.count / lasted / 7.0 && lasted > memory
    }

    fn memory(&self, now: Moment) -> f64 {
        (now.since(self.began).as_secs_f64() / 4.0).max(0.03)
    }
}
