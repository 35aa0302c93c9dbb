//! Web Bot Auth: HTTP message signatures (RFC 9421) made with keys that a crawler's operator publishes.

mod base;
mod directory;
mod keys;

use std::time::Duration;

use http::request::Parts;
use sfv::{BareItem, Dictionary, InnerList, Item, ListEntry, Parameters, Parser};

use base::{Message, field};
pub use directory::{Directory, is_loopback};
pub use keys::KeySet;

use crate::moment::Moment;

/// A request may carry signatures for other purposes too.
const MAX_SIGNATURES: usize = 4;
const CLOCK_SKEW: Duration = Duration::from_secs(60);
/// Whoever sees a signature can replay it, so a later `expires` is not honoured.
const MAX_AGE: Duration = Duration::from_secs(24 * 3600);

/// A signature that is current and covers what it must. It proves nothing until [`KeySet::verifies`] says so.
#[derive(Debug)]
pub struct Signature {
    pub directory: Directory,
    key_id: String,
    algorithm: Option<String>,
    base: String,
    bytes: Vec<u8>,
}

impl Signature {
    /// `scheme` and `authority` are those that the client asked for, and `now` is the wall time.
    pub fn all_of(request: &Parts, scheme: &str, authority: &str, now: Moment) -> Vec<Self> {
        let dictionary = |name| parse::<Dictionary>(&field(request, name)?);
        let (Some(inputs), Some(values)) = (dictionary("signature-input"), dictionary("signature")) else {
            return Vec::new();
        };
        let message = Message { request, scheme, authority };
        let read = |(label, input): (&sfv::Key, &ListEntry)| match (input, values.get(label)?) {
            (ListEntry::InnerList(input), ListEntry::Item(value)) => Self::read(&message, label, input, value, now),
            _ => None,
        };
        inputs.iter().take(MAX_SIGNATURES).filter_map(read).collect()
    }

    fn read(message: &Message, label: &sfv::Key, input: &InnerList, value: &Item, now: Moment) -> Option<Self> {
        let (created, expires) = (time(&input.params, "created")?, time(&input.params, "expires")?);
        let is_current = created <= now + CLOCK_SKEW && now <= expires.min(created + MAX_AGE);
        let covered = |name| input.items.iter().find(|item| string(&item.bare_item) == Some(name));
        let names_this_site = covered("@authority").or(covered("@target-uri")).is_some();
        if !is_current || !names_this_site || text(&input.params, "tag") != Some("web-bot-auth") {
            return None;
        }

        let agents = field(message.request, "signature-agent")?;
        let member = text(&covered("signature-agent")?.params, "key").unwrap_or(label.as_str());
        let agent = match parse::<Dictionary>(&agents) {
            Some(members) => match members.iter().find(|(key, _)| key.as_str() == member)? {
                (_, ListEntry::Item(item)) => item.clone(),
                _ => return None,
            },
            None => parse::<Item>(&agents)?,
        };
        Some(Self {
            directory: string(&agent.bare_item)?.parse().ok()?,
            key_id: text(&input.params, "keyid")?.to_owned(),
            algorithm: text(&input.params, "alg").map(str::to_owned),
            base: message.signature_base(input)?,
            bytes: value.bare_item.as_byte_sequence()?.to_vec(),
        })
    }
}

fn parse<T: sfv::FieldType>(value: &str) -> Option<T> {
    Parser::new(value).parse().ok()
}

fn string(item: &BareItem) -> Option<&str> {
    Some(item.as_string()?.as_str())
}

fn parameter<'a>(parameters: &'a Parameters, name: &str) -> Option<&'a BareItem> {
    parameters.iter().find(|(key, _)| key.as_str() == name).map(|(_, value)| value)
}

fn text<'a>(parameters: &'a Parameters, name: &str) -> Option<&'a str> {
    string(parameter(parameters, name)?)
}

fn time(parameters: &Parameters, name: &str) -> Option<Moment> {
    let seconds = i64::from(parameter(parameters, name)?.as_integer()?);
    Some(Moment::from_secs(seconds.try_into().ok()?))
}
