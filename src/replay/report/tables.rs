//! The headline figures and the tables.

use super::figures::{bytes, count, counted, date, printable, share, time};
use crate::identity::{Class, Trust};
use crate::policy::{Reason, Verdict};
use crate::replay::summary::{Cost, CrawlerRow, Route, Summary, Tally};

/// Stands for zero, so that the other figures stand out.
pub const NONE: &str = "-";

pub struct Headline {
    pub label: &'static str,
    pub figure: String,
    pub detail: String,
}

pub struct Table {
    pub title: String,
    pub columns: Vec<Column>,
    /// For each row, how its requests divide among the verdicts.
    pub verdicts: Vec<[(Verdict, u64); 4]>,
}

pub struct Column {
    pub heading: &'static str,
    pub is_figure: bool,
    pub cells: Vec<String>,
}

impl Table {
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }
}

pub fn period(summary: &Summary) -> String {
    let (first, last) = summary.timeline.span();
    let [first, last] = [first, last].map(|moment| date(moment, "%-d %b %Y %H:%M"));
    format!("{} from {first} to {last} UTC", counted(summary.total.cost.requests, "request"))
}

pub fn headlines(summary: &Summary) -> Vec<Headline> {
    let Summary { total, spared, swarm, .. } = summary;
    let mut crawlers = Cost::default();
    for (_, tally) in summary.categories.iter().filter(|(category, _)| category.class() == Class::Crawler) {
        crawlers += tally.cost;
    }
    let shares = |cost: &Cost| {
        let micros = |cost: &Cost| cost.origin_time.unwrap_or_default().as_micros() as u64;
        let bytes = share(cost.bytes, total.cost.bytes);
        match micros(&total.cost) {
            _ if cost.requests == 0 => String::new(),
            0 => format!(" and {bytes} of bytes"),
            whole => format!(", {bytes} of bytes and {} of origin time", share(micros(cost), whole)),
        }
    };
    let line = |label, part, whole, detail| Headline { label, figure: share(part, whole), detail };
    let of_all = |label, part, more| line(label, part, total.cost.requests, format!("of requests{more}"));
    let mean_hold = (total.held > 0).then(|| time(total.held_time.div_f64(total.held as f64)));
    let mut lines = vec![
        of_all("From crawlers", crawlers.requests, shares(&crawlers)),
        of_all("Would be held", total.held, mean_hold.map(|it| format!(", for {it} on average")).unwrap_or_default()),
        of_all("Would be turned away", spared.requests, shares(spared)),
    ];
    if swarm.browser_requests > 0 {
        let detail = "of browser requests came from an address that asked only once".into();
        lines.push(line("Looks like a swarm", swarm.requests, swarm.browser_requests, detail));
    }
    lines
}

/// Those with no rows are left out, and so are columns that the logs cannot fill.
pub fn tables(summary: &Summary, most_crawlers: usize) -> Vec<Table> {
    let tables = [crawlers(summary, most_crawlers), categories(summary), reasons(summary), routes(summary)];
    tables.into_iter().filter(|table| table.rows() > 0).collect()
}

fn crawlers(summary: &Summary, most: usize) -> Table {
    let rows = &summary.crawlers[..most.min(summary.crawlers.len())];
    let title = match summary.crawlers.len() {
        all if all == rows.len() => "Crawlers and fetchers".into(),
        all => format!("Crawlers and fetchers: the busiest {} of {}", rows.len(), count(all as u64)),
    };
    let mut table = Builder::new(title, rows);
    table.text("Name", |row| printable(&row.name));
    table.text("Category", |row| row.category.as_str().into());
    table.costs(summary, |row| row.tally.cost);
    table.count("Addresses", |row| row.addresses);
    table.count("Peak/min", |row| row.peak_per_minute);
    table.count("Repeats", |row| row.repeated_downloads);
    if summary.basis.has_robots || summary.total.robots_violations > 0 {
        table.count("Disallowed", |row| row.tally.robots_violations);
    }
    let trusted = |row: &CrawlerRow, trust| row.trust.get(&trust).copied().unwrap_or(0);
    if summary.basis.verified {
        table.count("Verified", |row| trusted(row, Trust::Verified));
        table.count("Impostor", |row| trusted(row, Trust::Impostor));
    }
    table.verdicts(|row| row.tally);
    table.table
}

