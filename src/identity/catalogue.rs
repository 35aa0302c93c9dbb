//! The crawlers that are known by name: the built-in ones and the configuration's.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Deserializer, de};

use super::classify::{Classifier, Fit, Mark};
use super::entry::{RangeSource, Text};
use super::signature::Directory;
use super::{Agent, Category, Crawler, CrawlerEntry, ListUrl, Proofs, range_list};
use crate::config::list::List;

static BUILT_IN: LazyLock<Vec<CrawlerEntry>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Block {
        #[serde(deserialize_with = "nameless")]
        shared: CrawlerEntry,
        crawlers: Vec<CrawlerEntry>,
    }

    let blocks: Vec<Block> =
        serde_saphyr::from_str(include_str!("../../conf/crawlers.yaml")).expect("the built-in catalogue is valid");
    let inherit = |Block { shared, crawlers }| crawlers.into_iter().map(move |entry| entry.over(shared.clone()));
    blocks.into_iter().flat_map(inherit).collect()
});

fn nameless<'de, D: Deserializer<'de>>(deserializer: D) -> Result<CrawlerEntry, D::Error> {
    let mut keys = serde_json::Map::deserialize(deserializer)?;
    keys.insert("name".into(), "shared".into());
    CrawlerEntry::deserialize(keys).map_err(de::Error::custom)
}

type ReadFile<'a> = &'a dyn Fn(&str) -> Result<Vec<u8>, String>;

#[derive(Debug)]
pub struct Catalogue {
    crawlers: Vec<Arc<Crawler>>,
    /// By name in lower case.
    positions: HashMap<String, usize>,
    classifier: Classifier,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct CatalogueError {
    /// The position under `crawlers:`.
    pub entry: usize,
    pub message: String,
}

impl Catalogue {
    /// The built-in catalogue with `entries` laid over it. `read_file` gets range files' paths as they are written.
    pub fn new(entries: &[CrawlerEntry], read_file: ReadFile) -> Result<Self, CatalogueError> {
        let mut drafts: Vec<_> = BUILT_IN.iter().map(|entry| (entry.clone(), None)).collect();
        let mut positions: HashMap<_, _> = BUILT_IN.iter().map(|e| e.name.to_ascii_lowercase()).zip(0..).collect();
        for (index, entry) in entries.iter().enumerate() {
            let position = *positions.entry(entry.name.to_ascii_lowercase()).or_insert(drafts.len());
            match drafts.get_mut(position) {
                None => drafts.push((entry.clone(), Some(index))),
                Some((base, written @ None)) => {
                    *base = CrawlerEntry { name: base.name.clone(), ..entry.clone() }.over(base.clone());
                    *written = Some(index);
                }
                Some(_) => {
                    let message = format!("`{}` is listed twice; merge the two entries", entry.name);
                    return Err(CatalogueError { entry: index, message });
                }
            }
        }

        let (mut crawlers, mut marks) = (Vec::new(), Vec::new());
        for (draft, index) in drafts {
            let written = index.and_then(|index| entries.get(index));
            let proofs = proofs(&draft, written, read_file)
                .map_err(|message| CatalogueError { entry: index.unwrap_or_default(), message })?;
            let substrings = texts(draft.user_agent.as_ref()).unwrap_or_else(|| vec![draft.name.clone()]);
            let prefixes = texts(draft.user_agent_prefix.as_ref()).unwrap_or_default();
            let crawler = Arc::new(crawler(draft, [&substrings[..], &prefixes].concat(), proofs));
            let fit = if written.is_some_and(|entry| entry.user_agent.is_some()) { Fit::Anywhere } else { Fit::Word };
            let fitted = substrings.into_iter().map(|text| (text, fit));
            let fitted = fitted.chain(prefixes.into_iter().map(|text| (text, Fit::Start)));
            marks.extend(fitted.map(|(text, fit)| Mark { text, fit, crawler: crawler.clone() }));
            crawlers.push(crawler);
        }
        let classifier = Classifier::new(marks).map_err(|error| CatalogueError {
            entry: 0,
            message: format!("there are too many user agents to match: {error}"),
        })?;
        Ok(Self { crawlers, positions, classifier })
    }

