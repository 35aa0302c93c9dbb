//! Small blocking stand-ins for the world round the proxy: HTTP/1 peers and a DNS server.
//!
//! The demo, the benchmarks and the end-to-end tests are built from them. The proxy never uses them.

mod connection;
mod dns;
mod listener;
mod message;

pub use connection::{Connection, Stream};
pub use dns::{DnsServer, Zone};
pub use listener::Listener;
pub use message::{Headers, Request, Response};
