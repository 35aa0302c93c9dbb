//! The scheme, host and port that one robots.txt speaks for.

use http::Uri;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scheme {
    Http,
    Https,
}

impl Scheme {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Https => "https",
        }
    }

    fn default_port(self) -> &'static str {
        match self {
            Self::Http => "80",
            Self::Https => "443",
        }
    }
}

/// Every spelling of one host and port makes the same site. Usual names need no allocation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    scheme: Scheme,
    /// In lower case, with no final dot and no default port.
    authority: SmallVec<[u8; 96]>,
}

impl Site {
    pub fn new(scheme: Scheme, authority: &str) -> Self {
        let (host, port) = split_port(authority);
        let port = port.trim_start_matches('0');
        let mut authority = SmallVec::from_slice(host.strip_suffix('.').unwrap_or(host).as_bytes());
        authority.make_ascii_lowercase();
        if !port.is_empty() && port != scheme.default_port() {
            authority.push(b':');
            authority.extend_from_slice(port.as_bytes());
        }
        Self { scheme, authority }
    }

    pub fn scheme(&self) -> Scheme {
        self.scheme
    }

    pub fn authority(&self) -> &str {
        str::from_utf8(&self.authority).unwrap_or_default()
    }

    pub fn host(&self) -> &str {
        split_port(self.authority()).0
    }

    pub fn has_default_port(&self) -> bool {
        self.host().len() == self.authority.len()
    }

    /// The site whose `/robots.txt` a redirect from this one's names, if it names one.
    pub(super) fn redirected_to(&self, location: &str) -> Option<Self> {
        let uri: Uri = match location {
            "/robots.txt" | "robots.txt" => return Some(self.clone()),
            _ if location.starts_with("//") => format!("{}:{location}", self.scheme.as_str()).parse().ok()?,
            _ => location.parse().ok()?,
        };
        let written = uri.scheme_str()?;
        let scheme = [Scheme::Http, Scheme::Https].into_iter().find(|s| written.eq_ignore_ascii_case(s.as_str()))?;
        let authority = uri.authority().map(|authority| authority.as_str()).filter(|text| !text.contains('@'))?;
        (uri.path_and_query()? == "/robots.txt").then(|| Self::new(scheme, authority))
    }
}

fn split_port(authority: &str) -> (&str, &str) {
    let host = authority.trim_end_matches(|c: char| c.is_ascii_digit());
    host.strip_suffix(':').map_or((authority, ""), |name| (name, &authority[host.len()..]))
}
