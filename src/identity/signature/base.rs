//! The text that a signer signs (RFC 9421, section 2.5).

use std::fmt::Write;

use http::request::Parts;
use sfv::{Dictionary, InnerList, Item, ListEntry, ListSerializer};

use super::{parse, string, text};

/// With these, the work for one request has a bound, whatever it asks to have covered.
const MAX_FIELD_BYTES: usize = 8 * 1024;
const MAX_COMPONENTS: usize = 32;

pub struct Message<'a> {
    pub request: &'a Parts,
    pub scheme: &'a str,
    pub authority: &'a str,
}

impl Message<'_> {
    pub fn signature_base(&self, input: &InnerList) -> Option<String> {
        if input.items.len() > MAX_COMPONENTS {
            return None;
        }
        let mut base = String::new();
        for (index, component) in input.items.iter().enumerate() {
            if input.items[..index].contains(component) {
                return None;
            }
            writeln!(base, "{}: {}", serialize(&component.clone().into())?, self.value(component)?).ok()?;
        }
        write!(base, "\"@signature-params\": {}", serialize(&input.clone().into())?).ok()?;
        Some(base)
    }

    fn value(&self, component: &Item) -> Option<String> {
        let name = string(&component.bare_item)?;
        if let (1, Some(member)) = (component.params.len(), text(&component.params, "key")) {
            let members = parse::<Dictionary>(&field(self.request, name)?)?;
            return serialize(members.iter().find(|(key, _)| key.as_str() == member)?.1);
        }
        if !component.params.is_empty() {
            return None;
        }
        let uri = &self.request.uri;
        let target = uri.path_and_query().map_or("/", |target| target.as_str());
        Some(match name {
            "@method" => self.request.method.to_string(),
            "@scheme" => self.scheme.to_owned(),
            "@authority" => self.normal_authority(),
            "@target-uri" => format!("{}://{}{target}", self.scheme, self.normal_authority()),
            "@request-target" => target.to_owned(),
            "@path" => uri.path().to_owned(),
            "@query" => format!("?{}", uri.query().unwrap_or_default()),
            header => field(self.request, header)?,
        })
    }

    fn normal_authority(&self) -> String {
        let default_port = if self.scheme == "https" { ":443" } else { ":80" };
        self.authority.strip_suffix(default_port).unwrap_or(self.authority).to_ascii_lowercase()
    }
}

/// All the lines of a header as one value.
pub fn field(request: &Parts, name: &str) -> Option<String> {
    let lines = request.headers.get_all(name);
    if lines.iter().map(|line| line.len()).sum::<usize>() > MAX_FIELD_BYTES {
        return None;
    }
    let lines: Vec<_> = lines.iter().map(|line| line.to_str().ok().map(str::trim)).collect::<Option<_>>()?;
    (!lines.is_empty()).then(|| lines.join(", "))
}

fn serialize(member: &ListEntry) -> Option<String> {
    let mut serializer = ListSerializer::new();
    serializer.member(member);
    serializer.finish()
}
