//! The file's model. The comments on its fields are what editors show, through the JSON schema.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::Problem;
use super::address::{AdminAddress, DnsServer, Listener, OriginUrl, RedisUrl, means_off};
use super::list::List;
use super::value::*;
use crate::identity::{AddressRange, Category, CrawlerEntry, Trust};
use crate::pacing::Rate;
use crate::policy::{Action, Mode};

/// crawlgate's configuration. `origin` alone is a complete file.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(title = "crawlgate")]
pub struct File {
    /// The web server behind crawlgate. It serves every host that is not under `sites`.
    pub origin: Option<OriginUrl>,
    /// Where visitors connect. Default: 0.0.0.0:8080.
    pub listen: Option<At<List<Listener>>>,
    /// How long the origin may take to send a response header; then the client gets 504. Default: 60s.
    pub origin_timeout: Option<Timeout>,
    /// A PEM file of CAs to trust for https origins, besides the system's.
    pub origin_ca: Option<PathBuf>,
    /// Where the status page, /metrics and /healthz are served, or `off`. Default: 127.0.0.1:9810.
    pub admin: Option<AdminAddress>,
    /// Opens the status page to other machines. `${NAME}` reads it from the environment.
    pub admin_token: Option<Secret>,
    /// Default: enforce.
    pub mode: AnyCase<Mode>,
    /// Peers whose word on the client's address counts: addresses, CIDR ranges, `private` or `cloudflare`.
    pub trusted_proxies: List<AddressRange>,
    /// Where trusted proxies put the client's address. Default: X-Forwarded-For.
    pub client_ip_header: Option<Header>,
    /// `off`, `stdout` or a path. One JSON object a line.
    pub access_log: LogTarget,
    /// For listeners with `tls: true`, chosen by the name that the client asks for.
    pub certificates: List<Certificate>,
    /// Threads that serve requests. Default: one for each core available.
    pub threads: Option<Threads>,
    #[serde(default, deserialize_with = "section")]
    pub verify: Verify,
    #[serde(default, deserialize_with = "section")]
    pub robots: Robots,
    #[serde(default, deserialize_with = "section")]
    pub pacing: Pacing,
    #[serde(default, deserialize_with = "section")]
    pub surge: Surge,
    /// Adds to the catalogue, or changes the entry of that name.
    pub crawlers: At<List<CrawlerEntry>>,
    /// Tried in order; the first with an `action` ends the search.
    pub rules: List<Rule>,
    /// Hosts with an origin or settings of their own.
    pub sites: List<Site>,
    pub cluster: Option<Cluster>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum LogTarget {
    #[default]
    Off,
    Stdout,
    File(PathBuf),
}
from_text!(LogTarget, {"type": ["string", "boolean"], "examples": ["off", "stdout", "/var/log/crawlgate/access.log"]});

impl FromStr for LogTarget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            word if means_off(word) => Ok(Self::Off),
            "stdout" | "-" => Ok(Self::Stdout),
            "" | "on" | "true" | "yes" => Err("say where the access log goes: `stdout` or a file's path".into()),
            _ => Ok(Self::File(text.into())),
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Certificate {
    /// A PEM file: the certificate, then its chain.
    pub cert: PathBuf,
    /// A PEM file with its private key.
    pub key: PathBuf,
}

/// How crawlers' claims are checked.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Verify {
    /// Default: the system's.
    pub dns_servers: List<DnsServer>,
    /// The longest that a crawler's first request waits for DNS. Default: 2s.
    pub dns_timeout: Timeout,
    /// Download the catalogue's range lists and keys. With false, only URLs in this file are downloaded.
    pub fetch: bool,
}

impl Default for Verify {
    fn default() -> Self {
        Self { dns_servers: List::default(), dns_timeout: Timeout(Duration::from_secs(2)), fetch: true }
    }
}

/// The robots.txt that is served and enforced.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Robots {
    /// How long a copy serves before it is fetched again. Default: 1h.
    pub ttl: Option<Span>,
    /// Serve and enforce this file in place of the origin's.
    pub file: Option<At<PathBuf>>,
    /// Categories or crawler names to shut out, in the served file too.
    pub disallow: Option<At<List<Word>>>,
    /// URLs to add to the served file.
    pub sitemaps: Option<List<Sitemap>>,
}

/// How fast crawlers may go.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Pacing {
    /// The pause after a page is this many times its response time. Default: 2.
    pub factor: Option<Factor>,
    /// The shortest pause. Default: 100ms.
    pub min_delay: Option<At<Span>>,
    /// The longest pause, back-off and Crawl-delay. Default: 1h.
    pub max_delay: Option<At<Span>>,
    /// A request whose turn is further away than this gets 429. Default: 10s.
    pub max_wait: Option<Span>,
    /// How many requests a crawler may have at an origin. Default: 1.
    pub concurrency: Option<Concurrency>,
    /// Bind Google, Yandex and Apple like every other crawler. Default: false.
    pub strict: Option<bool>,
}

