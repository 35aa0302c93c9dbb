//! HTTP on the admin listener.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{self, HeaderName};
use http::{Method, StatusCode};
use pingora_core::protocols::Stream;
use pingora_core::protocols::http::ServerSession;
use pingora_http::{RequestHeader, ResponseHeader};

use super::{guard, metrics, robots, status};
use crate::config::Secret;
use crate::node::Node;

/// For the one request of a connection, and its answer.
const PATIENCE: Duration = Duration::from_secs(15);

const TEXT: &str = "text/plain; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 7] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("page/style.css")),
    ("/icon.svg", "image/svg+xml", include_str!("page/icon.svg")),
    ("/status.js", SCRIPT, include_str!("page/status.js")),
    ("/chart.js", SCRIPT, include_str!("page/chart.js")),
    ("/table.js", SCRIPT, include_str!("page/table.js")),
    ("/text.js", SCRIPT, include_str!("page/text.js")),
];
const ON_EVERY_ANSWER: [(HeaderName, &str); 3] = [
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
];

struct Reply {
    status: StatusCode,
    content_type: &'static str,
    body: Bytes,
}

impl Reply {
    fn ok(content_type: &'static str, body: impl Into<Bytes>) -> Self {
        Self { status: StatusCode::OK, content_type, body: body.into() }
    }

    fn error(status: StatusCode, message: &'static str) -> Self {
        Self { status, content_type: TEXT, body: message.into() }
    }

    fn header(&self) -> pingora_core::Result<ResponseHeader> {
        let mut header = ResponseHeader::build(self.status, None)?;
        header.insert_header(header::CONTENT_TYPE, self.content_type)?;
        header.insert_header(header::CONTENT_LENGTH, self.body.len())?;
        let particular = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, r#"Basic realm="crawlgate", charset="UTF-8""#)),
            StatusCode::METHOD_NOT_ALLOWED => Some((header::ALLOW, "GET, HEAD")),
            _ => None,
        };
        for (name, value) in ON_EVERY_ANSWER.into_iter().chain(particular) {
            header.insert_header(name, value)?;
        }
        Ok(header)
    }
}

/// Answers one connection. `peer` is `None` on a unix socket.
pub async fn serve(stream: Stream, peer: Option<IpAddr>, node: Arc<Node>) {
    let mut session = ServerSession::new_http1(stream);
    // A client that fails or dawdles here loses only its own answer.
    tokio::time::timeout(PATIENCE, exchange(&mut session, peer, node)).await.ok();
}

async fn exchange(session: &mut ServerSession, peer: Option<IpAddr>, node: Arc<Node>) -> pingora_core::Result<()> {
    match session.read_request().await {
        Ok(true) => {}
        Ok(false) => return Ok(()),
        Err(_) => return session.respond_error(400).await,
    }
    let reply = route(session.req_header(), peer, node);
    session.set_keepalive(None);
    session.write_response_header(Box::new(reply.header()?)).await?;
    if session.req_header().method != Method::HEAD {
        session.write_response_body(reply.body, true).await?;
    }
    session.finish_body().await
}

fn route(request: &RequestHeader, peer: Option<IpAddr>, node: Arc<Node>) -> Reply {
    let setup = node.setup();
    let token = setup.config.file.admin_token.as_ref().map(Secret::expose);
    match request.uri.path() {
        _ if !matches!(request.method, Method::GET | Method::HEAD) => {
            Reply::error(StatusCode::METHOD_NOT_ALLOWED, "Only GET and HEAD are answered here.\n")
        }
        "/healthz" => Reply::ok(TEXT, "ok\n"),
        "/metrics" => Reply::ok("text/plain; version=0.0.4; charset=utf-8", metrics::text(node)),
        _ if !guard::admits(peer, &request.headers, token) => match token {
            Some(_) => Reply::error(
                StatusCode::UNAUTHORIZED,
                "Send `admin_token` as a bearer token, or as the password with any user name.\n",
            ),
            None => Reply::error(
                StatusCode::FORBIDDEN,
                "This page is open only on its own machine, at localhost. To see it from elsewhere, set `admin_token`.\n",
            ),
        },
        "/api/status" => Reply::ok("application/json", status::json(&node)),
        path => {
            let file = FILES.iter().find(|file| file.0 == path).map(|&(_, kind, body)| Reply::ok(kind, body));
            let robots = || Some(Reply::ok(TEXT, robots::text(&node, path.strip_prefix("/api/robots/")?)?));
            file.or_else(robots).unwrap_or(Reply::error(StatusCode::NOT_FOUND, "There is no such page.\n"))
        }
    }
}
