//! One blocking download, limited in time and size.

use std::io::Read;
use std::time::Duration;

use http::{StatusCode, Uri};
use ureq::tls::{RootCerts, TlsConfig};

pub const TIME_LIMIT: Duration = Duration::from_secs(20);

pub struct Limits {
    pub bytes: u64,
    pub redirects: u32,
}

pub fn get(url: &str, limits: &Limits) -> Result<Vec<u8>, String> {
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(crate::net::crypto())
        .root_certs(RootCerts::PlatformVerifier);
    let mut config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .https_only(url.starts_with("https:"))
        .max_redirects(limits.redirects)
        .timeout_global(Some(TIME_LIMIT))
        .user_agent(concat!("crawlgate/", env!("CARGO_PKG_VERSION")));
    if url.parse().is_ok_and(|uri: Uri| crate::identity::signature::is_loopback(&uri)) {
        // The environment's HTTPS_PROXY cannot reach this machine's loopback.
        config = config.proxy(None);
    }
    let response = config.build().new_agent().get(url).call().map_err(|error| error.to_string())?;
    if response.status() != StatusCode::OK {
        return Err(format!("the answer was {}", response.status()));
    }
    // Counted here, after decompression.
    let mut body = Vec::new();
    response
        .into_body()
        .into_reader()
        .take(limits.bytes + 1)
        .read_to_end(&mut body)
        .map_err(|error| error.to_string())?;
    if body.len() as u64 > limits.bytes {
        return Err(format!("it is larger than {} KiB", limits.bytes / 1024));
    }
    Ok(body)
}

/// A URL for logs and metrics: without credentials or query, which may be secret.
pub fn shown(url: &str) -> String {
    let Ok(uri) = url.parse::<Uri>() else { return String::new() };
    let server = uri.authority().and_then(|authority| authority.as_str().rsplit('@').next());
    format!("{}://{}{}", uri.scheme_str().unwrap_or_default(), server.unwrap_or_default(), uri.path())
}
