//! A crawler as it is written, in the built-in catalogue and under `crawlers:` alike.

use http::Uri;
use ipnet::IpNet;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use super::signature::Directory;
use super::{AddressRange, Category, Domain};
use crate::config::list::List;

/// Adds a crawler, or replaces the given keys of the built-in one of that name.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CrawlerEntry {
    /// Its name in rules, metrics, logs and the Crawlgate-Crawler header.
    #[serde(deserialize_with = "name")]
    pub name: String,
    /// Who runs it. One operator's signature vouches for all its crawlers.
    pub operator: Option<Text>,
    /// Default: other. With `tool` or `browser`, the agent is taken for one.
    pub category: Option<Category>,
    /// Substrings of its User-Agent, in any letter case. Default: the name.
    pub user_agent: Option<List<Text>>,
    /// Texts with which its User-Agent starts, in this letter case. For very short names.
    pub user_agent_prefix: Option<List<Text>>,
    /// The robots.txt groups that it reads, in fallback order. Default: the name.
    pub robots_tokens: Option<List<Text>>,
    /// The domains of its addresses' PTR names. An address outside them is an impostor.
    pub dns: Option<List<Domain>>,
    /// Domains that verify an address, but convict none.
    pub dns_observed: Option<List<Domain>>,
    /// Its IPv6 addresses have no PTR names, so DNS convicts none of them.
    pub dns_ipv4_only: Option<bool>,
    /// All its addresses: CIDR ranges, files and URLs. Without `dns`, an address outside them is an impostor.
    pub ranges: Option<List<RangeSource>>,
    /// Ranges that verify an address, but convict none.
    pub ranges_observed: Option<List<RangeSource>>,
    /// The URL that it sends as Signature-Agent (Web Bot Auth), where its keys are published.
    pub signature_agent: Option<Directory>,
    /// `User-agent: *` does not bind it.
    pub ignores_wildcard: Option<bool>,
    /// Many people run it themselves, so each address has its own budget.
    pub self_hosted: Option<bool>,
    /// A search crawler that sets its own pace and does not read Crawl-delay.
    pub paces_itself: Option<bool>,
}

impl CrawlerEntry {
    /// This entry, with `base` for the keys that it leaves out.
    pub(super) fn over(self, base: Self) -> Self {
        Self {
            name: self.name,
            operator: self.operator.or(base.operator),
            category: self.category.or(base.category),
            user_agent: self.user_agent.or(base.user_agent),
            user_agent_prefix: self.user_agent_prefix.or(base.user_agent_prefix),
            robots_tokens: self.robots_tokens.or(base.robots_tokens),
            dns: self.dns.or(base.dns),
            dns_observed: self.dns_observed.or(base.dns_observed),
            dns_ipv4_only: self.dns_ipv4_only.or(base.dns_ipv4_only),
            ranges: self.ranges.or(base.ranges),
            ranges_observed: self.ranges_observed.or(base.ranges_observed),
            signature_agent: self.signature_agent.or(base.signature_agent),
            ignores_wildcard: self.ignores_wildcard.or(base.ignores_wildcard),
            self_hosted: self.self_hosted.or(base.self_hosted),
            paces_itself: self.paces_itself.or(base.paces_itself),
        }
    }
}

/// A name goes into a header, so it is held to ASCII.
fn name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let Text(name) = Text::deserialize(deserializer)?;
    if name.len() > 64 || !name.is_ascii() {
        return Err(de::Error::custom("a crawler's name has at most 64 characters, all ASCII"));
    }
    Ok(name.trim().to_owned())
}

/// One line of text.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct Text(pub(super) String);

impl TryFrom<String> for Text {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() || text.len() > 512 || text.contains(char::is_control) {
            return Err("expected one line of text, of 1 to 512 bytes");
        }
        Ok(Self(text))
    }
}

/// An address, a CIDR range, a file or an http(s) URL.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub enum RangeSource {
    Networks(Vec<IpNet>),
    File(String),
    Url(String),
}

impl TryFrom<String> for RangeSource {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.contains("://") {
            let is_web = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.host() != Some("");
            return match text.parse().is_ok_and(is_web) {
                true => Ok(Self::Url(text)),
                false => Err("this is not an http:// or https:// URL".into()),
            };
        }
        let meant_as_address = text.bytes().all(|byte| byte.is_ascii_digit() || b"./-* ".contains(&byte))
            || text.contains(':') && text.bytes().all(|byte| byte.is_ascii_hexdigit() || b":./".contains(&byte));
        match text.parse::<AddressRange>() {
            Ok(range) => Ok(Self::Networks(range.networks())),
            Err(_) if meant_as_address => Err(format!("`{text}` is not an address or a range such as 192.0.2.0/24")),
            Err(_) => Ok(Self::File(text)),
        }
    }
}
