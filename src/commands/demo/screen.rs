//! The demo's text. With the introduction, it fits a terminal of 80 by 24.

use std::fmt::Display;
use std::time::{Duration, Instant};

use clap::builder::styling::{AnsiColor, Style};

use super::Side;
use super::cast::{Role, SWARM_PER_SECOND};
use super::plot::Scene;
use super::site::PRIVATE_PAGES;
use super::tally::{Experience, Outcome, Tally, View, spoken};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const RED: Style = AnsiColor::Red.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();
const MAGENTA: Style = AnsiColor::Magenta.on_default();

const RECENT: Duration = Duration::from_secs(3);
const CHART_SECONDS: u64 = 24;
/// Each bar stands for twice the time of the one before, from 50 ms.
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub struct Screen {
    pub has_colour: bool,
}

impl Screen {
    pub fn introduction(&self, proxy: impl Display, admin: impl Display) -> String {
        let tries = [
            (format!("curl -i {proxy}/"), "200: tools pass freely"),
            (format!("curl -i -A GPTBot {proxy}{PRIVATE_PAGES}"), "403: robots.txt says no"),
            (format!("curl -i -A MyBot '{proxy}/[1-2]'"), "200, then 429: Crawl-delay"),
        ];
        let mut lines = vec![
            format!("{} Twin slow sites get the same traffic; one has the proxy.", self.paint(BOLD, "crawlgate demo.")),
            format!("Status page: {}   Ctrl-C ends the demo. Try:", self.paint(CYAN, format!("http://{admin}/"))),
        ];
        lines.extend(
            tries.map(|(command, result)| format!("  {command:<47} {}", self.paint(DIM, format!("# {result}")))),
        );
        lines.join("\n")
    }

    pub fn live(&self, elapsed: Duration, scene: &Scene, sides: [&Side; 2]) -> String {
        let (clock, left) = (format!("{}:{:02}", elapsed.as_secs() / 60, elapsed.as_secs() % 60), scene.seconds_left);
        let headline = match scene.is_swarming {
            true => self.paint(
                RED.bold(),
                format!("SWARM: {SWARM_PER_SECOND} requests a second, each from a new address. Over in {left} s."),
            ),
            false => self.paint(GREEN.bold(), format!("Visitors and crawlers. A swarm arrives in {left} s.")),
        };
        let mut lines = vec![String::new(), format!("{}  {headline}", self.paint(DIM, clock))];
        lines.extend(self.outcomes(&sides[0].traffic.tally()));
        lines.extend(self.comparison("Visitors' pages, now", sides, |view| view.ended.elapsed() < RECENT));
        lines.push(row("queue at the site", sides.map(|side| self.time(Some(side.site.queue())))));
        lines.push(row(
            &format!("medians, last {CHART_SECONDS} s"),
            sides.map(|side| self.chart(&side.traffic.tally(), elapsed)),
        ));
        lines.join("\n")
    }

    pub fn summary(&self, sides: [&Side; 2]) -> String {
        self.comparison("Visitors' pages in swarms", sides, |view| view.in_swarm).join("\n")
    }

    fn outcomes(&self, tally: &Tally) -> Vec<String> {
        let head = format!("{:<42}{:>9}{:>9}{:>9}{:>9}", "Through crawlgate", "passed", "held", "refused", "blocked");
        let rows = Role::ALL.map(|role| {
            let cells =
                Outcome::ALL.into_iter().zip([GREEN, CYAN, YELLOW, MAGENTA]).map(|(outcome, style)| {
                    match tally.counted(role, outcome) {
                        0 => self.paint(DIM, format!("{:>9}", "-")),
                        count => self.paint(style, format!("{count:>9}")),
                    }
                });
            let (name, habit) = role.billing();
            format!("  {name:<12}{}{}", self.paint(DIM, format!("{habit:<28}")), cells.collect::<String>())
        });
        [self.paint(BOLD, head)].into_iter().chain(rows).collect()
    }

    fn comparison(&self, title: &str, sides: [&Side; 2], is_wanted: impl Fn(&View) -> bool) -> Vec<String> {
        let seen = sides.map(|side| side.traffic.tally().experience(&is_wanted));
        let figure = |label, cell: &dyn Fn(Experience) -> String| {
            row(label, seen.map(|seen| seen.map_or(self.time(None), cell)))
        };
        vec![
            String::new(),
            self.paint(BOLD, format!("{title:<26}{:>26}{:>26}", "with crawlgate", "without")),
            figure("served within 1 s", &|seen| self.percent(seen.prompt_percent, 100.0 - seen.prompt_percent)),
            figure("failed", &|seen| self.percent(seen.failed_percent, seen.failed_percent)),
            figure("median time to load", &|seen| self.time(seen.median)),
        ]
    }

    fn chart(&self, tally: &Tally, elapsed: Duration) -> String {
        // Whole seconds of the demo, so that a bar keeps its height as it moves left.
        let edge = Instant::now() - Duration::from_nanos(elapsed.subsec_nanos().into());
        let bar = |age| {
            let seen = tally
                .experience(|view| edge.checked_duration_since(view.ended).is_some_and(|ago| ago.as_secs() == age));
            let Some(seen) = seen else { return " ".into() };
            let median = seen.median.filter(|_| seen.failed_percent < 50.0).unwrap_or(Duration::MAX);
            let height = (median.as_millis() / 50).checked_ilog2().map_or(0, |doublings| doublings as usize + 1);
            self.paint(time_style(median), BARS[height.min(BARS.len() - 1)])
        };
        format!("  {}", (0..CHART_SECONDS).rev().map(bar).collect::<String>())
    }

    fn percent(&self, percent: f64, percent_bad: f64) -> String {
        let style = match percent_bad {
            ..=2.0 => GREEN,
            ..=20.0 => YELLOW,
            _ => RED,
        };
        self.paint(style, format!("{percent:>25.0}%"))
    }

    fn time(&self, time: Option<Duration>) -> String {
        self.paint(time.map_or(DIM, time_style), format!("{:>26}", spoken(time)))
    }

    fn paint(&self, style: Style, text: impl Display) -> String {
        if self.has_colour { format!("{style}{text}{style:#}") } else { text.to_string() }
    }
}

fn row(label: &str, [with, without]: [String; 2]) -> String {
    format!("  {label:<24}{with}{without}")
}

fn time_style(time: Duration) -> Style {
    match time.as_millis() {
        ..300 => GREEN,
        300..1000 => YELLOW,
        _ => RED,
    }
}
