//! The one verdict and reason that drive the response, the metric, the log line and the explanation.

use serde::{Deserialize, Serialize};

use crate::pacing::{Bound, Rehearsal};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Passed,
    Held,
    /// 429 or 503.
    Refused,
    /// 403.
    Blocked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    None,
    /// Answered from the copy of robots.txt.
    RobotsTxt,
    Rule,
    Impostor,
    Disallowed,
    CrawlDelay,
    Rate,
    Pace,
    BackOff,
    Overload,
    Shutdown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Judgement {
    pub verdict: Verdict,
    pub reason: Reason,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Held => "held",
            Self::Refused => "refused",
            Self::Blocked => "blocked",
        }
    }

    pub fn because(self, reason: impl Into<Reason>) -> Judgement {
        Judgement { verdict: self, reason: reason.into() }
    }
}

impl Reason {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::RobotsTxt => "robots-txt",
            Self::Rule => "rule",
            Self::Impostor => "impostor",
            Self::Disallowed => "disallowed",
            Self::CrawlDelay => "crawl-delay",
            Self::Rate => "rate",
            Self::Pace => "pace",
            Self::BackOff => "back-off",
            Self::Overload => "overload",
            Self::Shutdown => "shutdown",
        }
    }

    /// What a client that is turned away is told.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::None | Self::RobotsTxt => "",
            Self::Rule => "This site does not allow this request.\n",
            Self::Impostor => "This address does not belong to the crawler that the User-Agent names.\n",
            Self::Disallowed => "This site's robots.txt disallows this path for your crawler.\n",
            Self::CrawlDelay => "Too soon: this site sets a Crawl-delay. See Retry-After.\n",
            Self::Rate => "Too many requests for the rate that this site allows. See Retry-After.\n",
            Self::Pace => "Too fast: ask for one page at a time, and pause between pages. See Retry-After.\n",
            Self::BackOff => "This site is having trouble, so crawlers are asked to wait. See Retry-After.\n",
            Self::Overload => "This site is very busy. Please try again in a moment.\n",
            Self::Shutdown => "This server is restarting. Please try again in a moment.\n",
        }
    }
}

impl From<Bound> for Reason {
    fn from(bound: Bound) -> Self {
        match bound {
            Bound::CrawlDelay => Self::CrawlDelay,
            Bound::Rate => Self::Rate,
            Bound::Pace => Self::Pace,
            Bound::BackOff => Self::BackOff,
        }
    }
}

impl Judgement {
    pub const PASSED: Self = Self { verdict: Verdict::Passed, reason: Reason::None };
}

impl From<Rehearsal> for Judgement {
    fn from(rehearsal: Rehearsal) -> Self {
        match rehearsal {
            Rehearsal::Passed => Self::PASSED,
            Rehearsal::Held(bound, _) => Verdict::Held.because(bound),
            Rehearsal::Refused(refusal) => Verdict::Refused.because(refusal.bound),
        }
    }
}
