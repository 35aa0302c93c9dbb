//! Reads lists of addresses in the shapes that operators publish: JSON, lines of text, and either within a web page.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::Value;

use super::RangeSet;
use super::notation::{join_spans, mentions_address, parse_entry};
use super::ranges::parse_network;

/// An eighth of IPv4, and several times what the largest cloud has.
const MAX_IPV4_ADDRESSES: u64 = 1 << 29;

/// One span from an address to another can take hundreds of networks.
const MAX_NETWORKS: usize = 1 << 22;

/// An error page may well show an address or two, such as ours.
const MIN_ADDRESSES_IN_PROSE: usize = 3;

/// A downloaded list.
#[derive(Debug)]
pub struct RangeList {
    pub ranges: RangeSet,
    /// How many addresses and ranges it names.
    pub entries: usize,
    /// Picked out of a page written for people, where some may have been missed. It convicts nobody.
    pub from_prose: bool,
    /// Some of it was not understood, so it convicts nobody either.
    pub partial: bool,
}

impl RangeList {
    /// Refuses what cannot be a crawler's addresses, so that `previous` stays in use.
    pub fn parse(bytes: &[u8], previous: Option<&Self>) -> Result<Self, String> {
        let found = read(bytes)?;
        if found.from_prose && previous.is_some_and(|list| !list.from_prose) {
            return Err("it is a web page, where there was a list".into());
        }
        if found.bad_lines.len() > found.networks.len() {
            return Err("most of its lines are not addresses".into());
        }
        if found.has_remarks && matches!(found.networks[..], [only] if is_one_address(&only)) {
            return Err("it is a message about one address".into());
        }
        let is_absurd = |network: &&IpNet| network.prefix_len() < if network.addr().is_ipv4() { 8 } else { 16 };
        if let Some(network) = found.networks.iter().find(is_absurd) {
            return Err(format!("{network} is too wide for one crawler"));
        }
        let ranges: RangeSet = found.networks.iter().copied().collect();
        if ranges.ipv4_addresses() > MAX_IPV4_ADDRESSES {
            return Err("it covers too much of the internet for one crawler".into());
        }
        let partial = found.skipped_address || !found.bad_lines.is_empty();
        Ok(Self { ranges, entries: found.networks.len(), from_prose: found.from_prose, partial })
    }
}

/// A file of the site's own. A mistyped line is an error, as it would shut the real crawler out.
pub fn parse_file(bytes: &[u8]) -> Result<Vec<IpNet>, String> {
    let found = read(bytes)?;
    match found.bad_lines.first() {
        Some(line) => Err(format!("line {line} is not an address or a range such as 192.0.2.0/24")),
        None if found.skipped_address => Err("some of its addresses cannot be read; list one on each line".into()),
        None => Ok(found.networks),
    }
}

#[derive(Default)]
struct Found {
    networks: Vec<IpNet>,
    bad_lines: Vec<usize>,
    /// Something outside `bad_lines` looked like an address, and was not taken.
    skipped_address: bool,
    /// An address stood beside other words, or in no JSON array.
    has_remarks: bool,
    from_prose: bool,
}

fn read(bytes: &[u8]) -> Result<Found, String> {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    let mut found = Found::default();
    match text.trim_start().bytes().next() {
        Some(b'{' | b'[') => {
            let json = serde_json::from_str(text).map_err(|error| format!("it is broken JSON: {error}"))?;
            found.read_answer(&json)?;
        }
        Some(b'<') => found.read_page(text),
        _ => found.read_lines(text),
    }
    match found.networks.len() {
        0 => Err("it holds no addresses".into()),
        MAX_NETWORKS.. => Err("it holds too many ranges".into()),
        _ => Ok(found),
    }
}

fn is_one_address(network: &IpNet) -> bool {
    network.prefix_len() == network.max_prefix_len()
}

impl Found {
    /// Whether `text` is an entry.
    fn take(&mut self, text: &str) -> bool {
        let has_room = self.networks.len() < MAX_NETWORKS;
        has_room && parse_entry(text).map(|networks| self.networks.extend(networks)).is_some()
    }

