//! Where a signer's keys are published.

use std::net::IpAddr;
use std::str::FromStr;

use http::Uri;
use schemars::JsonSchema;
use serde::Deserialize;

const WELL_KNOWN: &str = "/.well-known/http-message-signatures-directory";

/// An https:// URL. Without a path, the keys are at /.well-known/http-message-signatures-directory.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct Directory(String);

impl Directory {
    /// The URL of the key set.
    pub fn url(&self) -> &str {
        &self.0
    }
}

impl FromStr for Directory {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refuse = || format!("`{text}` is not an https:// URL (http:// will do only on loopback)");
        let uri: Uri = text.parse().map_err(|_| refuse())?;
        let authority = uri.authority().ok_or_else(refuse)?;
        let (scheme, default_port) = match uri.scheme_str() {
            Some("https") if !authority.host().is_empty() => ("https", ":443"),
            Some("http") if is_loopback(&uri) => ("http", ":80"),
            _ => return Err(refuse()),
        };
        let authority = authority.as_str().strip_suffix(default_port).unwrap_or(authority.as_str());
        let target = uri.path_and_query().map(|target| target.as_str()).filter(|target| *target != "/");
        Ok(Self(format!("{scheme}://{}{}", authority.to_ascii_lowercase(), target.unwrap_or(WELL_KNOWN))))
    }
}

impl TryFrom<String> for Directory {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

pub fn is_loopback(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
