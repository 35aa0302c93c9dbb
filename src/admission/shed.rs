//! What a client that finds no room is told.

use std::time::Duration;

use bytes::Bytes;
use http::header::{REFRESH, SET_COOKIE};
use http::{HeaderName, HeaderValue};

use super::{Applicant, PassKey};
use crate::moment::Moment;
use crate::surge::{Kind, Refusal};

const PAGE: &str = include_str!("waiting.html");
/// For a client that is not a person at a page: it has already waited its turn out.
const SHORTEST_RETRY: Duration = Duration::from_secs(5);

/// The makings of a 503.
#[derive(Debug)]
pub struct Shed {
    pub retry_after: Duration,
    pub headers: Vec<(HeaderName, HeaderValue)>,
    /// The waiting page, for a browser that asked for a page.
    pub page: Option<Bytes>,
}

/// What is kept of a request in order to turn it away.
pub(super) struct Notice {
    /// `None` if it has a pass. It keeps that one, and with it its count of tries.
    key: Option<PassKey>,
    https: bool,
}

impl Notice {
    pub fn new(applicant: &Applicant, has_pass: bool) -> Self {
        Self { key: (!has_pass).then(|| applicant.key.clone()), https: applicant.https }
    }

    pub fn shed(&self, refusal: Refusal, now: Moment) -> Shed {
        if refusal.kind != Kind::Page {
            return Shed { retry_after: refusal.come_back_in.max(SHORTEST_RETRY), headers: Vec::new(), page: None };
        }
        // A header, unlike a meta element, reaches clients that do not parse the page.
        let seconds = refusal.come_back_in.as_secs();
        let mut headers = vec![(REFRESH, seconds.into())];
        headers.extend(self.key.as_ref().and_then(|key| key.issue(self.https, now)).map(|pass| (SET_COOKIE, pass)));
        let when = if seconds == 0 { "in a moment".to_owned() } else { format!("in {seconds} seconds") };
        let retry_after = refusal.come_back_in.max(Duration::from_secs(1));
        Shed { retry_after, headers, page: Some(PAGE.replace("{when}", &when).into()) }
    }
}
