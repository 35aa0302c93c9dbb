//! The robots.txt files in force: the copies of the origins', and those that the config names.

use std::sync::Arc;

use bytes::Bytes;
use serde::Serialize;

use crate::clock;
use crate::fingerprint::Fingerprint;
use crate::lookup::robots::CopyInfo;
use crate::node::Node;
use crate::policy::{Site, host_name};

const MAX_LOCAL_FILES: usize = 200;

#[derive(Serialize)]
pub struct RobotsFile {
    /// Its text is at `/api/robots/{id}`.
    id: String,
    /// A scheme and host that a client asked for, or the site's label for a `robots.file`.
    name: String,
    status: u16,
    bytes: usize,
    /// Unknown for a `robots.file`, like its age.
    rules: Option<usize>,
    pub age: Option<u64>,
    stale: bool,
    pub failing: bool,
    #[serde(skip)]
    pub site: Arc<str>,
    #[serde(skip)]
    text: Bytes,
}

pub fn files(node: &Node) -> Vec<RobotsFile> {
    let setup = node.setup();
    let sites = &setup.config.sites;
    let copies = node.robots.snapshot(clock::now()).into_iter().filter_map(|copy| {
        let (site, _) = sites.find(&host_name(&copy.authority)).filter(|(site, _)| site.robots.file.is_none())?;
        Some(RobotsFile::copied(site, &copy))
    });
    sites.all().iter().filter_map(|site| RobotsFile::local(site)).take(MAX_LOCAL_FILES).chain(copies).collect()
}

pub fn text(node: &Node, id: &str) -> Option<Bytes> {
    files(node).into_iter().find(|file| file.id == id).map(|file| file.text)
}

impl RobotsFile {
    fn new(site: &Site, name: String, text: Bytes) -> Self {
        let (id, site) = (Fingerprint::of(&name).to_string(), site.label.clone());
        Self {
            id,
            name,
            status: 200,
            bytes: text.len(),
            rules: None,
            age: None,
            stale: false,
            failing: false,
            site,
            text,
        }
    }

    fn local(site: &Site) -> Option<Self> {
        Some(Self::new(site, site.label.to_string(), site.robots.file.clone()?))
    }

    fn copied(site: &Site, copy: &CopyInfo) -> Self {
        let name = format!("{}://{}", copy.scheme.as_str(), copy.authority);
        Self {
            status: copy.status,
            rules: Some(copy.rule_count),
            age: Some(copy.age.as_secs()),
            stale: copy.stale,
            failing: copy.failing,
            ..Self::new(site, name, copy.edition.respond(None, false).body)
        }
    }
}
