//! The classes, categories and trust values.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Crawler,
    /// Acts for a person.
    Fetcher,
    Tool,
    Browser,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Category {
    Search,
    AiSearch,
    AiTraining,
    Seo,
    Archive,
    Ads,
    Probe,
    Other,
    UserFetch,
    Preview,
    Feed,
    Monitor,
    Tool,
    Browser,
}

impl Category {
    pub const ALL: [Self; 14] = {
        use Category::*;
        [
            Search, AiSearch, AiTraining, Seo, Archive, Ads, Probe, Other, UserFetch, Preview, Feed, Monitor, Tool,
            Browser,
        ]
    };

    pub fn class(self) -> Class {
        match self {
            Self::Browser => Class::Browser,
            Self::Tool => Class::Tool,
            Self::UserFetch | Self::Preview | Self::Feed | Self::Monitor => Class::Fetcher,
            _ => Class::Crawler,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Search => "search",
            Self::AiSearch => "ai-search",
            Self::AiTraining => "ai-training",
            Self::Seo => "seo",
            Self::Archive => "archive",
            Self::Ads => "ads",
            Self::Probe => "probe",
            Self::Other => "other",
            Self::UserFetch => "user-fetch",
            Self::Preview => "preview",
            Self::Feed => "feed",
            Self::Monitor => "monitor",
            Self::Tool => "tool",
            Self::Browser => "browser",
        }
    }
}

/// How far a claimed name is believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Trust {
    Verified,
    Unverified,
    Impostor,
}

impl Trust {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Verified => "verified",
            Self::Unverified => "unverified",
            Self::Impostor => "impostor",
        }
    }
}
