//! Origin servers: finding them, connecting to them, and keeping those connections.

mod addresses;
mod link;
mod pool;
mod robots;
pub mod tls;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

pub use link::{Link, Phase};
pub use pool::Pool;
use rustls::pki_types::ServerName;
use tokio::net::{TcpStream, UnixStream};
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use self::addresses::Addresses;
use crate::admission::Admission;
use crate::config::OriginUrl;
use crate::fingerprint::Fingerprint;
use crate::net::{self, Socket};

/// How long one address may stay silent while there are others to try.
const NEXT_ADDRESS_AFTER: Duration = Duration::from_secs(3);

pub struct Origin {
    pub url: OriginUrl,
    pub id: Fingerprint,
    /// To the response header.
    pub timeout: Duration,
    pub admission: Arc<Admission>,
    addresses: Arc<Addresses>,
    tls: Option<TlsConnector>,
}

impl Origin {
    /// What has been learnt of the server is taken over from `previous`, its self before a reload.
    pub fn new(url: &OriginUrl, timeout: Duration, tls: Option<&TlsConnector>, previous: Option<&Self>) -> Self {
        Self {
            url: url.clone(),
            id: url.id(),
            timeout,
            admission: previous.map_or_else(|| Arc::new(Admission::new(&url.to_string())), |it| it.admission.clone()),
            addresses: previous.map(|it| it.addresses.clone()).unwrap_or_default(),
            tls: tls.filter(|_| url.is_tls()).cloned(),
        }
    }

    pub async fn connect(&self) -> io::Result<Socket> {
        timeout(self.timeout, self.connect_eventually()).await?
    }

    async fn connect_eventually(&self) -> io::Result<Socket> {
        let (host, port) = match &self.url {
            OriginUrl::Unix(path) => return connect_unix(path).await,
            OriginUrl::Tcp { host, port, .. } => (host, *port),
        };
        let known = self.addresses.get(host, port).await?;
        let stream = match self.connect_any(&known).await {
            Ok(stream) => stream,
            // The name may have moved, as it does when a container restarts.
            Err(error) => match self.addresses.look_up(host, port).await {
                Ok(fresh) if fresh.iter().any(|address| !known.contains(address)) => self.connect_any(&fresh).await?,
                _ => return Err(error),
            },
        };
        stream.set_nodelay(true)?;
        socket2::SockRef::from(&stream).set_tcp_keepalive(&net::keepalive())?;
        let Some(tls) = &self.tls else { return Ok(Box::new(stream)) };
        let name = ServerName::try_from(host.clone()).map_err(io::Error::other)?;
        Ok(Box::new(tls.connect(name, stream).await?))
    }

    async fn connect_any(&self, addresses: &[SocketAddr]) -> io::Result<TcpStream> {
        let mut result = Err(io::Error::other("the name has no address"));
        for (index, &address) in addresses.iter().enumerate() {
            let patience = if index + 1 < addresses.len() { NEXT_ADDRESS_AFTER } else { self.timeout };
            result = timeout(patience, TcpStream::connect(address)).await.unwrap_or_else(|late| Err(late.into()));
            if result.is_ok() {
                self.addresses.prefer(address);
                break;
            }
        }
        result
    }

    /// Looks up the name of an origin that has been used again. A failure keeps the known addresses.
    pub async fn refresh(&self) {
        if let (OriginUrl::Tcp { host, port, .. }, Some(_)) = (&self.url, self.addresses.first()) {
            self.addresses.look_up(host, *port).await.ok();
        }
    }
}

async fn connect_unix(path: &std::path::Path) -> io::Result<Socket> {
    loop {
        match UnixStream::connect(path).await {
            // Where TCP would wait for room in a busy server's backlog, a unix socket refuses.
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                tokio::time::sleep(Duration::from_millis(20)).await
            }
            result => return Ok(Box::new(result?)),
        }
    }
}