    /// `acts_for_app`: the request has Authorization, or a method other than GET and HEAD.
    pub fn identify(&self, user_agent: &[u8], acts_for_app: bool) -> Agent {
        self.classifier.identify(user_agent, acts_for_app)
    }

    /// Every entry, those that are only a robots.txt token too.
    pub fn crawlers(&self) -> impl Iterator<Item = &Arc<Crawler>> {
        self.crawlers.iter()
    }

    /// The entry of that name, in any letter case.
    pub fn named(&self, name: &str) -> Option<&Arc<Crawler>> {
        self.crawlers.get(*self.positions.get(&name.to_ascii_lowercase())?)
    }

    /// Whom a key from `directory` proves: the claimed crawler if the key is its operator's, else the key's owner.
    pub fn signer<'a>(&'a self, directory: &Directory, claimed: &'a Agent) -> Option<&'a Arc<Crawler>> {
        let owners = || self.crawlers().filter(|crawler| crawler.proofs.directory.as_ref() == Some(directory));
        if let Agent::Listed(claimed) = claimed
            && owners().any(|o| o.name == claimed.name || o.operator.is_some() && o.operator == claimed.operator)
        {
            return Some(claimed);
        }
        owners().next()
    }
}

fn texts(list: Option<&List<Text>>) -> Option<Vec<String>> {
    list.map(|list| list.iter().map(|text| text.0.clone()).collect())
}

fn crawler(entry: CrawlerEntry, user_agents: Vec<String>, proofs: Proofs) -> Crawler {
    let category = entry.category.unwrap_or(Category::Other);
    Crawler {
        robots_tokens: texts(entry.robots_tokens.as_ref()).unwrap_or_else(|| vec![entry.name.clone()]),
        name: entry.name,
        category,
        ignores_wildcard: entry.ignores_wildcard.unwrap_or_default(),
        self_hosted: entry.self_hosted.unwrap_or_default(),
        paces_itself: entry.paces_itself.unwrap_or_default() && category == Category::Search,
        operator: entry.operator.map(|text| text.0),
        user_agents,
        proofs,
    }
}

/// `written` is the part of `entry` that comes from the configuration file.
fn proofs(entry: &CrawlerEntry, written: Option<&CrawlerEntry>, read_file: ReadFile) -> Result<Proofs, String> {
    let (mut fixed, mut lists) = (Vec::new(), Vec::new());
    for (sources, official, configured) in [
        (&entry.ranges, true, written.is_some_and(|entry| entry.ranges.is_some())),
        (&entry.ranges_observed, false, written.is_some_and(|entry| entry.ranges_observed.is_some())),
    ] {
        for source in sources.as_deref().unwrap_or_default() {
            match source {
                RangeSource::Networks(networks) => fixed.extend(networks),
                RangeSource::Url(url) => lists.push(ListUrl { url: url.clone(), official, configured }),
                RangeSource::File(path) => {
                    let networks = read_file(path).and_then(|bytes| range_list::parse_file(&bytes));
                    fixed.extend(networks.map_err(|cause| format!("cannot use the range file {path}: {cause}"))?);
                }
            }
        }
    }
    Ok(Proofs {
        dns: entry.dns.clone().unwrap_or_default().0,
        dns_observed: entry.dns_observed.clone().unwrap_or_default().0,
        dns_ipv4_only: entry.dns_ipv4_only.unwrap_or_default(),
        fixed: fixed.into_iter().collect(),
        lists,
        has_official_ranges: entry.ranges.as_ref().is_some_and(|ranges| !ranges.is_empty()),
        directory: entry.signature_agent.clone(),
        directory_is_configured: written.is_some_and(|entry| entry.signature_agent.is_some()),
    })
}
