mod agents;
mod catalogue;
mod clients;
mod properties;
mod range_lists;
mod signatures;
mod signer;
mod trust;

use std::net::IpAddr;
use std::sync::LazyLock;

use super::*;

const CHROME: &str =
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

static BUILT_IN: LazyLock<Catalogue> = LazyLock::new(|| catalogue("[]"));

/// The built-in catalogue with these entries. The only range file is `ranges.txt`.
pub fn catalogue(yaml: &str) -> Catalogue {
    try_catalogue(yaml).unwrap()
}

fn try_catalogue(yaml: &str) -> Result<Catalogue, String> {
    let entries: Vec<CrawlerEntry> = serde_saphyr::from_str(yaml).map_err(|error| error.to_string())?;
    let read =
        |path: &str| if path == "ranges.txt" { Ok(b"192.0.2.0/28\n".into()) } else { Err("no such file".into()) };
    Catalogue::new(&entries, &read).map_err(|error| format!("entry {}: {error}", error.entry))
}

/// "category" or "category name".
fn reading(catalogue: &Catalogue, user_agent: &str) -> String {
    let agent = catalogue.identify(user_agent.as_bytes(), false);
    format!("{} {}", agent.category().as_str(), agent.name().unwrap_or_default()).trim_end().to_owned()
}

fn ip(text: &str) -> IpAddr {
    text.parse().unwrap()
}

fn ranges(texts: &[&str]) -> RangeSet {
    texts.iter().flat_map(|text| text.parse::<AddressRange>().unwrap().networks()).collect()
}
