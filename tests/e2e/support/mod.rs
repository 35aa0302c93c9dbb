//! The harness. A typical test:
//!
//! ```ignore
//! use crate::support::*;
//!
//! let site = Site::start("pacing: {max_wait: 1s}");
//! site.origin.robots("User-agent: *\nDisallow: /private");
//! site.dns.host("192.0.2.1", "crawl-1.googlebot.com");
//! let answer = site.get("/private").agent(GOOGLEBOT).ip("192.0.2.1").send();
//! assert_eq!((answer.status, answer.reason()), (403, "disallowed"));
//! assert!(site.origin.pages().is_empty());
//! assert_eq!(site.metric("crawlgate_requests_total", &[("verdict", "blocked")]), 1.0);
//! ```

mod bulk;
mod chromium;
mod client;
mod dns;
mod folder;
mod gate;
mod http2;
mod nginx;
mod origin;
mod ports;
mod process;
mod redis;
mod secure;
mod site;
mod tls;
mod wait;

pub use bulk::send_and_fetch_mebibytes;
pub use chromium::Chromium;
pub use client::{Answer, Call, Pending, connect, is_cut_off, read_until};
pub use crawlgate::loopback::{Connection, Request, Response};
pub use dns::{Dns, Fault};
pub use folder::Folder;
pub use gate::Gate;
pub use http2::Http2;
pub use nginx::nginx;
pub use origin::{Origin, Seen};
pub use ports::free_address;
pub use process::{Outcome, Process, cli, crawlgate, in_shell, run};
pub use redis::Redis;
pub use secure::SecureSite;
pub use site::{Setup, Site};
pub use tls::Authority;
pub use wait::{PATIENCE, eventually, eventually_within, ms};

/// The Host of every request that names no other.
pub const HOST: &str = "site.example";

pub const CHROME: &str =
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";
pub const GOOGLEBOT: &str = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)";
pub const BINGBOT: &str = "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)";
pub const GPTBOT: &str =
    "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; GPTBot/1.1; +https://openai.com/gptbot";
/// A catalogued crawler that no check convicts, so any addresses can share its budget.
pub const FLEET: &str = "Mozilla/5.0 (compatible; Bytespider; spider-feedback@bytedance.com)";
/// A crawler that is in no catalogue.
pub const UNLISTED: &str = "MarigoldBot/1.4 (+https://marigold.example/about)";
pub const CURL: &str = "curl/8.5.0";

/// The gauge of requests that are waiting for their turn.
pub const HELD_NOW: &str = "crawlgate_held_requests";
