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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::identity::Doubt;

    fn kind(agent: Agent, trust: Option<Trust>, doubt: Option<Doubt>, request: http::request::Builder) -> Kind {
        let (request, ()) = &request.body(()).unwrap().into_parts();
        let (client, key) = (&Client { ip: [192, 0, 2, 1].into(), doubt }, &PassKey::new(b""));
        let (https, has_body, enforce, exempt) = (false, false, true, false);
        Applicant { request, host: "", https, has_body, client, agent: &agent, trust, key, enforce, exempt }.kind()
    }

    fn page() -> http::request::Builder {
        http::Request::get("/").header("accept", "text/html,*/*;q=0.8")
    }

    #[test]
    fn only_a_browsers_navigation_is_a_page() {
        let browser = |request| kind(Agent::Browser, None, None, request);
        assert_eq!(browser(page()), Kind::Page);
        assert_eq!(browser(page().header("sec-fetch-dest", "document")), Kind::Page);
        for request in [
            page().method("POST"),
            page().header("sec-fetch-dest", "empty"),
            page().header("x-requested-with", "XMLHttpRequest"),
            page().header("upgrade", "websocket"),
            http::Request::get("/").header("accept", "*/*"),
        ] {
            assert_eq!(browser(request), Kind::Service);
        }
        assert_eq!(kind(Agent::Tool, None, None, page()), Kind::Service);
    }

    #[test]
    fn of_the_crawlers_only_a_believed_search_engine_keeps_a_share() {
        let crawler =
            |category, trust, doubt| kind(Agent::Unlisted { name: "a".into(), category }, Some(trust), doubt, page());
        assert_eq!(crawler(Category::Search, Trust::Verified, None), Kind::Service);
        assert_eq!(crawler(Category::Search, Trust::Unverified, Some(Doubt::UndeclaredProxy)), Kind::Service);
        assert_eq!(crawler(Category::Search, Trust::Unverified, None), Kind::Crawler);
        assert_eq!(crawler(Category::AiTraining, Trust::Verified, None), Kind::Crawler);
        assert_eq!(crawler(Category::Feed, Trust::Unverified, None), Kind::Service);
    }
}
