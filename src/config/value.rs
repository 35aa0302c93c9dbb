//! Single values, checked while they are read so that an error has its line.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;
use std::time::Duration;

use http::{HeaderName, HeaderValue, Uri};
use schemars::JsonSchema;
use serde::de::{IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;

use crate::pacing::Rate;

/// Reads a type from a scalar's text through its `FromStr`, and gives it a JSON schema.
macro_rules! from_text {
    ($type:ty, $schema:tt) => {
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str(crate::config::value::Text(std::marker::PhantomData))
            }
        }

        impl schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    };
}
pub(super) use from_text;

pub(super) struct Text<T>(pub PhantomData<T>);

impl<T: FromStr<Err = String>> Visitor<'_> for Text<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a single value")
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
        text.trim().parse().map_err(E::custom)
    }
}

/// A value and its line, for errors that show only once the whole file is read.
#[derive(Clone, Debug, Default, JsonSchema)]
#[schemars(transparent)]
pub struct At<T> {
    pub value: T,
    #[schemars(skip)]
    pub line: u64,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for At<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Spanned::deserialize(deserializer).map(|it| Self { value: it.value, line: it.referenced.line() })
    }
}

/// One of a fixed set of words, in any letter case.
#[derive(Clone, Copy, Debug, Default, JsonSchema)]
#[schemars(transparent)]
pub struct AnyCase<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for AnyCase<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Lowered<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Lowered<T> {
            type Value = T;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a word")
            }

            fn visit_str<E: serde::de::Error>(self, word: &str) -> Result<T, E> {
                T::deserialize(word.to_lowercase().into_deserializer())
            }
        }
        deserializer.deserialize_str(Lowered(PhantomData)).map(Self)
    }
}

/// A duration with a unit, or seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span(pub Duration);
from_text!(Span, {"type": ["string", "number"], "minimum": 0, "examples": ["500ms", "10s", "1h"]});

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const YEAR: Duration = Duration::from_secs(366 * 86_400);
        let duration = match text.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            // In lower case, or `5M` would be five months.
            Err(_) => humantime::parse_duration(&text.to_lowercase()).ok(),
        };
        let fix = || format!("`{text}` is no duration from zero to a year; write one like 500ms, 10s, 5m or 1h");
        duration.filter(|duration| *duration <= YEAR).map(Self).ok_or_else(fix)
    }
}

/// A duration that cannot be zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeout(pub Duration);
from_text!(Timeout, {"type": ["string", "number"], "exclusiveMinimum": 0, "examples": ["2s", "1m"]});

impl FromStr for Timeout {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse()? {
            Span(Duration::ZERO) => Err(format!("`{text}` leaves no time at all; write a duration like 10s")),
            Span(duration) => Ok(Self(duration)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factor(pub f64);
from_text!(Factor, {"type": "number", "minimum": 0});

impl FromStr for Factor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let factor = text.parse().ok().filter(|factor: &f64| factor.is_finite() && *factor >= 0.0);
        factor.map(Self).ok_or_else(|| format!("`{text}` is no factor; write a number of 0 or more, like 2 or 0.5"))
    }
}

/// A whole number from 1 to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count<const MAX: u32>(pub u32);
pub type Concurrency = Count<100_000>;
pub type Threads = Count<1024>;
from_text!(Concurrency, {"type": "integer", "minimum": 1, "maximum": 100_000});
from_text!(Threads, {"type": "integer", "minimum": 1, "maximum": 1024});

impl<const MAX: u32> FromStr for Count<MAX> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let count = text.parse().ok().filter(|count| (1..=MAX).contains(count));
        count.map(Self).ok_or_else(|| format!("`{text}` will not do; write a whole number from 1 to {MAX}"))
    }
}

from_text!(Rate, {"type": "string", "pattern": "^[0-9]+ */ *.+$", "examples": ["100/h", "5/10s"]});

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let (count, period) = text.split_once('/')?;
            let period = period.trim();
            let one = if period.starts_with(|first: char| first.is_ascii_digit()) { "" } else { "1" };
            let Timeout(period) = format!("{one}{period}").parse().ok()?;
            Some(Self { count: count.trim().parse().ok().filter(|&count| count > 0)?, period })
        };
        parse().ok_or_else(|| format!("`{text}` is no rate; write one like 100/h, 10/m or 5/10s"))
    }
}

/// Text that is never printed.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);
from_text!(Secret, {"type": "string", "minLength": 1});

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl FromStr for Secret {
    type Err = String;

    /// `${NAME}` stands for that environment variable, and so does a whole value of `$NAME`.
    fn from_str(text: &str) -> Result<Self, String> {
        let variable = |name| std::env::var(name).map_err(|_| format!("the environment variable {name} is not set"));
        let is_name = |name: &&str| !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
        let (mut expanded, mut rest) = (String::new(), text);
        if let Some(name) = text.strip_prefix('$').filter(is_name) {
            (expanded, rest) = (variable(name)?, "");
        }
        while let Some((before, (name, after))) =
            rest.split_once("${").and_then(|(it, on)| Some((it, on.split_once('}')?)))
        {
            (expanded, rest) = (expanded + before + &variable(name)?, after);
        }
        let text = expanded + rest;
        match text.trim() {
            "" => Err("this is empty; give it a value or leave the key out".into()),
            text => Ok(Self(text.into())),
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("(secret)")
    }
}

/// Declares a string type that `$check` makes from text, or refuses with `$fix`.
macro_rules! checked_text {
    ($name:ident($inner:ty), $check:expr, $fix:literal) => {
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $name(pub $inner);
        from_text!($name, {"type": "string"});

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let check: fn(&str) -> Option<$inner> = $check;
                check(text).filter(|_| !text.is_empty()).map(Self).ok_or_else(|| format!("`{text}` {}", $fix))
            }
        }
    };
}

checked_text!(Header(HeaderName), |text| text.parse().ok(), "is no header name; write one like X-Forwarded-For");
checked_text!(Directive(HeaderValue), |text| text.parse().ok(), "cannot go in a header; write a word like noindex");
checked_text!(Word(String), |text| Some(text.into()), "is empty, and would match everything");
checked_text!(
    PathPattern(String),
    |text| text.starts_with(['/', '*']).then(|| text.into()),
    "is no path pattern; start it with / or *, as in /search or /*.pdf$"
);
checked_text!(
    Sitemap(String),
    |text| text
        .parse::<Uri>()
        .ok()
        .filter(|url| matches!(url.scheme_str(), Some("http" | "https")))
        .map(|_| text.into()),
    "is no full URL; write one like https://example.org/sitemap.xml"
);
checked_text!(
    HostPattern(String),
    |text| {
        let name = text.strip_prefix("*.").unwrap_or(text).trim_end_matches('.');
        let is_label = |label: &str| {
            !label.is_empty() && label.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
        };
        let is_ipv6 = || name.strip_prefix('[')?.strip_suffix(']')?.parse::<std::net::Ipv6Addr>().ok();
        (name.split('.').all(is_label) || is_ipv6().is_some()).then(|| text.trim_end_matches('.').to_ascii_lowercase())
    },
    "is no host; write one like example.org or \"*.example.org\", in ASCII (xn--) and with no scheme or port"
);
