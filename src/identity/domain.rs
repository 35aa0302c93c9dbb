//! The domains under which an operator's addresses are named.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

/// A domain such as `crawl.example.com`. One `*` in a label stands for any text within that label.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct Domain(String);

impl Domain {
    /// Whether `name`, in lower case and without its final dot, is this domain or under it.
    pub fn covers(&self, name: &str) -> bool {
        let mut labels = name.as_bytes().rsplit(|&byte| byte == b'.');
        self.0.as_bytes().rsplit(|&byte| byte == b'.').all(|pattern| labels.next().is_some_and(|l| fits(pattern, l)))
    }
}

fn fits(pattern: &[u8], label: &[u8]) -> bool {
    let mut parts = pattern.splitn(2, |&byte| byte == b'*');
    match (parts.next(), parts.next()) {
        (Some(head), Some(tail)) => label.strip_prefix(head).is_some_and(|rest| rest.ends_with(tail)),
        _ => pattern == label,
    }
}

impl TryFrom<String> for Domain {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let domain = text.trim().trim_matches('.').to_ascii_lowercase();
        let is_label = |label: &str| {
            (1..=63).contains(&label.len())
                && label.matches('*').count() <= 1
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_*".contains(&byte))
        };
        if !domain.split('.').all(is_label) || domain.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
            return Err(format!("`{text}` is not a domain such as crawl.example.com"));
        }
        if domain.rsplit('.').take(2).any(|label| label.contains('*')) {
            return Err(format!("anyone can register a name that fits `{text}`; write the operator's domain in full"));
        }
        Ok(Self(domain))
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
