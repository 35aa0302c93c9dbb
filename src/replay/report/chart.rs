//! Stacked bars over time, laid out in percent so that the page can scale them.

use super::figures::{count, date};
use crate::identity::Class;
use crate::moment::Moment;
use crate::policy::Verdict;
use crate::replay::timeline::{Series, Step, Timeline};

const TIME_LABELS: usize = 4;

pub struct Chart {
    pub title: String,
    /// From the bottom up.
    pub layers: Vec<Layer>,
    pub bars: Vec<Bar>,
    /// The top of the scale, and its middle.
    pub scale: [String; 2],
    /// Each with how far along it stands.
    pub times: Vec<(f64, String)>,
}

pub struct Layer {
    /// The name of a colour of the style sheet.
    pub colour: &'static str,
    pub label: &'static str,
}

pub struct Bar {
    pub tip: String,
    /// Each with its colour, top and height.
    pub parts: Vec<(&'static str, f64, f64)>,
}

pub fn charts(timeline: &Timeline) -> Vec<Chart> {
    let layer = |(colour, label)| Layer { colour, label };
    let classes = [
        ("browser", "browsers"),
        ("swarm", "browsers that asked only once"),
        ("tool", "tools"),
        ("fetcher", "fetchers"),
        ("crawler", "crawlers"),
    ];
    let by_class = |step: &Step| {
        let (class, swarm) = (|class| step.count(Series::Class(class)), step.count(Series::Swarm));
        [class(Class::Browser) - swarm, swarm, class(Class::Tool), class(Class::Fetcher), class(Class::Crawler)]
    };
    let verdicts = [Verdict::Passed, Verdict::Held, Verdict::Refused, Verdict::Blocked];
    let by_verdict = |step: &Step| verdicts.map(|verdict| step.count(Series::Verdict(verdict)));
    let verdict_layers = verdicts.map(|verdict| layer((verdict.as_str(), verdict.as_str())));
    let charts = [
        chart(timeline, "Who asked", classes.map(layer), by_class),
        chart(timeline, "What crawlers and fetchers would get", verdict_layers, by_verdict),
    ];
    charts.into_iter().flatten().collect()
}

fn chart<const N: usize>(
    timeline: &Timeline,
    title: &str,
    layers: [Layer; N],
    counts: impl Fn(&Step) -> [u64; N],
) -> Option<Chart> {
    let steps: Vec<_> = timeline.steps().map(|(start, step)| (start, counts(&step))).collect();
    let top = round_up(steps.iter().map(|(_, counts)| counts.iter().sum()).max().filter(|&most| most > 0)?);
    let (per, format) = match timeline.width() {
        1 => ("second".into(), "%H:%M:%S"),
        seconds @ ..60 => (format!("{seconds} seconds"), "%H:%M:%S"),
        60 => ("minute".into(), "%H:%M"),
        seconds @ ..3600 => (format!("{} minutes", seconds / 60), "%-d %b %H:%M"),
        3600 => ("hour".into(), "%-d %b %H:%M"),
        seconds @ ..86_400 => (format!("{} hours", seconds / 3600), "%-d %b %H:%M"),
        86_400 => ("day".into(), "%-d %b %Y"),
        seconds => (format!("{} days", seconds / 86_400), "%-d %b %Y"),
    };
    let bar = |(start, counts): &(Moment, [u64; N])| {
        let (mut bar, mut level) = (Bar { tip: date(*start, format), parts: Vec::new() }, 100.0);
        for (layer, &number) in layers.iter().zip(counts).filter(|(_, number)| **number > 0) {
            let height = 100.0 * number as f64 / top as f64;
            level -= height;
            bar.parts.push((layer.colour, level, height));
            bar.tip += &format!("\n{}: {}", layer.label, count(number));
        }
        bar
    };
    let labelled = steps.iter().enumerate().step_by(steps.len().div_ceil(TIME_LABELS));
    Some(Chart {
        title: format!("{title}, per {per}"),
        bars: steps.iter().map(bar).collect(),
        layers: layers.into(),
        scale: [top, top / 2].map(count),
        times: labelled
            .map(|(at, (start, _))| (100.0 * at as f64 / steps.len() as f64, date(*start, format)))
            .collect(),
    })
}

/// To a round number whose half is whole.
fn round_up(number: u64) -> u64 {
    let unit = 10u64.pow(number.ilog10()).max(2);
    number.div_ceil(unit) * unit
}
