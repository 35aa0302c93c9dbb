//! A certificate authority that lives for one test.

use std::io;
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;

use rcgen::{BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;
use rustls::{ClientConfig, ClientConnection, RootCertStore, ServerConfig, StreamOwned};

use super::{Connection, Folder, PATIENCE};

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Default for Authority {
    fn default() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "test authority");
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }
}

impl Authority {
    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// Writes `STEM.pem` and `STEM.key` for these host names.
    pub fn issue(&self, folder: &Folder, stem: &str, names: &[&str]) {
        let (certificate, key) = self.sign(names);
        folder.write(&format!("{stem}.pem"), certificate.pem());
        folder.write(&format!("{stem}.key"), key.serialize_pem());
    }

    /// For [`super::Origin::tls`].
    pub fn server(&self, name: &str) -> Arc<ServerConfig> {
        let (certificate, key) = self.sign(&[name]);
        let builder = ServerConfig::builder_with_provider(ring());
        let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        Arc::new(builder.with_single_cert(vec![certificate.der().clone()], key).unwrap())
    }

    /// A client that trusts this authority alone.
    pub fn client(&self) -> ClientConfig {
        let mut roots = RootCertStore::empty();
        roots.add(self.0.der().clone()).unwrap();
        let builder = ClientConfig::builder_with_provider(ring());
        builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots).with_no_client_auth()
    }

    /// Fails unless the server shows this authority's certificate for `name`.
    pub fn connect(&self, address: SocketAddr, name: &str) -> io::Result<Connection> {
        self.handshake(TcpStream::connect(address)?, name)
    }

    pub fn handshake(&self, mut stream: TcpStream, name: &str) -> io::Result<Connection> {
        stream.set_read_timeout(Some(PATIENCE))?;
        let mut tls = ClientConnection::new(self.client().into(), name.to_owned().try_into().unwrap()).unwrap();
        tls.complete_io(&mut stream)?;
        Ok(Connection::over(StreamOwned::new(tls, stream)))
    }

    fn sign(&self, names: &[&str]) -> (Certificate, KeyPair) {
        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new(names.iter().map(ToString::to_string).collect::<Vec<_>>()).unwrap();
        (params.signed_by(&key, &self.0).unwrap(), key)
    }
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it is the provider that Pingora uses")]
fn ring() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
