//! TLS to origins. Their certificates are always verified.

use std::sync::Arc;

use anyhow::{Context, Result};
use rustls::{ClientConfig, RootCertStore};
use tokio_rustls::TlsConnector;

use crate::config::{Config, OriginUrl};
use crate::net::{self, pem};

/// `None` where no origin needs one, which spares the others from loading the system's CAs.
pub fn connector(config: &Config) -> Result<Option<TlsConnector>> {
    let mut roots = RootCertStore::empty();
    if let Some(path) = &config.origin_ca {
        for certificate in pem::certificates(path)? {
            roots.add(certificate).with_context(|| format!("{} holds a bad certificate", path.display()))?;
        }
    }
    if !config.origins.iter().any(OriginUrl::is_tls) {
        return Ok(None);
    }
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let builder = ClientConfig::builder_with_provider(net::crypto()).with_safe_default_protocol_versions()?;
    Ok(Some(Arc::new(builder.with_root_certificates(roots).with_no_client_auth()).into()))
}
