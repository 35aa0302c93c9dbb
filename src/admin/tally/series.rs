//! Requests by their metric labels, all of which come from the config and the catalogue.

use std::sync::Arc;

use foldhash::HashMap;

use super::batch::{Series, SeriesKey, Usage};
use crate::identity::{Agent, Category, Trust};
use crate::policy::Judgement;

/// Clients choose among the sites and the crawlers' names, so the product of the two needs a bound.
pub(super) const MAX_SERIES: usize = 50_000;
/// The site of every new series once there are [`MAX_SERIES`]. No host name has brackets.
const OTHER_SITES: &str = "(other)";

/// Who a request was taken for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Claim {
    category: Category,
    crawler: Arc<str>,
    trust: Option<Trust>,
}

#[derive(Default)]
pub struct SeriesTable {
    pub requests: HashMap<(Arc<str>, Claim, Judgement), u64>,
    pub usage: HashMap<Claim, Usage>,
}

impl Claim {
    pub fn labels(&self) -> [(&'static str, &str); 3] {
        let trust = self.trust.map_or("none", Trust::as_str);
        [("category", self.category.as_str()), ("crawler", &self.crawler), ("trust", trust)]
    }
}

impl SeriesTable {
    pub(super) fn add(&mut self, key: SeriesKey, series: &Series) {
        let crawler = match &series.agent {
            Agent::Listed(crawler) => &crawler.name,
            Agent::Unlisted { .. } => "unlisted",
            Agent::Browser | Agent::Tool => "none",
        };
        let usage = self.usage.entry(Claim { category: key.category, crawler: crawler.into(), trust: key.trust });
        // The table's own copy of the claim, so that all series share one copy of the name.
        let mut labels = (series.site.label.clone(), usage.key().clone(), key.judgement);
        usage.or_default().add(&series.usage);
        if self.requests.len() >= MAX_SERIES && !self.requests.contains_key(&labels) {
            labels.0 = OTHER_SITES.into();
        }
        *self.requests.entry(labels).or_default() += series.usage.requests;
    }
}