fn categories(summary: &Summary) -> Table {
    let mut rows: Vec<_> = summary.categories.iter().collect();
    rows.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.cost.requests));
    let mut table = Builder::new("All traffic".into(), &rows);
    table.text("Category", |(category, _)| category.as_str().into());
    table.figure("Share", |(_, tally)| share(tally.cost.requests, summary.total.cost.requests));
    table.costs(summary, |(_, tally)| tally.cost);
    table.verdicts(|(_, tally)| **tally);
    table.table
}

fn reasons(summary: &Summary) -> Table {
    let mut rows: Vec<_> = summary.reasons.iter().collect();
    rows.sort_by_key(|(_, requests)| std::cmp::Reverse(**requests));
    let mut table = Builder::new("Why requests would be held, refused or blocked".into(), &rows);
    table.text("Reason", |(reason, _)| reason.as_str().into());
    table.count("Requests", |(_, requests)| **requests);
    table.text("Meaning", |(reason, _)| meaning(**reason).into());
    table.table
}

fn meaning(reason: Reason) -> &'static str {
    match reason {
        Reason::Rule => "a rule of the config blocks them",
        Reason::Impostor => "not from the crawler that they name",
        Reason::Disallowed => "robots.txt disallows the path",
        Reason::CrawlDelay => "sooner than the Crawl-delay",
        Reason::Rate => "over a rule's rate",
        Reason::Pace => "too soon after the crawler's last page",
        Reason::BackOff => "too soon after an error of the origin",
        Reason::None | Reason::RobotsTxt | Reason::Overload | Reason::Shutdown => "",
    }
}

fn routes(summary: &Summary) -> Table {
    let measure = if summary.total.cost.origin_time.is_some() { "origin time" } else { "requests" };
    let mut table = Builder::new(format!("Costliest routes, by {measure}"), &summary.routes);
    table.text("Route", |route: &Route| route.route.clone());
    table.costs(summary, |route| route.cost);
    table.figure("From crawlers", |route| share(route.crawler_requests, route.cost.requests));
    table.table
}

struct Builder<'a, Row> {
    rows: &'a [Row],
    table: Table,
}

impl<'a, Row> Builder<'a, Row> {
    fn new(title: String, rows: &'a [Row]) -> Self {
        Self { rows, table: Table { title, columns: Vec::new(), verdicts: Vec::new() } }
    }

    fn text(&mut self, heading: &'static str, cell: impl Fn(&Row) -> String) {
        self.table.columns.push(Column { heading, is_figure: false, cells: self.rows.iter().map(cell).collect() });
    }

    fn figure(&mut self, heading: &'static str, cell: impl Fn(&Row) -> String) {
        self.table.columns.push(Column { heading, is_figure: true, cells: self.rows.iter().map(cell).collect() });
    }

    fn count(&mut self, heading: &'static str, number: impl Fn(&Row) -> u64) {
        self.figure(heading, |row| Some(number(row)).filter(|&number| number > 0).map_or(NONE.into(), count));
    }

    fn costs(&mut self, summary: &Summary, cost: impl Fn(&Row) -> Cost) {
        self.count("Requests", |row| cost(row).requests);
        self.figure("Bytes", |row| bytes(cost(row).bytes));
        if summary.total.cost.origin_time.is_some() {
            self.figure("Origin time", |row| cost(row).origin_time.map_or(NONE.into(), time));
        }
    }

    fn verdicts(&mut self, tally: impl Fn(&Row) -> Tally) {
        self.count("Held", |row| tally(row).held);
        self.count("Refused", |row| tally(row).refused);
        self.count("Blocked", |row| tally(row).blocked);
        let divide = |Tally { passed, held, refused, blocked, .. }| {
            [(Verdict::Passed, passed), (Verdict::Held, held), (Verdict::Refused, refused), (Verdict::Blocked, blocked)]
        };
        self.table.verdicts = self.rows.iter().map(|row| divide(tally(row))).collect();
    }
}
