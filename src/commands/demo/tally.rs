//! What the clients saw. Nothing here is taken from the proxy's own counts.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::cast::Role;
use super::site::MICROSECONDS_HEADER;
use crate::loopback::Response;

/// A page that takes longer than this is slow.
pub const PROMPT: Duration = Duration::from_secs(1);
/// Time outside the site, from which a request counts as held.
const NOTICEABLE_HOLD: Duration = Duration::from_millis(50);
/// About a quarter of an hour's worth.
const KEPT_VIEWS: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Held,
    Refused,
    Blocked,
}

impl Outcome {
    pub const ALL: [Self; 4] = [Self::Passed, Self::Held, Self::Refused, Self::Blocked];

    pub fn of(response: Option<&Response>, took: Duration) -> Self {
        let at_site = response.and_then(|response| response.header(MICROSECONDS_HEADER)?.parse().ok());
        let elsewhere = took.saturating_sub(Duration::from_micros(at_site.unwrap_or_default()));
        match response.map(|response| response.status) {
            Some(200) if elsewhere < NOTICEABLE_HOLD => Self::Passed,
            Some(200) => Self::Held,
            Some(403) => Self::Blocked,
            _ => Self::Refused,
        }
    }
}

/// One person's wait for one page, through any waiting pages.
pub struct View {
    pub ended: Instant,
    /// `None` where the page never came.
    pub took: Option<Duration>,
    pub is_first_visit: bool,
    pub in_swarm: bool,
}

#[derive(Default)]
pub struct Tally {
    counts: [[u64; Outcome::ALL.len()]; Role::ALL.len()],
    views: VecDeque<View>,
}

impl Tally {
    pub fn count(&mut self, role: Role, outcome: Outcome) {
        self.counts[role as usize][outcome as usize] += 1;
    }

    pub fn counted(&self, role: Role, outcome: Outcome) -> u64 {
        self.counts[role as usize][outcome as usize]
    }

    pub fn record(&mut self, view: View) {
        if self.views.len() == KEPT_VIEWS {
            self.views.pop_front();
        }
        self.views.push_back(view);
    }

    /// `None` where no view is among those wanted.
    pub fn experience(&self, is_wanted: impl Fn(&View) -> bool) -> Option<Experience> {
        let times: Vec<_> = self.views.iter().filter(|view| is_wanted(view)).map(|view| view.took).collect();
        let mut loaded: Vec<_> = times.iter().flatten().copied().collect();
        loaded.sort();
        let percent = |count: usize| 100.0 * count as f64 / times.len() as f64;
        (!times.is_empty()).then(|| Experience {
            prompt_percent: percent(loaded.partition_point(|&took| took <= PROMPT)),
            failed_percent: percent(times.len() - loaded.len()),
            median: loaded.get(loaded.len() / 2).copied(),
            p95: loaded.get(loaded.len() * 95 / 100).copied(),
        })
    }
}

/// The times are those of the pages that came.
#[derive(Clone, Copy)]
pub struct Experience {
    pub prompt_percent: f64,
    pub failed_percent: f64,
    pub median: Option<Duration>,
    pub p95: Option<Duration>,
}

/// A time as a person would say it, or a dash.
pub fn spoken(time: Option<Duration>) -> String {
    match time {
        None => "-".into(),
        Some(time) if time.as_secs() == 0 => format!("{} ms", time.as_millis()),
        Some(time) => format!("{:.1} s", time.as_secs_f64()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_that_never_came_count_against_the_share_served() {
        let mut tally = Tally::default();
        for took in [Some(40), Some(60), Some(3000), None] {
            let took = took.map(Duration::from_millis);
            tally.record(View { ended: Instant::now(), took, is_first_visit: false, in_swarm: true });
        }
        let seen = tally.experience(|view| view.in_swarm).unwrap();
        assert_eq!((seen.prompt_percent, seen.failed_percent), (50.0, 25.0));
        assert_eq!([spoken(seen.median), spoken(seen.p95)], ["60 ms", "3.0 s"]);
        assert!(tally.experience(|view| view.is_first_visit).is_none());
    }

    #[test]
    fn time_in_the_sites_own_queue_is_no_hold() {
        let page = Response::plain("").with(MICROSECONDS_HEADER, 2_000_000);
        assert!(Outcome::of(Some(&page), Duration::from_millis(2010)) == Outcome::Passed);
        assert!(Outcome::of(Some(&page), Duration::from_millis(2500)) == Outcome::Held);
    }
}
