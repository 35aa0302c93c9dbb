//! Requests over time, in steps that widen as the log grows.

use std::collections::BTreeMap;

use crate::identity::Class;
use crate::moment::Moment;
use crate::policy::Verdict;

const MOST_STEPS: u64 = 180;
/// In seconds. Each is a multiple of the one before, so that widening only merges steps.
const WIDTHS: [u64; 12] = [1, 5, 15, 60, 300, 900, 3600, 21_600, DAY, 7 * DAY, 28 * DAY, 1456 * DAY];
const DAY: u64 = 86_400;

#[derive(Clone, Copy)]
pub enum Series {
    Class(Class),
    /// The browser requests that were their address's only one.
    Swarm,
    /// Of the requests that are not browsers' or tools'.
    Verdict(Verdict),
}

impl Series {
    fn place(self) -> usize {
        match self {
            Self::Class(class) => class as usize,
            Self::Verdict(verdict) => 4 + verdict as usize,
            Self::Swarm => 8,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Step([u64; 9]);

impl Step {
    pub fn count(&self, series: Series) -> u64 {
        self.0[series.place()]
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Timeline {
    /// A place in `WIDTHS`.
    level: usize,
    /// By the second at which each starts.
    steps: BTreeMap<u64, Step>,
    span: Option<(Moment, Moment)>,
}

impl Timeline {
    pub fn add(&mut self, moment: Moment, series: Series) {
        let (first, last) = self.span.map_or((moment, moment), |(first, last)| (first.min(moment), last.max(moment)));
        self.span = Some((first, last));
        while last.since(first).as_secs() >= MOST_STEPS * self.width() && self.level + 1 < WIDTHS.len() {
            self.level += 1;
            for (start, Step(counts)) in std::mem::take(&mut self.steps) {
                self.step(start).0.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
            }
        }
        self.step(moment.as_secs()).0[series.place()] += 1;
    }

    fn step(&mut self, second: u64) -> &mut Step {
        self.steps.entry(second - second % self.width()).or_default()
    }

    /// In seconds.
    pub fn width(&self) -> u64 {
        WIDTHS[self.level]
    }

    /// The first and the last arrival.
    pub fn span(&self) -> (Moment, Moment) {
        self.span.unwrap_or_default()
    }

    /// From the first to the last, the empty ones too.
    pub fn steps(&self) -> Vec<(Moment, Step)> {
        let (first, last) = self.span();
        let starts = (first.as_secs() / self.width()..=last.as_secs() / self.width()).map(|step| step * self.width());
        starts.map(|start| (Moment::from_secs(start), self.steps.get(&start).copied().unwrap_or_default())).collect()
    }
}
