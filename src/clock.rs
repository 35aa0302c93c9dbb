//! The real clock. Only acting code reads it.

use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use crate::moment::Moment;

static START: LazyLock<(Instant, Moment)> = LazyLock::new(|| (Instant::now(), wall()));

/// The wall time at start plus the monotonic time since, so it never jumps.
pub fn now() -> Moment {
    let (instant, moment) = *START;
    moment + instant.elapsed()
}

/// The system's wall time, for dates that other machines wrote or will read.
pub fn wall() -> Moment {
    Moment::EPOCH + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// `moment` as a Tokio deadline, at most a year away.
pub fn deadline(moment: Moment) -> tokio::time::Instant {
    const YEAR: Duration = Duration::from_secs(365 * 86_400);
    (Instant::now() + moment.since(now()).min(YEAR)).into()
}
