//! The configuration file: its model, and the policy compiled from it.

mod address;
pub mod advice;
mod compile;
mod error;
pub mod file;
pub mod list;
mod rules;
#[cfg(test)]
mod tests;
mod value;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use address::{Address, Listener, OriginUrl, RedisUrl};
pub use error::{ConfigError, Problem};
pub use file::LogTarget;
use http::HeaderName;
pub use value::Secret;

use crate::identity::{Catalogue, RangeSet};
use crate::policy::Sites;

pub struct Config {
    /// The file as written.
    pub file: file::File,
    pub listeners: Vec<Listener>,
    pub admin: Option<Address>,
    pub sites: Sites,
    /// Each origin server once.
    pub origins: Vec<OriginUrl>,
    pub origin_timeout: Duration,
    pub origin_ca: Option<PathBuf>,
    pub certificates: Vec<CertificateFiles>,
    pub trusted_proxies: RangeSet,
    pub client_ip_header: HeaderName,
    pub access_log: LogTarget,
    pub catalogue: Arc<Catalogue>,
}

#[derive(Clone, Debug)]
pub struct CertificateFiles {
    pub cert: PathBuf,
    pub key: PathBuf,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        let failed = |message| ConfigError::new(path, "", vec![Problem { line: None, message }]);
        let bytes = read_limited(path).map_err(|error| failed(format!("cannot read it: {error}")))?;
        let text = str::from_utf8(&bytes).map_err(|_| failed("it is not UTF-8 text; save it as UTF-8".into()))?;
        Self::from_text(text, path)
    }

    /// `path` names the file in errors, and relative paths start at its folder.
    pub fn from_text(text: &str, path: &Path) -> Result<Self, ConfigError> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let compiled =
            file::File::parse(text).map_err(|problem| vec![problem]).and_then(|it| compile::compile(it, text, folder));
        compiled.map_err(|problems| ConfigError::new(path, text, problems))
    }

    /// The defaults, in front of one origin.
    pub fn for_origin(origin: &str, listen: Option<&str>) -> Result<Self, ConfigError> {
        let settings = [("origin", Some(origin)), ("listen", listen)];
        let line =
            |(key, value): &(&str, Option<&str>)| Some(format!("{key}: {}\n", serde_json::Value::from((*value)?)));
        let text: String = settings.iter().filter_map(line).collect();
        Self::from_text(&text, Path::new("command line")).map_err(ConfigError::without_lines)
    }
}

/// The config and the files that it names may have 64 MiB each.
fn read_limited(path: &Path) -> std::io::Result<Vec<u8>> {
    use std::io::Read;
    const LIMIT: u64 = 64 << 20;
    let mut bytes = Vec::new();
    match std::fs::File::open(path)?.take(LIMIT + 1).read_to_end(&mut bytes)? as u64 {
        ..=LIMIT => Ok(bytes),
        _ => Err(std::io::Error::other("it is larger than 64 MiB")),
    }
}
