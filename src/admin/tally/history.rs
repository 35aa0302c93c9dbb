//! The last hour, for the charts.
//!
//! Points start short, so that a new process has something to show, and are merged in pairs as the time grows.

use std::collections::VecDeque;
use std::time::Duration;

use serde::Serialize;

use super::batch::Usage;
use super::{Histogram, add_each};
use crate::identity::{Category, Class};
use crate::moment::Moment;
use crate::policy::{Judgement, Reason, Verdict};

/// Just under two seconds, so that the tick which comes after two is never too early.
const FIRST_STEP: Duration = Duration::from_millis(1900);
/// Samples in a point at most. [`MAX_POINTS`] of those make an hour.
const MAX_WIDTH: u32 = 8;
const MAX_POINTS: usize = 226;

#[derive(Clone, Default)]
pub struct Sample {
    start: Moment,
    end: Moment,
    width: u32,
    pub(super) visitor_latency: Histogram,
    /// In the order of [`Class`].
    origin_seconds: [f64; 4],
    /// In the order of [`Verdict`].
    verdicts: [u64; 4],
    /// Requests that found no room, in the order of [`Class`].
    shed: [u64; 4],
    overloaded: bool,
}

pub struct History {
    samples: VecDeque<Sample>,
    width: u32,
    pub(super) current: Sample,
}

/// Counts are per second.
#[derive(Serialize)]
pub struct Point {
    /// Its end.
    pub time: f64,
    pub seconds: f64,
    pub visitor_p50: Option<f64>,
    pub visitor_p95: Option<f64>,
    pub origin_time: ByClass,
    pub shed: ByClass,
    pub requests: ByVerdict,
    pub overloaded: bool,
}

#[derive(Serialize)]
pub struct ByClass {
    pub crawler: f64,
    pub fetcher: f64,
    pub tool: f64,
    pub browser: f64,
}

#[derive(Serialize)]
pub struct ByVerdict {
    pub passed: f64,
    pub held: f64,
    pub refused: f64,
    pub blocked: f64,
}

impl Sample {
    pub(super) fn count(&mut self, category: Category, judgement: Judgement, usage: &Usage) {
        self.origin_seconds[category.class() as usize] += usage.origin_time.as_secs_f64();
        self.verdicts[judgement.verdict as usize] += usage.requests;
        if judgement == Verdict::Refused.because(Reason::Overload) {
            self.shed[category.class() as usize] += usage.requests;
        }
    }

    fn extend(&mut self, next: &Self) {
        (self.end, self.width) = (next.end, self.width + next.width);
        self.visitor_latency.add(&next.visitor_latency);
        add_each(&mut self.origin_seconds, &next.origin_seconds);
        add_each(&mut self.verdicts, &next.verdicts);
        add_each(&mut self.shed, &next.shed);
        self.overloaded |= next.overloaded;
    }

    fn point(&self) -> Point {
        let round = |value: f64| (value * 1e3).round() / 1e3;
        let seconds = self.end.since(self.start).as_secs_f64().max(1.0);
        let by_class = |sums: [f64; 4]| {
            let rate = |class: Class| round(sums[class as usize] / seconds);
            let (crawler, fetcher) = (rate(Class::Crawler), rate(Class::Fetcher));
            ByClass { crawler, fetcher, tool: rate(Class::Tool), browser: rate(Class::Browser) }
        };
        let [passed, held, refused, blocked] = self.verdicts.map(|count| round(count as f64 / seconds));
        Point {
            time: round(self.end.since(Moment::EPOCH).as_secs_f64()),
            seconds: round(seconds),
            visitor_p50: self.visitor_latency.percentile(0.5),
            visitor_p95: self.visitor_latency.percentile(0.95),
            origin_time: by_class(self.origin_seconds),
            shed: by_class(self.shed.map(|count| count as f64)),
            requests: ByVerdict { passed, held, refused, blocked },
            overloaded: self.overloaded,
        }
    }
}

impl History {
    pub(super) fn new(start: Moment) -> Self {
        Self { samples: VecDeque::new(), width: 1, current: Sample { start, ..Sample::default() } }
    }

    pub fn is_due(&self, now: Moment) -> bool {
        now.since(self.current.start) >= FIRST_STEP
    }

    pub(super) fn close_sample(&mut self, overloaded: bool, now: Moment) {
        let sample = std::mem::replace(&mut self.current, Sample { start: now, ..Sample::default() });
        self.push(Sample { end: now, width: 1, overloaded, ..sample });
        if self.samples.len() > MAX_POINTS && self.width < MAX_WIDTH {
            self.width *= 2;
            std::mem::take(&mut self.samples).into_iter().for_each(|sample| self.push(sample));
        } else if self.samples.len() > MAX_POINTS {
            self.samples.pop_front();
        }
    }

    fn push(&mut self, sample: Sample) {
        match self.samples.back_mut() {
            Some(last) if last.width < self.width => last.extend(&sample),
            _ => self.samples.push_back(sample),
        }
    }

    /// The oldest first.
    pub fn points(&self) -> Vec<Point> {
        self.samples.iter().map(Sample::point).collect()
    }

    /// All that has ended after `start`, as one point.
    pub fn since(&self, start: Moment, now: Moment) -> Point {
        let current = Sample { end: now, ..self.current.clone() };
        let mut samples = self.samples.iter().filter(|sample| sample.end > start).chain([&current]);
        let mut whole = samples.next().cloned().unwrap_or_default();
        samples.for_each(|sample| whole.extend(sample));
        whole.point()
    }
}
