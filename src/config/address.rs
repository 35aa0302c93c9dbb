//! Where to listen, and where to connect.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use http::Uri;
use schemars::{JsonSchema, Schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::value::{Secret, from_text};
use crate::fingerprint::Fingerprint;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    Tcp(SocketAddr),
    Unix(PathBuf),
}
from_text!(Address, {"type": "string", "examples": ["0.0.0.0:8080", "[::]:443", "unix:/run/crawlgate.sock"]});

impl Address {
    pub(super) fn within(&self, folder: &Path) -> Self {
        match self {
            Self::Unix(path) => Self::Unix(folder.join(path)),
            tcp => tcp.clone(),
        }
    }
}

fn socket_path(text: &str) -> Option<PathBuf> {
    let path = text.strip_prefix("unix:")?;
    Some(path.strip_prefix("//").unwrap_or(path)).filter(|path| !path.is_empty()).map(PathBuf::from)
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let on = |ip: Ipv4Addr, prefix| Some(SocketAddr::from((ip, text.strip_prefix(prefix)?.parse().ok()?)));
        let tcp = text.parse().ok().or(on(Ipv4Addr::LOCALHOST, "localhost:")).or(on(Ipv4Addr::UNSPECIFIED, ":"));
        let fix = || format!("`{text}` is no address; write one like 0.0.0.0:8080, \"[::]:8080\" or unix:/path");
        tcp.map(Self::Tcp).or(socket_path(text).map(Self::Unix)).ok_or_else(fix)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tcp(address) => address.fmt(formatter),
            Self::Unix(path) => write!(formatter, "unix:{}", path.display()),
        }
    }
}

/// An address, or `off`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AdminAddress(pub Option<Address>);
from_text!(AdminAddress, {"type": ["string", "boolean"], "examples": ["127.0.0.1:9810", "off"]});

impl FromStr for AdminAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if means_off(text) { Ok(Self(None)) } else { text.parse().map(|address| Self(Some(address))) }
    }
}

/// YAML tools rewrite `off` as `false`.
pub(super) fn means_off(text: &str) -> bool {
    ["off", "false", "no", "none"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, remote = "Self")]
#[schemars(!remote, transform = or_an_address)]
pub struct Listener {
    /// `ip:port` or `unix:/path`.
    pub address: Address,
    /// Serve HTTPS, with `certificates`.
    #[serde(default)]
    pub tls: bool,
    /// Each connection starts with a PROXY protocol header, from one of `trusted_proxies`.
    #[serde(default)]
    pub proxy_protocol: bool,
}

fn or_an_address(schema: &mut Schema) {
    schema.insert("type".into(), ["string", "object"].into());
}

impl From<Address> for Listener {
    fn from(address: Address) -> Self {
        Self { address, tls: false, proxy_protocol: false }
    }
}

impl<'de> Deserialize<'de> for Listener {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct AddressOrMap;

        impl<'de> Visitor<'de> for AddressOrMap {
            type Value = Listener;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("an address like 0.0.0.0:8080, or {address: ..., tls: true}")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Listener, E> {
                text.parse::<Address>().map(Listener::from).map_err(E::custom)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Listener, A::Error> {
                Listener::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_any(AddressOrMap)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum OriginUrl {
    /// `host` is a name in lower case, or an IP address without brackets.
    Tcp {
        tls: bool,
        host: String,
        port: u16,
    },
    Unix(PathBuf),
}
from_text!(OriginUrl, {"type": "string", "examples": ["http://127.0.0.1:3000", "https://app.internal", "unix:/run/app.sock"]});

impl OriginUrl {
    pub fn is_tls(&self) -> bool {
        matches!(self, Self::Tcp { tls: true, .. })
    }

    /// The Host to send for a client that named none.
    pub fn authority(&self) -> String {
        match self {
            Self::Tcp { host, port, .. } if host.contains(':') => format!("[{host}]:{port}"),
            Self::Tcp { host, port, .. } => format!("{host}:{port}"),
            Self::Unix(_) => "localhost".into(),
        }
    }

    /// Sites with the same server share its budgets, across reloads and nodes.
    pub fn id(&self) -> Fingerprint {
        match self {
            // Paths that differ only in letter case are different sockets.
            Self::Unix(path) => Fingerprint::of(&format!("{:?}", path.as_os_str().as_encoded_bytes())),
            tcp => Fingerprint::of(&tcp.to_string()),
        }
    }

    pub(super) fn within(&self, folder: &Path) -> Self {
        match self {
            Self::Unix(path) => Self::Unix(folder.join(path)),
            tcp => tcp.clone(),
        }
    }
}

impl FromStr for OriginUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(path) = socket_path(text) {
            return Ok(Self::Unix(path));
        }
        if text.contains('@') {
            return Err("an origin cannot have a user name or password".into());
        }
        let fix = || format!("`{text}` is no origin; write one like http://127.0.0.1:3000, https://host or unix:/path");
        let url: Uri = text.parse().map_err(|_| fix())?;
        let (tls, default_port) = match url.scheme_str() {
            Some("http") => (false, 80),
            Some("https") => (true, 443),
            _ => return Err(fix()),
        };
        if url.path() != "/" || url.query().is_some() {
            return Err(format!("`{text}` has a path; leave it out, as requests reach the origin with their own"));
        }
        let host = url.host().filter(|host| !host.is_empty()).ok_or_else(fix)?;
        let has_port = url.authority().is_some_and(|authority| authority.as_str().len() > host.len());
        let port = if has_port { url.port_u16().filter(|&port| port > 0).ok_or_else(fix)? } else { default_port };
        Ok(Self::Tcp { tls, host: host.trim_matches(['[', ']']).to_ascii_lowercase(), port })
    }
}

impl fmt::Display for OriginUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tcp { tls, .. } => {
                write!(formatter, "{}://{}", if *tls { "https" } else { "http" }, self.authority())
            }
            Self::Unix(path) => write!(formatter, "unix:{}", path.display()),
        }
    }
}

/// A DNS server; the port may be left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DnsServer(pub SocketAddr);
from_text!(DnsServer, {"type": "string", "examples": ["192.0.2.53:53"]});

impl FromStr for DnsServer {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let address = text.parse().or_else(|_| text.parse().map(|ip| SocketAddr::new(ip, 53)));
        address.map(Self).map_err(|_| format!("`{text}` is no DNS server; write its address, like 192.0.2.53:53"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RedisUrl(pub Secret);
from_text!(RedisUrl, {"type": "string", "examples": ["redis://127.0.0.1:6379", "${REDIS_URL}"]});

impl FromStr for RedisUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url: Secret = text.parse()?;
        match redis::IntoConnectionInfo::into_connection_info(url.expose()) {
            Ok(_) => Ok(Self(url)),
            Err(_) => {
                Err("this is no Redis URL; write one like redis://:password@host:6379, or rediss:// for TLS".into())
            }
        }
    }
}