/// What happens when the origin is full.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Surge {
    /// Queue requests and put people first. Default: true.
    pub enabled: Option<bool>,
    /// Signs passes. Default: random at start, or shared through Redis. `${NAME}` reads it from the environment.
    pub secret: Option<Secret>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// Shown in the access log and by `explain`.
    pub name: Option<String>,
    /// All of these must hold. `{}` matches every request.
    #[serde(rename = "match", deserialize_with = "written_out")]
    pub conditions: At<Match>,
    /// Without one, the rule only changes settings and matching goes on.
    pub action: Option<AnyCase<Action>>,
    /// Replaces robots.txt's Crawl-delay.
    pub crawl_delay: Option<Span>,
    /// Like 100/h: that many at once, and then that many in each period.
    pub rate: Option<Rate>,
    /// Sent as X-Robots-Tag, like `noindex, noarchive`.
    pub robots_tag: Option<List<Directive>>,
    /// As under `pacing`.
    pub factor: Option<Factor>,
    /// As under `pacing`.
    pub min_delay: Option<At<Span>>,
    /// As under `pacing`.
    pub max_delay: Option<At<Span>>,
    /// As under `pacing`.
    pub max_wait: Option<Span>,
    /// As under `pacing`.
    pub concurrency: Option<Concurrency>,
    /// As under `pacing`.
    pub strict: Option<bool>,
}

/// Each takes one value or a list, of which one must match.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Match {
    /// A name from `crawlgate crawlers`, or an unlisted bot's own.
    #[serde(deserialize_with = "filled")]
    pub crawler: List<Word>,
    #[serde(deserialize_with = "filled")]
    pub category: List<AnyCase<Category>>,
    #[serde(deserialize_with = "filled")]
    pub trust: List<AnyCase<Trust>>,
    /// An address, a CIDR range or `private`.
    #[serde(deserialize_with = "filled")]
    pub ip: List<AddressRange>,
    /// A robots.txt pattern: a prefix, with `*` for anything and `$` for the end.
    #[serde(deserialize_with = "filled")]
    pub path: List<PathPattern>,
    /// Part of the User-Agent, in any letter case.
    #[serde(deserialize_with = "filled")]
    pub user_agent: List<Word>,
}

/// A section whose keys are all commented out is YAML's null.
fn section<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// A `match:` whose conditions were deleted or commented out must not come to mean everyone.
fn written_out<'de, D: Deserializer<'de>>(deserializer: D) -> Result<At<Match>, D::Error> {
    let At { value, line } = At::<Option<Match>>::deserialize(deserializer)?;
    let missing =
        || serde::de::Error::custom("`match` is empty; add a condition, or write `match: {}` for every request");
    Ok(At { value: value.ok_or_else(missing)?, line })
}

/// A condition left empty would make its rule match everyone.
fn filled<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<List<T>, D::Error> {
    let list = List::deserialize(deserializer)?;
    if list.is_empty() {
        Err(serde::de::Error::custom("this is empty; give it a value or remove it"))
    } else {
        Ok(list)
    }
}

/// What a site does not set, it takes from the top level.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Site {
    /// Like example.org, or "*.example.org" for all names under it.
    pub hosts: At<List<HostPattern>>,
    pub origin: Option<OriginUrl>,
    pub mode: Option<AnyCase<Mode>>,
    #[serde(default, deserialize_with = "section")]
    pub robots: Robots,
    #[serde(default, deserialize_with = "section")]
    pub pacing: Pacing,
    #[serde(default, deserialize_with = "section")]
    pub surge: Surge,
    /// Tried before the top level's.
    #[serde(default)]
    pub rules: List<Rule>,
}

/// Lets several nodes enforce one budget.
#[derive(Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cluster {
    /// The URL of Redis or Valkey. `${NAME}` reads it from the environment.
    pub redis: RedisUrl,
}

impl File {
    pub(super) fn parse(text: &str) -> Result<Self, Problem> {
        let options = serde_saphyr::options! {
            with_snippet: false,
            leading_zero_numbers_as_strings: true,
            budget: serde_saphyr::budget! { max_nodes: 4_000_000, max_events: 8_000_000, enforce_alias_anchor_ratio: false },
        };
        let file = serde_saphyr::from_str_with_options::<Option<Self>>(text, options);
        Ok(file.map_err(|error| Problem::of(&error, text))?.unwrap_or_default())
    }
}
