//! The certificates that TLS listeners present, chosen by the name that the client asks for.

use std::sync::Arc;

use anyhow::{Context, Result};
use arc_swap::ArcSwap;
use foldhash::HashMap;
use rustls::ServerConfig;
use rustls::crypto::ring;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio_rustls::TlsAcceptor;

use crate::config::CertificateFiles;
use crate::net::{self, pem};

#[derive(Debug, Default)]
pub struct Certificates {
    /// In the order of the config. A wildcard is filed under `.example.org`.
    by_name: HashMap<String, Vec<Arc<CertifiedKey>>>,
    /// For clients that ask for no name, or an unknown one.
    first: Option<Arc<CertifiedKey>>,
}

impl Certificates {
    pub fn load(files: &[CertificateFiles]) -> Result<Self> {
        let (mut loaded, provider) = (Self::default(), net::crypto());
        for CertificateFiles { cert, key } in files {
            let pair = CertifiedKey::from_der(pem::certificates(cert)?, pem::private_key(key)?, &provider);
            let pair = Arc::new(pair.with_context(|| format!("cannot use {} with {}", key.display(), cert.display()))?);
            let leaf = webpki::EndEntityCert::try_from(pair.end_entity_cert()?);
            for name in leaf.with_context(|| format!("cannot read {}", cert.display()))?.valid_dns_names() {
                loaded.by_name.entry(name.trim_start_matches('*').to_ascii_lowercase()).or_default().push(pair.clone());
            }
            loaded.first.get_or_insert(pair);
        }
        Ok(loaded)
    }
}

/// Outlives reloads, so that TLS sessions can be resumed across them.
#[derive(Debug)]
pub struct Resolver(ArcSwap<Certificates>);

impl Resolver {
    pub fn new(certificates: Certificates) -> Self {
        Self(ArcSwap::from_pointee(certificates))
    }

    /// A TLS listener runs until a restart, so it is never left without a certificate.
    pub fn replace(&self, certificates: Certificates) {
        if certificates.first.is_some() {
            self.0.store(Arc::new(certificates));
        }
    }

    pub fn acceptor(self: &Arc<Self>) -> Result<TlsAcceptor> {
        let builder = ServerConfig::builder_with_provider(net::crypto()).with_safe_default_protocol_versions()?;
        let mut config = builder.with_no_client_auth().with_cert_resolver(self.clone());
        config.alpn_protocols = ["h2", "http/1.1", "http/1.0"].map(Into::into).into();
        config.ticketer = ring::Ticketer::new()?;
        Ok(Arc::new(config).into())
    }
}

impl ResolvesServerCert for Resolver {
    fn resolve(&self, hello: ClientHello) -> Option<Arc<CertifiedKey>> {
        let Certificates { by_name, first } = &**self.0.load();
        let name = hello.server_name().unwrap_or_default().trim_end_matches('.');
        let wildcard = || by_name.get(&name[name.find('.')?..]);
        let mut named = by_name.get(name).or_else(wildcard).into_iter().flatten();
        named.find(|pair| pair.key.choose_scheme(hello.signature_schemes()).is_some()).or(first.as_ref()).cloned()
    }
}
