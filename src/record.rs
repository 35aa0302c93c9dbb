//! What became of one request: the input of the metrics, the status page and the access log.

use std::sync::Arc;
use std::time::Duration;

use http::{Method, Version};

use crate::identity::{Agent, Client, Trust};
use crate::moment::Moment;
use crate::policy::{Judgement, Site};

pub struct Record<'a> {
    pub arrived: Moment,
    pub ended: Moment,
    /// In observe mode, `judgement` and `held` say what enforcing would have done.
    pub site: &'a Arc<Site>,
    pub client: &'a Client,
    pub agent: &'a Agent,
    pub trust: Option<Trust>,
    pub judgement: Judgement,
    /// The label of the rule whose action applied.
    pub rule: Option<&'a str>,
    pub https: bool,
    pub version: Version,
    pub method: &'a Method,
    /// As sent.
    pub host: &'a [u8],
    pub target: &'a [u8],
    /// The request's, for User-Agent and Referer.
    pub headers: &'a http::HeaderMap,
    /// `None`: the client left before an answer.
    pub status: Option<u16>,
    /// Of the response's body.
    pub bytes: u64,
    /// Waiting for its turn and for room at the origin.
    pub held: Duration,
    /// From the request sent to the response header or the failure, if the origin was asked.
    pub origin_time: Option<Duration>,
    /// The origin could not be reached, or did not answer.
    pub origin_failed: bool,
    /// For a paced request, the gap that its next must keep: the pause it earned, or its Crawl-delay.
    pub pause: Option<Duration>,
}
