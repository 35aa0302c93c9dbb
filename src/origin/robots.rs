//! Asking an origin for its robots.txt.

use std::net::IpAddr;
use std::time::Duration;

use async_trait::async_trait;
use pingora_core::protocols::http::v1::client::HttpSession;
use pingora_http::RequestHeader;

use super::{Link, Origin};
use crate::lookup::robots::{Fetched, Source};
use crate::net;
use crate::robots::Scheme;

const PATIENCE: Duration = Duration::from_secs(10);

#[async_trait]
impl Source for Origin {
    async fn fetch(&self, scheme: Scheme, authority: &str, limit: usize) -> Option<Fetched> {
        let fetched = tokio::time::timeout(PATIENCE.min(self.timeout), get(self, scheme, authority, limit)).await;
        fetched.ok()?.ok()
    }

    fn id(&self) -> u64 {
        self.id.as_u64()
    }

    fn own_address(&self) -> Option<String> {
        self.addresses.first().map(|address| match address.ip() {
            IpAddr::V4(ip) => ip.to_string(),
            IpAddr::V6(ip) => format!("[{ip}]"),
        })
    }
}

async fn get(origin: &Origin, scheme: Scheme, authority: &str, limit: usize) -> anyhow::Result<Fetched> {
    let mut request = RequestHeader::build("GET", b"/robots.txt", None)?;
    request.insert_header("Host", if authority.is_empty() { origin.url.authority() } else { authority.into() })?;
    request.insert_header("X-Forwarded-Proto", scheme.as_str())?;
    request.insert_header("User-Agent", concat!("crawlgate/", env!("CARGO_PKG_VERSION")))?;
    request.insert_header("Accept", "text/plain, */*")?;
    request.insert_header("Connection", "close")?;
    let link = Link::new(origin.connect().await?, origin.timeout);
    let mut session = HttpSession::new(net::into_pingora(link, false));
    session.write_request_header(Box::new(request)).await?;
    let mut response = session.read_resp_header_parts().await?;
    while response.status.is_informational() {
        response = session.read_resp_header_parts().await?;
    }
    let mut body = Vec::new();
    while let (true, Some(chunk)) = (body.len() <= limit, session.read_body_ref().await?) {
        body.extend_from_slice(chunk);
    }
    let truncated = body.len() > limit;
    body.truncate(limit);
    body.shrink_to_fit();
    Ok(Fetched { status: response.status.as_u16(), headers: response.headers.clone(), body: body.into(), truncated })
}
