//! The report as one page, which has no script and loads nothing.

use askama::Template;

use super::chart::{Chart, charts};
use super::notes::notes;
use super::tables::{Headline, NONE, Table, headlines, period, tables};
use crate::replay::Summary;

const MOST_CRAWLERS: usize = 200;
const STYLE: &str = concat!(include_str!("../../admin/page/style.css"), include_str!("page.css"));

#[derive(Template)]
#[template(path = "replay/report/page.html")]
struct Page {
    period: String,
    headlines: Vec<Headline>,
    charts: Vec<Chart>,
    tables: Vec<Table>,
    notes: Vec<String>,
}

pub fn html(summary: &Summary) -> askama::Result<String> {
    let page = Page {
        period: period(summary),
        headlines: headlines(summary),
        charts: charts(&summary.timeline),
        tables: tables(summary, MOST_CRAWLERS),
        notes: notes(summary),
    };
    page.render()
}