    fn read_answer(&mut self, json: &Value) -> Result<(), String> {
        let Value::Object(members) = json else {
            self.read_json(json, false);
            return Ok(());
        };
        for (key, member) in members {
            let is_filled = member.as_array().is_some_and(|items| !items.is_empty())
                || member.as_object().is_some_and(|members| !members.is_empty())
                || member.as_str().is_some_and(|text| !text.is_empty())
                || *member == true;
            if is_filled && ["error", "errors"].iter().any(|word| key.eq_ignore_ascii_case(word)) {
                return Err("it is an error message".into());
            }
            // One address at the top may be about the answer itself: {"ip": "192.0.2.1"}.
            if member.as_str().is_some_and(|text| text.parse::<IpAddr>().is_ok()) {
                self.skipped_address = true;
            } else {
                self.read_text(key, false);
                self.read_json(member, false);
            }
        }
        Ok(())
    }

    /// The parser limits nesting to 128.
    fn read_json(&mut self, value: &Value, in_array: bool) {
        match value {
            Value::String(text) => self.read_text(text, in_array),
            Value::Array(items) => items.iter().for_each(|item| self.read_json(item, true)),
            Value::Object(members) => {
                for (key, member) in members {
                    self.read_text(key, in_array);
                    self.read_json(member, in_array);
                }
            }
            _ => {}
        }
    }

    fn read_text(&mut self, text: &str, in_array: bool) {
        if self.take(text) {
            self.has_remarks |= !in_array;
        } else {
            self.skipped_address |= mentions_address(text);
        }
    }

    fn read_lines(&mut self, text: &str) {
        for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
            let content = line.split('#').next().unwrap_or_default().trim();
            if !content.is_empty() && !content.starts_with(';') && !self.read_line(&join_spans(content)) {
                self.bad_lines.push(number);
                self.has_remarks = true;
            }
        }
    }

    /// Entries, and perhaps a label or further columns. False for anything else.
    fn read_line(&mut self, line: &str) -> bool {
        let mut words = line.split(|c: char| c.is_whitespace() || ",;".contains(c)).filter(|word| !word.is_empty());
        let first_column = line.split([',', ';', '\t']).next().unwrap_or_default();
        let labels = first_column.split_whitespace().filter(|word| word.starts_with(char::is_alphabetic));
        let is_sentence = !first_column.contains('/') && labels.filter(|word| !mentions_address(word)).count() > 1;
        let mut is_understood = !is_sentence && words.next().is_some_and(|first| self.take(first));
        for word in words {
            if is_understood && !self.take(word) {
                self.has_remarks = true;
                is_understood = !mentions_address(word);
            }
        }
        is_understood
    }

    fn read_page(&mut self, page: &str) {
        let page = page.replace("&quot;", "\"").replace("&#34;", "\"").replace("\\/", "/").replace("\\\"", "\"");
        let strings = || page.split('"');
        let members = strings().zip(strings().skip(1)).zip(strings().skip(2));
        let is_prefix = |key: &str| key.ends_with("Prefix") || key.ends_with("_prefix");
        let values = members.filter(|((key, colon), _)| is_prefix(key) && colon.trim() == ":");
        values.for_each(|(_, value)| self.read_text(value, true));
        if !self.networks.is_empty() {
            return;
        }

        let visible = page.split('<').filter_map(|tag| tag.split_once('>'));
        let visible = visible.filter(|(tag, _)| !tag.starts_with("script") && !tag.starts_with("style"));
        let words = visible.flat_map(|(_, text)| text.split(|c: char| c.is_whitespace() || ",;()".contains(c)));
        self.networks.extend(words.filter_map(|word| match word.strip_suffix(".*") {
            Some(network) => parse_network(&format!("{network}.0/24")),
            None => parse_network(word.trim_end_matches('.')),
        }));
        self.networks.sort_unstable();
        self.networks.dedup();
        self.from_prose = true;
        if self.networks.len() < MIN_ADDRESSES_IN_PROSE {
            self.networks.clear();
        }
    }
}
