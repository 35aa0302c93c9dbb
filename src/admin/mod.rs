//! The admin listener.

use std::net::IpAddr;
use std::sync::Arc;

use pingora_core::protocols::Stream;
use pingora_core::protocols::http::ServerSession;

use crate::config::LogTarget;
use crate::node::Node;
use crate::record::Record;

pub enum Incident {
    BadRequest,
    UnknownHost,
    TooManyConnections,
    BadProxyHeader,
    TlsFailure,
}

#[derive(Default)]
pub struct Monitor;
pub struct Recorder;

impl Monitor {
    pub fn new() -> Self {
        Self
    }
    pub fn recorder(&self) -> Recorder {
        Recorder
    }
    pub fn set_access_log(&self, _: &LogTarget) -> anyhow::Result<()> {
        Ok(())
    }
    pub fn flush(&self) {}
    pub fn reloaded(&self, _: bool) {}
}

impl Recorder {
    pub fn record(&self, _: &Record) {}
    pub fn count(&self, _: Incident) {}
}

pub async fn serve(stream: Stream, _: Option<IpAddr>, _: Arc<Node>) {
    let mut session = ServerSession::new_http1(stream);
    if let Ok(true) = session.read_request().await {
        session.respond_error(200).await.ok();
    }
}

pub async fn watch(_: Arc<Node>) {}
