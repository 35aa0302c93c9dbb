//! Reads what overload control needs from a request.

use std::hash::BuildHasher;
use std::net::IpAddr;

use http::header::{ACCEPT, COOKIE, UPGRADE, USER_AGENT};
use http::{HeaderName, HeaderValue, Method};

use super::PassKey;
use crate::identity::{Agent, Category, Class, Client, Trust};
use crate::moment::Moment;
use crate::surge::{Kind, Request};

const SEC_FETCH_DEST: HeaderName = HeaderName::from_static("sec-fetch-dest");

pub struct Applicant<'a> {
    pub request: &'a http::request::Parts,
    pub host: &'a str,
    pub https: bool,
    pub has_body: bool,
    pub client: &'a Client,
    pub agent: &'a Agent,
    pub trust: Option<Trust>,
    pub key: &'a PassKey,
    /// False in observe mode, which never waits or sheds but reports what it would have.
    pub enforce: bool,
    /// Counts as load, but is never held.
    pub exempt: bool,
}

impl<'a> Applicant<'a> {
    pub(super) fn describe(&self, hasher: &impl BuildHasher, pass: Option<u64>) -> Request<'a> {
        let kind = self.kind();
        // Anyone can send a search engine's User-Agent, so only the verified one is charged to its cohort.
        let cohort = hasher.hash_one((self.header(USER_AGENT), self.trust == Some(Trust::Verified)));
        let network = match self.client.ip {
            IpAddr::V4(ip) => (4u8, u64::from(ip.to_bits())),
            IpAddr::V6(ip) => (6, (ip.to_bits() >> 64) as u64),
        };
        Request {
            kind,
            host: self.host,
            target: self.request.uri.path_and_query().map_or("/", |target| target.as_str()).as_bytes(),
            cohort,
            visitor: hasher.hash_one((network, cohort)),
            pass,
            enforce: self.enforce,
            exempt: self.exempt,
        }
    }

    pub(super) fn pass(&self, now: Moment) -> Option<u64> {
        self.key.find(self.request.headers.get_all(COOKIE).iter().map(HeaderValue::as_bytes), now)
    }

    fn kind(&self) -> Kind {
        let category = self.agent.category();
        // Behind an undeclared proxy no search engine can be verified, and rankings must not suffer for that.
        let believed = self.trust == Some(Trust::Verified) || self.client.doubt.is_some();
        match category.class() {
            Class::Browser if self.is_navigation() => Kind::Page,
            Class::Crawler if !(category == Category::Search && believed) => Kind::Crawler,
            _ => Kind::Service,
        }
    }

    /// Whether a person will see the answer as a page, and it can safely be asked for again.
    fn is_navigation(&self) -> bool {
        self.request.method == Method::GET
            && !self.has_body
            && self.header(ACCEPT).starts_with(b"text/html")
            && matches!(self.header(SEC_FETCH_DEST), b"" | b"document" | b"iframe" | b"frame")
            && !self.request.headers.contains_key(UPGRADE)
            && self.header(HeaderName::from_static("x-requested-with")) != b"XMLHttpRequest"
    }

    fn header(&self, name: HeaderName) -> &'a [u8] {
        self.request.headers.get(name).map_or(b"", HeaderValue::as_bytes)
    }
}
