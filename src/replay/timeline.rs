//! Requests over time, in steps that widen as the log grows.

use std::collections::VecDeque;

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
    /// From the first arrival's to the last's.
    steps: VecDeque<Step>,
    /// The second at which the first step starts.
    start: u64,
    span: Option<(Moment, Moment)>,
}

impl Timeline {
    pub fn add(&mut self, moment: Moment, series: Series) {
        let (first, last) = self.span.map_or((moment, moment), |(first, last)| (first.min(moment), last.max(moment)));
        self.span = Some((first, last));
        while last.since(first).as_secs() >= MOST_STEPS * self.width() && self.level + 1 < WIDTHS.len() {
            let narrow: Vec<_> = self.steps().collect();
            self.steps.clear();
            self.level += 1;
            for (start, Step(counts)) in narrow {
                self.step(start.as_secs()).0.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
            }
        }
        self.step(moment.as_secs()).0[series.place()] += 1;
    }

    fn step(&mut self, second: u64) -> &mut Step {
        let width = self.width();
        if self.steps.is_empty() {
            self.start = second - second % width;
        }
        while second < self.start {
            self.steps.push_front(Step::default());
            self.start -= width;
        }
        let place = ((second - self.start) / width) as usize;
        if place >= self.steps.len() {
            self.steps.resize(place + 1, Step::default());
        }
        &mut self.steps[place]
    }

    /// In seconds.
    pub fn width(&self) -> u64 {
        WIDTHS[self.level]
    }

    /// The first and the last arrival.
    pub fn span(&self) -> (Moment, Moment) {
        self.span.unwrap_or_default()
    }

    /// Each with its start.
    pub fn steps(&self) -> impl Iterator<Item = (Moment, Step)> {
        (0..).zip(&self.steps).map(|(place, step)| (Moment::from_secs(self.start + place * self.width()), *step))
    }
}
